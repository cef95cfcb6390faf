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
	v := l.byOperand(s, whole)
	// An unquoted variable can add operands, so rm -rf dist/$X may remove more than dist/* names.
	if v.is(rule.Allow) && strings.Contains(s.plain, unknown.Words) {
		if w := l.permit(s.withOperand(unknown.Words)); w.action != rule.Allow {
			return w.asAsk(unknownArgument)
		}
	}
	return v
}

// byOperand returns the strictest verdict on the operands of rm, given that on the whole command.
func (l *list) byOperand(s *spelled, whole verdict) verdict {
	named := operandsOf(whole.rule.Pattern)
	aboutSeveral := len(named) > 1
	wholeHolds := aboutSeveral || whole.mightDeny
	v, judged := noObjection, false
	for _, operand := range s.operandsToJudge() {
		isNamed := slices.ContainsFunc(named, func(word string) bool { return rule.Match(word, operand) })
		if aboutSeveral && isNamed {
			continue
		}
		w := l.permit(s.withOperand(operand))
		// An operand gets a milder answer than the whole only from a later rule of its own.
		earlier := whole.specific() && l.index(w) < l.index(whole)
		wholeHolds = wholeHolds || !w.specific() || earlier
		if w.action < whole.action && w.note == "" {
			w.subject, w.note = "", "rm is judged once for each operand"
			if s.Shown == "" { // else the operand may be a variable's value
				w.note += ", and this is for `" + unknown.Show(operand) + "`"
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
	return exact && v.specific() && !v.mightDeny
}

// operandsOf returns the words of a pattern that are neither its program, nor options, nor bare wildcards.
func operandsOf(pattern string) []string {
	words, _ := split(pattern)
	return slices.DeleteFunc(words[min(1, len(words)):], func(word string) bool {
		return strings.Trim(word, "*") == "" || strings.HasPrefix(strings.TrimLeft(word, "*"), "-")
	})
}

// operandsToJudge returns the operands of rm, with one such as dist/../src cleaned.
// It returns none if that would only repeat the command as a whole.
func (s *spelled) operandsToJudge() (operands []string) {
	cleaned := false
	for _, word := range s.Words {
		if word.Option {
			continue
		}
		operand := s.Args[word.Arg]
		if strings.Contains(operand+"/", "/../") && !unknown.In(operand) {
			operand, cleaned = path.Clean(operand), true
		}
		operands = append(operands, operand)
	}
	if len(operands) == 1 && !cleaned {
		return nil
	}
	return operands
}

// withOperand returns the command with all its options and one operand.
func (s *spelled) withOperand(operand string) *spelled {
	if s.options == nil {
		s.options = []string{s.Args[0]}
		for _, word := range s.Words {
			if arg := s.Args[word.Arg]; word.Option && len(s.options) < maxOptions && !slices.Contains(s.options, arg) {
				s.options = append(s.options, arg)
			}
		}
	}
	command := *s.Command
	command.Invocation, command.Written = program.Parse(append(slices.Clip(s.options), operand)), ""
	single := spell(&command, s.project)
	single.covered, single.launchers, single.oneOperand = s.covered, s.launchers, true
	return single
}

// maxOptions is more than the number of options that rm has.
const maxOptions = 32
