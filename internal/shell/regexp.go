package shell

// The regular expressions of grep, rg and [[ =~ ]].

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// An expression is the patterns of a search as one for package regexp. Its
// source is empty if they are unknown, or would not mean the same there.
type expression struct{ source string }

func (re expression) compile() *regexp.Regexp {
	if re.source == "" {
		return nil
	}
	compiled, _ := regexp.Compile(re.source)
	return compiled
}

// filter returns the test that a search makes of each file that it may list.
func (re expression) filter(c *Command) Filter {
	wantsMatch, inverts := listsMatches(c) || c.gives("--name-only"), c.gives("-v", "--invert-match")
	return func(_ string, content func() []byte) bool {
		compiled := re.compile()
		return compiled == nil || inverts || compiled.Match(content()) == wantsMatch
	}
}

// scriptsOf returns what grep or sed is given with -e, or else as its first operand, and the other operands.
func scriptsOf(c *Command, operands []string) (scripts, rest []string) {
	for _, w := range c.Words {
		if w.Option && w.Is("-e") {
			scripts = append(scripts, w.Value)
		}
	}
	if scripts == nil && len(operands) > 0 {
		return operands[:1], operands[1:]
	}
	return scripts, operands
}

// expressionOf returns the expression of a search, and the operands after it.
func expressionOf(c *Command, operands []string) (re expression, rest []string) {
	patterns, operands := scriptsOf(c, operands)
	pattern, same := strings.Join(patterns, "\n"), true
	switch {
	case unknown.In(pattern) || len(pattern) > maxMatched:
		return expression{}, operands
	case c.gives("-F", "--fixed-strings"):
		pattern = regexp.QuoteMeta(pattern)
	case c.Program != "rg" && !c.gives("-P", "--perl-regexp"):
		pattern, same = fromPOSIX(pattern, c.Program == "egrep" || c.gives("-E"))
	}
	if pattern = "(" + strings.ReplaceAll(pattern, "\n", "|") + ")"; c.gives("-x", "--line-regexp") {
		pattern = "^" + pattern + "$"
	} else if c.gives("-w", "--word-regexp") {
		pattern = `(^|\W)` + pattern + `(\W|$)`
	}
	if c.gives("-i", "--ignore-case", "-S", "--smart-case") {
		pattern = "(?i)" + pattern
	}
	if same {
		re.source = "(?m)" + pattern
	}
	return re, operands
}

// matchesRegexp looks for a regular expression in a text, as =~ does. Quotes make
// a part of it plain, so only one that is all quoted or not at all is followed.
func (x *expander) matchesRegexp(word *syntax.Word, text string) outcome {
	pattern, source, same := x.text(word), "", false
	switch word.Parts[0].(type) {
	case *syntax.Lit:
		source, same = fromPOSIX(word.Lit(), true)
		same = same && !strings.HasPrefix(source, "~")
	case *syntax.ParamExp:
		source, same = fromPOSIX(pattern, true)
	case *syntax.SglQuoted, *syntax.DblQuoted:
		source, same = regexp.QuoteMeta(pattern), true
	}
	mixed := len(word.Parts) > 1 && word.Lit() == ""
	portable := same && ascii(pattern+text) && !strings.Contains(text, "\n") && !strings.Contains(source, "(?") &&
		!escapedLetter(source) && x.sc.dialect == Bash // in zsh, quotes do not make it plain
	if mixed || !portable || !decidable(pattern, text, *x.st) {
		return undecided
	}
	x.spendSteps(len(source))
	switch re := (expression{source}).compile(); {
	case re == nil:
		return undecided
	case re.MatchString(text):
		return holds
	}
	return fails
}

// escapedLetter reports whether an expression holds \w or the like, which bash reads as the system does.
func escapedLetter(source string) bool {
	beginsWithLetter := func(s string) bool { return s != "" && unicode.IsLetter(rune(s[0])) }
	return slices.ContainsFunc(strings.Split(source, `\`)[1:], beginsWithLetter)
}

// fromPOSIX respells a basic or extended expression for package regexp.
func fromPOSIX(pattern string, extended bool) (source string, same bool) {
	var b strings.Builder
	for i := 0; i < len(pattern); i++ {
		escaped := pattern[i] == '\\' && i+1 < len(pattern)
		if escaped {
			i++
		}
		switch c := pattern[i]; {
		case c == '[' && !escaped:
			end := strings.IndexByte(pattern[i:], ']')
			if end < len("[^") || strings.ContainsAny(pattern[i+1:i+end], `\[`) {
				return "", false
			}
			b.WriteString(pattern[i : i+end+1])
			i += end
			continue
		case strings.IndexByte("|(){}+?", c) >= 0: // in a basic expression, backslashes work the other way round
			escaped = escaped == extended
		case escaped && strings.IndexByte(`bBsSwW.*[]^$/\-"`, c) < 0,
			!escaped && !extended && c == '$' && i+1 < len(pattern) && pattern[i+1] != '\\': // where it is no anchor
			return "", false
		}
		if escaped {
			b.WriteByte('\\')
		}
		b.WriteByte(pattern[i])
	}
	return b.String(), !strings.Contains(pattern, "{,")
}
