package program

import "strings"

// sedSuffix passes over the operand that macOS takes for the suffix of -i.
// Neither an empty one nor .bak is a program that GNU's sed would be given.
func (p *parser) sedSuffix() {
	inPlace := p.given("-i")
	if inPlace == nil || inPlace.Valued || p.scripts != nil || p.has("-f") || len(p.operands) < 3 {
		return
	}
	first := p.Words[p.operands[0]]
	isSuffix := first.Text == "" || first.Text[0] == '.'
	if isSuffix && first.Arg == inPlace.Arg+1 {
		p.operands = p.operands[1:]
	}
}

// sed finds the commands r, w and e, and the flags w and e of s.
func (p *parser) sed() {
	script := strings.Join(p.scripts, "\n")
	for script != "" {
		c := script[0]
		script = script[1:]
		var line string
		switch c {
		case '/':
			script = afterDelimited(script, '/', true)
		case '\\':
			if script != "" {
				script = afterDelimited(script[1:], script[0], true)
			}
		case 's', 'y':
			if script == "" {
				return
			}
			script = afterDelimited(afterDelimited(script[1:], script[0], c == 's'), script[0], false)
			flags := script[:len(script)-len(strings.TrimLeft(script, "gpiImMe0123456789"))]
			if script = script[len(flags):]; strings.Contains(flags, "e") {
				p.add(Use{Kind: Obscures, Text: "sed runs the text that it edits", Door: true})
			}
		case 'a', 'i', 'c':
			script = afterDelimited(script, '\n', false)
		case '#':
			_, script, _ = strings.Cut(script, "\n")
		case ':', 'b', 't', 'T':
			script = script[strings.IndexAny(script+";", ";\n"):]
		case 'r', 'R':
			line, script, _ = strings.Cut(script, "\n")
			p.add(Use{Kind: Reads, Text: strings.TrimSpace(line)})
		case 'w', 'W':
			line, script, _ = strings.Cut(script, "\n")
			p.add(Use{Kind: Edits, Text: strings.TrimSpace(line)})
		case 'e':
			if line, script, _ = strings.Cut(script, "\n"); strings.Trim(line, " ;}") == "" {
				p.add(Use{Kind: Obscures, Text: "sed runs the text that it edits", Door: true})
			} else {
				p.use(roleDoor, line)
			}
		}
	}
}

// afterDelimited returns what follows the first delimiter that neither a
// backslash nor, in a regular expression, brackets protect.
func afterDelimited(s string, delimiter byte, regexp bool) string {
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == delimiter:
			return s[i+1:]
		case s[i] == '\\':
			i++
		case s[i] == '[' && regexp:
			i += bracketLength(s[i:]) - 1
		}
	}
	return ""
}

// bracketLength returns the length of the bracket expression that s begins
// with, or of all of s if it is not closed.
func bracketLength(s string) int {
	i := len(s) - len(strings.TrimPrefix(strings.TrimPrefix(s[1:], "^"), "]"))
	for inClass := false; i < len(s); i++ {
		switch {
		case strings.HasPrefix(s[i:], "[:"):
			inClass = true
		case s[i] == ']' && !inClass:
			return i + 1
		case s[i] == ']':
			inClass = false
		}
	}
	return len(s)
}
