package eval

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/unknown"
)

// about reports whether the first word of a pattern names the program, which
// is at one of paths if it was given by its path.
func about(pattern string, inv *program.Invocation, paths []string) bool {
	first, _, _ := strings.Cut(pattern, " ")
	if strings.HasPrefix(first, "*-") {
		return true
	}
	if strings.Contains(first, "/") {
		if slices.ContainsFunc(paths, func(name string) bool { return rule.Match(first, name) }) || path.Clean(first) == path.Clean(inv.Args[0]) {
			return true
		}
		// A rule about /bin/rm is one about rm. One about ./deploy.sh is not about any other.
		if !path.IsAbs(first) || strings.Contains(first, "*") {
			return false
		}
		first = path.Base(first)
	}
	bare := strings.TrimRight(first, "0123456789.") // python3 is python
	return rule.Match(first, path.Base(inv.Args[0])) ||
		slices.ContainsFunc(inv.Names, func(name string) bool { return rule.Match(first, name) || inv.Listed && bare == name })
}

// respellings yields each spelling of the command's forms that pattern matches.
// With guess it yields those too that it could match, which are not sure.
func (s *spelled) respellings(pattern string, skipFirst, guess bool, yield func(spelling string, sure bool)) {
	for n, inv := range s.forms {
		if n > len(s.Also) && !namesMore(pattern) {
			break // pip * is not about uv pip
		}
		if n == 0 && skipFirst || inv.OnlyParses() && !strings.Contains(pattern, " -") || !about(pattern, inv, s.paths) {
			continue
		}
		if spelling, ok := respell(pattern, inv, false); ok {
			yield(spelling, true)
		} else if guess && inv.Opaque {
			if spelling, ok := respell(pattern, inv, true); ok {
				yield(spelling, false)
			}
		}
	}
}

// A respelling brings a command into the form of a pattern: with the options
// that the pattern names, by its names for them and in its places.
type respelling struct {
	*program.Invocation
	guess bool // an unknown part may be whatever is needed

	launchers bool // the option at hand is the launcher's own, as in docker run -v *

	pattern []string
	spelt   []string // for each word of the pattern, what the command has for it
	used    []bool   // for each of Words

	wanted   []int  // the operands of the pattern
	gap      []bool // whether a * stands before each of them, and after the last
	operands []int  // of the command, as indexes in Words
	picked   []int  // for each wanted operand, the index in operands
	failed   map[[2]int]bool
}

// respell returns the spelling of a command that pattern matches, if there is one.
func respell(pattern string, inv *program.Invocation, guess bool) (string, bool) {
	r := respelling{Invocation: inv, guess: guess, used: make([]bool, len(inv.Words))}
	r.pattern, _ = split(strings.ReplaceAll(pattern, "*-", "* -"))
	r.spelt = make([]string, len(r.pattern))
	if len(r.pattern) == 0 || !r.options() {
		return "", false
	}
	for i, word := range inv.Words {
		if !word.Option && !r.used[i] {
			r.operands = append(r.operands, i)
		}
	}
	r.picked = make([]int, len(r.wanted))
	if !r.match(0, 0) {
		return "", false
	}
	return r.spelling(strings.Count(pattern, " * "))
}

// options finds each option of the pattern in the command, and notes the pattern's operands.
func (r *respelling) options() bool {
	gap := strings.HasSuffix(r.pattern[0], "*")
	for i := 1; i < len(r.pattern); i++ {
		word := r.pattern[i]
		switch {
		case strings.Trim(word, "*") == "":
			gap = true
		case len(word) > 1 && word[0] == '-', r.keyed(word):
			// A pattern for any program, such as * -f *, cannot mean another name of a letter.
			if r.pattern[0] == "*" && word[1] != '-' {
				return false
			}
			r.launchers = !gap && len(r.wanted) <= r.subcommands() && !slices.Contains(r.gap, true)
			taken, ok := r.option(i, len(r.wanted) == 0 && !gap)
			if i += taken; !ok {
				return false
			}
			gap = gap || strings.HasSuffix(r.pattern[i], "*")
		default:
			r.wanted, r.gap = append(r.wanted, i), append(r.gap, gap || word[0] == '*')
			gap = strings.HasSuffix(word, "*")
		}
	}
	r.gap = append(r.gap, gap)
	return true
}

func (r *respelling) fits(pattern, word string) bool {
	return rule.Match(pattern, word) || r.guess && unknown.In(word) && unknown.MayMatch(pattern, word)
}

// name returns the name by which an operand fits a word of the pattern.
func (r *respelling) name(pattern string, word *program.Word) (string, bool) {
	if r.fits(pattern, word.Text) {
		return word.Text, true
	}
	if i := slices.IndexFunc(word.Names, func(name string) bool { return rule.Match(pattern, name) }); i >= 0 {
		return word.Names[i], true
	}
	clean := path.Clean(word.Text)
	return clean, strings.Contains(word.Text, "/") && rule.Match(pattern, clean)
}

// match reports whether the wanted operands from w on are among the command's from o on.
func (r *respelling) match(w, o int) bool {
	if o == len(r.operands) || w == len(r.wanted) && r.gap[w] {
		return w == len(r.wanted)
	}
	if r.failed[[2]int{w, o}] {
		return false
	}
	word := &r.Words[r.operands[o]]
	if w < len(r.wanted) {
		if name, ok := r.name(r.pattern[r.wanted[w]], word); ok {
			r.picked[w], r.spelt[r.wanted[w]] = o, name
			if r.match(w+1, o+1) || r.guess && strings.Contains(word.Text, unknown.Words) && r.match(w+1, o) {
				return true
			}
		}
	}
	if skips := r.gap[w] || word.Loose && len(r.wanted) > 0 || r.guess && unknown.Leads(word.Text); skips && r.match(w, o+1) {
		return true
	}
	if o > 0 && len(r.operands) > 2 {
		if r.failed == nil {
			r.failed = map[[2]int]bool{}
		}
		r.failed[[2]int{w, o}] = true
	}
	return false
}

// spelling writes the command out: the words that the pattern names, then the
// rest. Each of the pattern's inner stars needs one of those to match.
func (r *respelling) spelling(stars int) (string, bool) {
	last := 0
	for w, o := range r.picked {
		r.used[r.operands[o]], last = true, r.Words[r.operands[o]].Arg
		if word := r.pattern[r.wanted[w]]; unknown.In(r.spelt[r.wanted[w]]) && r.guess {
			r.spelt[r.wanted[w]] = strings.Trim(word, "*")
		}
		r.spelt[r.wanted[w]] = join(r.spelt[r.wanted[w] : r.wanted[w]+1])
	}
	// As in OpenCode, git push alone misses git push --force.
	closed := r.Listed && len(r.pattern) == len(r.wanted)+1 && !slices.Contains(r.gap, true)
	var after, before []string
	for i, word := range r.Words {
		if r.used[i] {
			continue
		}
		if stars--; word.Unseen {
			continue
		}
		if closed && word.Option && !word.Global && word.Text != "--" {
			return "", false
		}
		rest := []string{word.Text}
		if word.Valued && strings.HasPrefix(word.Text, "--") {
			rest[0] += "=" + word.Value
		} else if word.Valued {
			rest = append(rest, word.Value)
		}
		if word.Arg > last {
			after = append(after, join(rest))
		} else {
			before = append(before, join(rest))
		}
	}
	if r.spelt[0] = r.pattern[0]; strings.ContainsAny(r.spelt[0], "*?") {
		r.spelt[0] = path.Base(r.Args[0])
	}
	words := slices.DeleteFunc(r.spelt, func(s string) bool { return s == "" })
	return strings.Join(slices.Concat(words, after, before), " "), stars <= 0
}
