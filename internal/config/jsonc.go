package config

import (
	"bytes"
	"fmt"
)

// standardize returns the text as standard JSON, with every offset unchanged.
// It blanks comments and trailing commas, makes a string of each {env:} or
// {file:} that stands for a whole value, and enforces the depth limit.
func (t *jsonText) standardize() ([]byte, error) {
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
			if before, ok := bytes.CutSuffix(bytes.TrimRight(b[:i], jsonSpace), []byte(",")); ok && endsValue(before) {
				b[len(before)] = ' '
			}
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

func endsValue(b []byte) bool {
	b = bytes.TrimRight(b, jsonSpace)
	return len(b) > 0 && !bytes.ContainsAny(b[len(b)-1:], "{[,:")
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
