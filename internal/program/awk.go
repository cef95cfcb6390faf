package program

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// awkSettings passes over the operands that set a variable, as in awk 1 OFS=, file.
func (p *parser) awkSettings() {
	first := min(len(p.roles)-1, len(p.operands)) // of the files
	files := slices.DeleteFunc(p.operands[first:], func(at int) bool {
		name, _, ok := strings.Cut(p.Words[at].Text, "=")
		return ok && name != "" && len(awkTokens(name)) == 1 && awkNameByte(name[0]) && !digit(name[0])
	})
	p.operands = p.operands[:first+len(files)]
}

// awk finds system(), pipes, and the redirections of print and getline.
func (p *parser) awk() {
	tokens := awkTokens(strings.Join(p.scripts, "\n"))
	printing, depth := false, 0
	for i, token := range tokens {
		switch token {
		case "print", "printf":
			printing, depth = true, 0
		case ";", "}", "\n":
			printing = false
		case "(":
			depth++
		case ")":
			depth--
		case "system":
			p.use(roleDoor, awkString(tokens[min(i+2, len(tokens)):]))
		case "|", "|&":
			switch {
			case i+1 == len(tokens) || tokens[i+1] != "getline":
				p.use(roleDoor, awkString(tokens[i+1:]))
			case i == 1, i > 1 && oneOf(tokens[i-2], "(", "{", ";", "\n"):
				p.use(roleDoor, awkString(tokens[i-1:i]))
			default:
				p.use(roleDoor, unknown.Words)
			}
		case ">", ">>":
			if printing && depth == 0 {
				p.add(Use{Kind: Edits, Text: awkString(tokens[i+1:])})
			}
		case "<":
			if slices.Contains(tokens[max(0, i-2):i], "getline") {
				p.add(Use{Kind: Reads, Text: awkString(tokens[i+1:])})
			}
		}
	}
}

func awkNameByte(c byte) bool { return letter(c) || digit(c) || c == '_' }

func oneOf(token string, choices ...string) bool { return slices.Contains(choices, token) }

// awkString returns the value of the expression that tokens begin with.
func awkString(tokens []string) string {
	var value strings.Builder
	for _, token := range tokens {
		switch {
		case oneOf(token, ")", ";", "}", ">", "\n"):
			return value.String()
		case len(token) > 1 && token[0] == '"':
			escapes := strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n")
			value.WriteString(escapes.Replace(token[1 : len(token)-1]))
		case token == "(" && value.Len() == 0:
		default:
			return value.String() + unknown.Text
		}
	}
	return value.String()
}

// awkTokens splits a program into names, strings and operators, and leaves
// out comments and the text of regular expressions.
func awkTokens(s string) []string {
	var tokens []string
	operand := false // a slash after an operand divides
	for s != "" {
		n := 1
		switch c := s[0]; {
		case c == ' ' || c == '\t':
			s = s[1:]
			continue
		case c == '#':
			s = s[strings.IndexByte(s+"\n", '\n'):]
			continue
		case c == '"', c == '/' && !operand:
			n = len(s) - len(afterDelimited(s[1:], c, c == '/'))
		case awkNameByte(c):
			for n < len(s) && awkNameByte(s[n]) {
				n++
			}
		case len(s) > 1 && oneOf(s[:2], "||", "|&", ">>", ">=", "<=", "++", "--"):
			n = 2
		}
		token := s[:n]
		endsValue := awkNameByte(s[0]) || oneOf(s[:1], `"`, ")", "]") || oneOf(token, "++", "--")
		operand = endsValue && !oneOf(token, "print", "printf")
		tokens, s = append(tokens, token), s[n:]
	}
	return tokens
}
