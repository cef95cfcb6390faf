package eval

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/unknown"
)

// command returns what the list says of a command. It judges rm once for each
// operand, so that an allow for rm -rf dist * does not take in rm -rf dist src.
func (l *list) command(s *spelled) verdict {
	whole := l.permit(s)
	if s.Names[0] != "rm" || !slices.ContainsFunc(l.List, mentionsRemoval) || spellsOut(whole, s) {
		return whole
	}
	named := operandsOf(whole.rule.Pattern)
	aboutSeveral := len(named) > 1
	wholeHolds := aboutSeveral || whole.might
	v, judged := noObjection, false
	for operand, single := range s.eachOperand {
		isNamed := slices.ContainsFunc(named, func(word string) bool { return rule.Match(word, operand) })
		if aboutSeveral && isNamed {
			continue
		}
		w := l.permit(single)
		// An operand gets a milder answer than the whole only from a later rule of its own.
		earlier := whole.specific() && l.index(w) < l.index(whole)
		wholeHolds = wholeHolds || !w.specific() || earlier
		if w.action < whole.action && w.note == "" {
			w.subject, w.note = "", "rm is judged once for each operand, and this is for `"+unknown.Show(operand)+"`"
			if s.Shown != "" {
				w.note = "rm is judged once for each operand"
			}
		}
		if !judged {
			v, judged = w, true
		}
		v = v.stricter(w)
	}
	if !judged || wholeHolds || v.action == whole.action {
		return whole.stricter(v)
	}
	return v
}

func mentionsRemoval(e rule.Entry) bool { return strings.Contains(e.Pattern, "rm") }

// spellsOut reports whether a verdict's rule is the command itself, word for word.
func spellsOut(v verdict, s *spelled) bool {
	exact := literal(v.rule.Pattern) != "" || v.rule.Pattern == s.Written
	return exact && v.specific() && !v.might
}

// operandsOf returns the words of a pattern that are neither its program, nor options, nor bare wildcards.
func operandsOf(pattern string) []string {
	words, _ := split(pattern)
	return slices.DeleteFunc(words[min(1, len(words)):], func(word string) bool {
		return strings.Trim(word, "*") == "" || strings.HasPrefix(strings.TrimLeft(word, "*"), "-")
	})
}

// eachOperand yields the command with all its options and one operand at a time.
// An operand such as dist/../src is cleaned first.
func (s *spelled) eachOperand(yield func(operand string, single *spelled) bool) {
	var operands []string
	options := []string{s.Args[0]}
	for _, word := range s.Words {
		if arg := s.Args[word.Arg]; !word.Option {
			operands = append(operands, arg)
		} else if len(options) < maxOptions && !slices.Contains(options, arg) {
			options = append(options, arg)
		}
	}
	for _, operand := range operands {
		climbs := strings.Contains(operand+"/", "/../") && !unknown.In(operand)
		if climbs {
			operand = path.Clean(operand)
		} else if len(operands) == 1 {
			return
		}
		command := *s.Command
		command.Invocation, command.Written = program.Parse(append(slices.Clip(options), operand)), ""
		single := spell(&command, s.project)
		single.covered, single.launchers, single.oneOperand = s.covered, s.launchers, true
		if !yield(operand, single) {
			return
		}
	}
}

// maxOptions is more than the number of options that rm has.
const maxOptions = 32
