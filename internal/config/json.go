package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/leitplanke/planke/internal/rule"
)

// A jsonText is the decoded text of a JSON file.
type jsonText struct {
	path  string
	src   []byte
	plain []byte // src without comments
	lines []int  // the offset of each line
	root  hujson.Value

	last       int // the offset that pos was last asked for,
	lastColumn int // and its column, which keeps a long line linear
}

// parseJSON parses JSON with comments and trailing commas. A file that holds no
// value is an empty map.
func parseJSON(path string, text []byte) (jsonNode, error) {
	t := &jsonText{path: path, src: text, lines: []int{0}, lastColumn: 1}
	for i := 0; ; {
		n := bytes.IndexByte(t.src[i:], '\n')
		if n < 0 {
			break
		}
		i += n + 1
		t.lines = append(t.lines, i)
	}
	var err error
	if t.plain, err = t.prepare(); err != nil {
		return jsonNode{}, err
	}
	if t.root, err = hujson.Parse(t.plain); err != nil {
		return jsonNode{}, t.syntaxError(err)
	}
	return jsonNode{t, &t.root}, nil
}

// prepare returns the text in a form that hujson takes, with every offset
// unchanged. It enforces the depth limit, which hujson lacks, blanks comments,
// and makes a string of each {env:} or {file:} that stands for a whole value.
func (t *jsonText) prepare() ([]byte, error) {
	b := append(make([]byte, 0, len(t.src)+2), t.src...)
	depth, empty := 0, true
	for i := 0; i < len(b); i++ {
		switch b[i] {
		case ' ', '\t', '\r', '\n':
			continue
		case '/':
			if n := commentLen(b[i:]); n > 0 {
				blank(b[i : i+n])
				i += n - 1
				continue
			}
			return b, nil // the parser stops here
		case '"':
			for i++; i < len(b) && b[i] != '"'; i++ {
				if b[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if n := placeholderLen(b[i:]); n > 0 {
				blank(b[i : i+n])
				b[i], b[i+n-1] = '"', '"'
				i += n - 1
			} else if depth++; depth > maxDepth {
				return nil, &Error{t.pos(i), fmt.Sprintf("values nest deeper than the limit of %d", maxDepth), "flatten them"}
			}
		case '}', ']':
			depth--
		case 0xc2: // a no-break space, as pasted from a web page
			if bytes.HasPrefix(b[i:], []byte("\u00a0")) {
				blank(b[i : i+2])
				continue
			}
		}
		empty = false
	}
	if empty {
		b = append(b, "{}"...)
	}
	return b, nil
}

// commentLen returns the length of the comment that b begins with, or 0.
func commentLen(b []byte) int {
	switch {
	case bytes.HasPrefix(b, []byte("//")):
		if n := bytes.IndexAny(b, "\r\n"); n >= 0 {
			return n
		}
		return len(b)
	case bytes.HasPrefix(b, []byte("/*")):
		if n := bytes.Index(b[2:], []byte("*/")); n >= 0 {
			return n + 4
		}
	}
	return 0
}

func blank(b []byte) {
	for i, c := range b {
		if c != '\n' {
			b[i] = ' '
		}
	}
}

func (t *jsonText) pos(offset int) rule.Pos {
	offset = min(offset, len(t.src))
	line, _ := slices.BinarySearch(t.lines, offset+1)
	from, column := t.lines[line-1], 1
	if from <= t.last && (line == len(t.lines) || t.last < t.lines[line]) {
		from, column = t.last, t.lastColumn
	}
	if from <= offset {
		column += utf8.RuneCount(t.src[from:offset])
	} else {
		column -= utf8.RuneCount(t.src[offset:from])
	}
	t.last, t.lastColumn = offset, column
	return rule.Pos{File: t.path, Line: line, Column: column}
}

// syntaxError restates hujson's error with a fix, and without the text that it
// quotes, which may be a provider's key.
func (t *jsonText) syntaxError(err error) error {
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column) // else the file's start will do
	offset := min(t.lines[min(line, len(t.lines))-1]+column-1, len(t.src))
	rest := string(t.src[offset:min(offset+8, len(t.src))])
	first, _ := utf8.DecodeRuneInString(rest)
	if inner := errors.Unwrap(err); inner != nil {
		err = inner
	}
	cause, fix := fmt.Sprintf("unexpected %q", first), "put keys and text in double quotes"
	switch msg := err.Error(); {
	case bytes.IndexByte(t.src, 0) >= 0:
		cause, fix = "the file holds NUL bytes", "save it as UTF-8"
	case strings.HasPrefix(rest, "<<<<<<<"), strings.HasPrefix(rest, "======="), strings.HasPrefix(rest, ">>>>>>>"):
		cause, fix = "a merge conflict is unresolved", "resolve it"
	case strings.HasPrefix(rest, "/*"):
		cause, fix = "this comment is never closed", "end it with */"
	case strings.HasSuffix(msg, "unexpected EOF"):
		cause, fix = "the file ends too early", "close every quote, { and ["
	case first == '#':
		fix = "begin a comment with //"
	case strings.ContainsRune("'‘’“”„", first):
		fix = `use straight double quotes (")`
	case strings.Contains(msg, "after top-level value"):
		cause, fix = "text follows the closing brace", "remove it, or the brace that closes too early"
	case strings.Contains(msg, "after object name"):
		fix = "put a colon after the key"
	case strings.Contains(msg, "after object value"), strings.Contains(msg, "after array value"):
		fix = "put a comma before it, or close the { or [ that is open"
	case first == '"':
		cause, fix = "this string holds a line break, a tab or a lone backslash", `close its quote, and write a backslash as \\`
	case strings.ContainsRune(",:}]", first):
		fix = "remove it, or add the value that is missing"
	}
	return &Error{t.pos(offset), "invalid JSON: " + cause, fix}
}

type jsonNode struct {
	t *jsonText
	v *hujson.Value
}

func (n jsonNode) pos() rule.Pos { return n.t.pos(n.v.StartOffset) }

func (n jsonNode) kind() kind {
	switch n.v.Value.Kind() {
	case '{':
		return kindMap
	case '[':
		return kindList
	case 'n':
		return kindNull
	}
	return kindScalar
}

func (n jsonNode) text() string {
	literal, ok := n.v.Value.(hujson.Literal)
	if !ok {
		return ""
	}
	switch raw := n.t.src[n.v.StartOffset:n.v.EndOffset]; {
	case raw[0] != '"':
		return string(raw)
	case bytes.IndexByte(raw, '\\') < 0:
		return string(raw[1 : len(raw)-1])
	}
	return literal.String()
}

func (n jsonNode) items() []node {
	array, ok := n.v.Value.(*hujson.Array)
	if !ok {
		return nil
	}
	items := make([]node, len(array.Elements))
	for i := range items {
		items[i] = jsonNode{n.t, &array.Elements[i]}
	}
	return items
}

func (n jsonNode) members() []member {
	object, ok := n.v.Value.(*hujson.Object)
	if !ok {
		return nil
	}
	members := make([]member, len(object.Members))
	nodes := make([]jsonNode, 2*len(members))
	for i := range members {
		key, value := &nodes[2*i], &nodes[2*i+1]
		*key, *value = jsonNode{n.t, &object.Members[i].Name}, jsonNode{n.t, &object.Members[i].Value}
		members[i] = member{key.text(), key, value}
	}
	return members
}
