package eval

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/unknown"
)

// A spellingMatch is a spelling of a command that a pattern matches.
type spellingMatch struct {
	text         string
	guessed      bool // it takes an unknown part to be what the pattern needs
	otherCommand bool // it spells an equivalent command, such as rm for unlink
}

// respellings yields each spelling of the command that rule i matches, or could match.
func (t matcher) respellings(i int, yield func(spellingMatch)) {
	p, s := &t.commands[i], t.s
	for _, spelling := range s.strict {
		if p.match(spelling) {
			yield(spellingMatch{text: spelling})
		}
	}
	if p.operators {
		return
	}
	guess := unknown.In(s.plain) && p.unknownsMatter(s)
	// Without options there is nothing to reorder, and the plain spelling has been judged.
	judged := !strings.Contains(p.Pattern, "-") && p.match(s.plain)
	s.respellings(p.form(), guess, func(found spellingMatch) {
		if !judged || found.otherCommand {
			yield(found)
		}
	})
	t.unwrapped(i, guess, yield)
}

// respellings yields each spelling of the command's forms that pattern matches.
// With guess it also yields those that it could match.
func (s *spelled) respellings(pattern string, guess bool, yield func(spellingMatch)) {
	for n, inv := range s.forms {
		if n > len(s.Also) && !namesArguments(pattern) {
			break // pip * is not about uv pip
		}
		runsNothing := inv.OnlyParses() && !strings.Contains(pattern, " -")
		if runsNothing || !isAboutProgram(pattern, inv, s.paths) {
			continue
		}
		if text, ok := respell(pattern, inv, false); ok {
			yield(spellingMatch{text: text, otherCommand: n > 0})
		} else if guess && inv.Opaque {
			if text, ok := respell(pattern, inv, true); ok {
				yield(spellingMatch{text: text, otherCommand: n > 0, guessed: true})
			}
		}
	}
	if guess && namesArguments(pattern) {
		s.respellingsWithPaths(pattern, yield)
	}
}

// respellingsWithPaths yields the spellings that the command has if its unknown
// arguments turn out to be paths: git checkout $X may be git restore.
func (s *spelled) respellingsWithPaths(pattern string, yield func(spellingMatch)) {
	if !s.Opaque || !s.Has(program.RewritesTree) {
		return
	}
	args := slices.Clone(s.Args)
	for _, word := range s.Words {
		if !word.Option && unknown.Leads(word.Text) {
			args[word.Arg] = unknown.File
		}
	}
	for _, inv := range forms(program.Parse(args))[1:] {
		if !isAboutProgram(pattern, inv, nil) {
			continue
		}
		if text, ok := respell(pattern, inv, true); ok {
			yield(spellingMatch{text: text, otherCommand: true, guessed: true})
		}
	}
}

// isAboutProgram reports whether the first word of a pattern names the program, which
// is at one of paths if it was given by its path.
func isAboutProgram(pattern string, inv *program.Invocation, paths []string) bool {
	first, _, _ := strings.Cut(pattern, " ")
	if strings.HasPrefix(first, "*-") {
		return true
	}
	matches := func(name string) bool { return rule.Match(first, name) }
	if strings.Contains(first, "/") {
		if slices.ContainsFunc(paths, matches) || path.Clean(first) == path.Clean(inv.Args[0]) {
			return true
		}
		// A rule about /bin/rm is one about rm. One about ./deploy.sh is not about any other.
		if !path.IsAbs(first) || strings.Contains(first, "*") {
			return false
		}
		first = path.Base(first)
	}
	if matches(path.Base(inv.Args[0])) || slices.ContainsFunc(inv.Names, matches) {
		return true
	}
	return inv.Listed && slices.Contains(inv.Names, strings.TrimRight(first, "0123456789.")) // python3 is python
}

// A respelling rewrites a command in the form of a pattern, with the pattern's names for the
// options and in the pattern's order. For the pattern rm -rf *, the command rm x --force -r
// becomes rm -rf x.
type respelling struct {
	*program.Invocation
	guess bool // an unknown part may be whatever is needed

	ownOption bool // the option at hand is the launcher's own, as in docker run -v *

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
		case len(word) > 1 && word[0] == '-', r.isDashlessOption(word):
			// A pattern for any program, such as * -f *, cannot mean another name of a letter.
			if r.pattern[0] == "*" && word[1] != '-' {
				return false
			}
			r.ownOption = !gap && len(r.wanted) <= r.subcommands() && !slices.Contains(r.gap, true)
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
	if rule.Match(pattern, word) {
		return true
	}
	return r.guess && unknown.In(word) && unknown.MayMatch(pattern, word)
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
	allFound := w == len(r.wanted)
	if allFound && r.gap[w] {
		return true
	}
	if o == len(r.operands) {
		return allFound
	}
	if r.failed[[2]int{w, o}] {
		return false
	}
	word := &r.Words[r.operands[o]]
	if w < len(r.wanted) {
		if name, ok := r.name(r.pattern[r.wanted[w]], word); ok {
			r.picked[w], r.spelt[r.wanted[w]] = o, name
			severalWords := r.guess && strings.Contains(word.Text, unknown.Words)
			if r.match(w+1, o+1) {
				return true
			}
			if severalWords && r.match(w+1, o) {
				return true
			}
		}
	}
	dispensable := word.Loose && len(r.wanted) > 0
	perhapsOption := r.guess && unknown.Leads(word.Text)
	skips := r.gap[w] || dispensable || perhapsOption
	if skips && r.match(w, o+1) {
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

// takesNoOptions reports whether the pattern names a command or subcommand and nothing
// else, and so takes in no options. As in OpenCode, git push misses git push
// --force. But git push origin main holds for git push -f origin main.
func (r *respelling) takesNoOptions() bool {
	onlyWords := len(r.pattern) == len(r.wanted)+1 && !slices.Contains(r.gap, true)
	return r.Listed && onlyWords && !slices.ContainsFunc(r.picked, func(o int) bool {
		return r.Words[r.operands[o]].Names == nil
	})
}

// spelling writes the command out: first the words that the pattern names, then the rest. It fails
// if fewer words are left than the pattern has stars between its words.
func (r *respelling) spelling(stars int) (string, bool) {
	last := 0
	for w, o := range r.picked {
		r.used[r.operands[o]], last = true, r.Words[r.operands[o]].Arg
		if word := r.pattern[r.wanted[w]]; unknown.In(r.spelt[r.wanted[w]]) && r.guess {
			r.spelt[r.wanted[w]] = strings.Trim(word, "*")
		}
		r.spelt[r.wanted[w]] = join(r.spelt[r.wanted[w] : r.wanted[w]+1])
	}
	closed := r.takesNoOptions()
	var after, before []string
	for i, word := range r.Words {
		if r.used[i] {
			continue
		}
		stars--
		if word.Unseen {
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
