package shell

import (
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// unquoted returns the pieces of text outside quotes, where a backslash quotes any character.
func unquoted(text string, kind pieceKind) (pieces []piece) {
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found || after == "" {
			return append(pieces, piece{text: text, kind: kind})
		}
		pieces, text = append(pieces, piece{text: before, kind: kind}, piece{text: after[:1]}), after[1:]
	}
}

// unescape removes each backslash that stands before one of the characters.
func unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// ansiC reads the escapes of $'…' and of printf.
func ansiC(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if b.WriteString(before); !found || after == "" {
			return b.String() + text[len(before):]
		}
		c, rest := after[0], after[1:]
		digits, base, most := "0123456789abcdefABCDEF", 16, 0
		switch i := strings.IndexByte(`abeEfnrtv\'"?`, c); {
		case i >= 0:
			b.WriteByte("\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[i])
		case c == 'c':
			b.WriteString(unknown.Text)
		case '0' <= c && c <= '7':
			digits, base, most, rest = digits[:8], 8, 3, after
		case c == 'x' || c == 'u' || c == 'U':
			most = 2 << strings.IndexByte("xuU", c)
		default:
			b.WriteString(`\` + after[:1])
		}
		n := min(most, len(rest)-len(strings.TrimLeft(rest, digits)))
		if code, err := strconv.ParseUint(rest[:n], base, 31); err == nil && most > 3 {
			b.WriteRune(rune(code))
		} else if err == nil {
			b.WriteByte(byte(code))
		} else if most > 0 {
			b.WriteString(unknown.Text)
		}
		text = rest[n:]
	}
}
