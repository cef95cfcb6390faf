package eval

import (
	"strings"
	"sync/atomic"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/text"
	"github.com/leitplanke/planke/internal/unknown"
)

// A commandPattern is the pattern of a bash rule.
type commandPattern struct {
	*rule.Rule
	catchAll   bool
	operators  bool   // it holds |, ;, & or >
	aboutLists bool   // it holds ;, &, && or ||
	normalized string // the pattern as spellings are written, if that differs

	unwrapped atomic.Value // the *wrapped that it is, or a nil one, once that has been asked
}

func newCommandPattern(r *rule.Rule, project *subject.Project) commandPattern {
	p := commandPattern{Rule: r, catchAll: r.CatchAll()}
	switch {
	case plainWords(r.Pattern):
	case strings.ContainsAny(r.Pattern, "|;&>"):
		p.operators, p.normalized = true, compactOperators(r.Pattern)
		redirections := strings.Count(p.normalized, ">&") + strings.Count(p.normalized, "&>")
		p.aboutLists = strings.Contains(p.normalized, "||") || strings.Contains(p.normalized, ";") ||
			strings.Count(p.normalized, "&") > redirections
	default:
		words, exact := split(r.Pattern)
		if exact || r.Action != rule.Allow {
			for i, word := range words {
				words[i] = project.ExpandHome(word)
			}
			p.normalized = subject.Composed(join(trimDotSlashes(words)))
		}
	}
	return p
}

// plainWords reports whether a pattern is in the form of a spelling as it stands.
func plainWords(pattern string) bool {
	return !strings.ContainsAny(pattern, "|;&>'\"~$\t") && !strings.Contains(pattern, "./") &&
		!strings.Contains(pattern, "  ") && subject.Composed(pattern) == pattern
}

func (p *commandPattern) match(spelling string) bool {
	if p.catchAll || rule.Match(p.Pattern, spelling) {
		return true
	}
	return p.normalized != "" && !p.operators && rule.Match(p.normalized, spelling)
}

// joins reports whether the pattern applies to this kind of list: any kind if it holds ; or &&,
// and else only a pipeline.
func (p *commandPattern) joins(kind shell.Kind) bool {
	pipes := kind == shell.Pipeline && p.operators && strings.Contains(p.normalized, "|")
	return p.aboutLists || pipes
}

// matchesOnlyDiscardedOutput reports whether a pattern about redirections, such as * > *,
// matches a command only for its 2>&1 or >/dev/null, which it does not name.
func (p *commandPattern) matchesOnlyDiscardedOutput(s *spelled) bool {
	namesThem := strings.Contains(p.Pattern, "/dev/") || strings.Contains(p.Pattern, "&")
	return s.Outputs == "" && strings.Contains(p.Pattern, ">") && !namesThem
}

// unknownsMatter reports whether an unknown part of the command could make the pattern match. To
// spare needless asks, it cannot in three cases: the pattern ends in an option (git commit
// *--no-verify*) and only a quoted text is unknown; the pattern names no program (*--force*) and
// only text arguments are unknown; or it names only an option, and the program is a utility such
// as cat.
func (p *commandPattern) unknownsMatter(s *spelled) bool {
	_, option, hasOption := strings.Cut(stem(p.Pattern), "*-")
	endsInOption := hasOption && !strings.ContainsAny(option, "* =")
	onlyText := !s.Opaque && !strings.Contains(s.plain, unknown.Words)
	switch {
	case endsInOption && onlyText:
		return false
	case !strings.HasPrefix(p.Pattern, "*"):
		return true
	case s.Has(program.Utility) && strings.HasPrefix(strings.TrimLeft(p.Pattern, "* "), "-"):
		return false
	}
	return s.Opaque
}

// namesProgram reports whether the pattern begins with a program, and not with
// a wildcard, an assignment or a redirection.
func (p *commandPattern) namesProgram() bool {
	first, _, _ := strings.Cut(p.Pattern, " ")
	return !strings.HasPrefix(first, "*") && !strings.ContainsAny(first, "=<>")
}

// form returns the pattern as words are compared with it.
func (p *commandPattern) form() string {
	if p.normalized != "" {
		return p.normalized
	}
	return p.Pattern
}

// split returns the words of a pattern without their quotes. exact is false if that changes the
// pattern's meaning, because a * in quotes was meant to stay within one word.
func split(pattern string) (words []string, exact bool) {
	if !strings.ContainsAny(pattern, `'"`) {
		return strings.Fields(pattern), true
	}
	var word strings.Builder
	var quote rune
	exact = true
	for _, r := range pattern + " " {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
			exact = exact && r != '*'
			word.WriteRune(r)
		case r == '\'' || r == '"':
			quote = r
		case r != ' ' && r != '\t':
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	if quote != 0 {
		return strings.Fields(pattern), false
	}
	return words, exact
}

// join returns the spelling of words. Only those with blanks are quoted, so that each stays one word.
func join(words []string) string {
	size := len(words)
	for _, word := range words {
		size += len(word)
	}
	var b strings.Builder
	b.Grow(size + 2)
	for i, word := range words {
		if i > 0 {
			b.WriteByte(' ')
		}
		if word == "" || strings.ContainsAny(word, " \t\n") {
			word = text.Quote(word)
		}
		b.WriteString(word)
	}
	return b.String()
}

// trimDotSlash drops the ./ before a relative path, where the rest means the same: a
// program needs another slash, and an argument must not become an option or a wildcard.
func trimDotSlash(word string, isProgram bool) string {
	rest, ok := strings.CutPrefix(word, "./")
	switch {
	case !ok, rest == "", isProgram && !strings.Contains(rest, "/"):
		return word
	case strings.ContainsAny(rest[:1], "-*?/"), strings.HasPrefix(rest, ".."), strings.HasPrefix(rest, ".*"):
		return word
	}
	return rest
}

// trimDotSlashes is trimDotSlash for each word of a command.
func trimDotSlashes(words []string) []string {
	trimmed := make([]string, len(words))
	for i, word := range words {
		trimmed[i] = trimDotSlash(word, i == 0)
	}
	return trimmed
}

// compactOperators removes the blanks around |, ; and &, and makes each other run of them one space.
func compactOperators(s string) string {
	var b strings.Builder
	joins := true
	for field := range strings.FieldsSeq(s) {
		if !joins && !strings.ContainsAny(field[:1], "|;&") {
			b.WriteByte(' ')
		}
		b.WriteString(field)
		joins = strings.ContainsAny(field[len(field)-1:], "|;&")
	}
	return b.String()
}

// stem returns a pattern without the wildcards at its end.
func stem(pattern string) string { return strings.TrimRight(pattern, " *") }

// namesArguments reports whether a pattern names more than a program.
func namesArguments(pattern string) bool { return strings.Contains(stem(pattern), " ") }
