package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

var errTrailing = errors.New("text after the value")

// syntaxError restates the parser's error with a fix, and without the text that
// it quotes, which may be a provider's key. The last good token ends at offset.
func (t *jsonText) syntaxError(err error, offset int) error {
	if err := conflict(t.path, t.src); err != nil {
		return err
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		// Point at the start of a bad token, and not into it.
		token := len(t.plain) - len(bytes.TrimLeft(t.plain[offset:], jsonSpace+",:"))
		offset, err = int(syntax.ByteOffset), syntax.Err
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			offset = min(offset, token)
		}
	}
	offset = min(offset, len(t.src))
	rest := string(t.src[offset:min(offset+8, len(t.src))])
	first, _ := utf8.DecodeRuneInString(rest)
	cause, fix := fmt.Sprintf("unexpected %q", first), "put keys and text in double quotes"
	afterColon := bytes.HasSuffix(bytes.TrimRight(t.plain[:offset], jsonSpace), []byte(":"))
	switch msg := err.Error(); {
	case bytes.IndexByte(t.src, 0) >= 0:
		cause, fix = "the file holds NUL bytes", "save it as UTF-8"
	case strings.HasPrefix(rest, "======="):
		cause, fix = "this marker is left from a merge conflict", "remove it"
	case strings.HasPrefix(rest, "/*"):
		cause, fix = "this comment is never closed", "end it with */"
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause, fix = "the file ends too early", "close every quote, { and ["
	case strings.HasPrefix(rest, "```"):
		cause, fix = "this line is a Markdown fence", "remove both fences"
	case first == '#':
		fix = "begin a comment with //"
	case strings.ContainsRune("'‘’“”„", first):
		fix = `use straight double quotes (")`
	case errors.Is(err, errTrailing):
		cause, fix = "text follows the closing brace", "remove it, or the brace that closes too early"
	case strings.Contains(msg, "after object name") && !afterColon:
		fix = "put a colon after the key"
	case strings.Contains(msg, "after object value"), strings.Contains(msg, "after array element"):
		fix = "put a comma before it, or close the { or [ that is open"
	case first == '{':
		fix = "put a key before it, or close the { that is open"
	case first == '"':
		cause = "this string holds a line break, a tab or a lone backslash"
		fix = `close its quote, and write a backslash as \\`
	case strings.ContainsRune(",:}]", first):
		fix = "remove it, or add the value that is missing"
	}
	return &Error{t.pos(offset), "invalid JSON: " + cause, fix}
}
