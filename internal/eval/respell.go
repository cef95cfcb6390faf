package eval

import (
	"cmp"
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
	if pattern != "" && pattern[0] > '?' && paths == nil && inv.Args[0] == inv.Names[0] && !slices.ContainsFunc(inv.Names, func(name string) bool { return strings.HasPrefix(name, pattern[:1]) }) {
		return false // as most do, among many rules
	}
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

// A respelling brings a command into the form of a pattern: with the options
// that the pattern names, by its names for them and in its places.
type respelling struct {
	*program.Invocation
	guess bool // an unknown part may be whatever is needed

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
		case len(word) > 1 && word[0] == '-':
			// A pattern for any program, such as * -f *, cannot mean another name of a letter.
			if r.pattern[0] == "*" && word[1] != '-' {
				return false
			}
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

// option finds word i of the pattern, which is the program's own option if
// global. It returns how many more words of the pattern were its value.
func (r *respelling) option(i int, global bool) (taken int, ok bool) {
	name, value, attached := strings.Cut(r.pattern[i], "=")
	next := ""
	if i+1 < len(r.pattern) && r.pattern[i+1] != "*" && r.pattern[i+1][0] != '-' {
		next = r.pattern[i+1]
	}
	if found, as := r.find(name, global, cmp.Or(value, next), attached); found >= 0 {
		r.spelt[i] = as
		if given, valued := r.value(found, cmp.Or(value, next)); valued && attached {
			r.spelt[i] += "=" + given
		} else if valued && next != "" {
			r.spelt[i+1] = join([]string{given})
			return 1, true
		} else if valued {
			r.spelt[i] += " " + join([]string{given})
		}
		return 0, true
	}
	letters := strings.TrimRight(r.pattern[i][1:], "*")
	r.spelt[i] = "-" + letters
	if len(letters) > 1 && letters[0] != '-' {
		if taken, ok := r.cluster(letters, global, next); ok {
			if taken > 0 {
				r.spelt[i+1] = strings.TrimRight(next, "*")
			}
			return taken, true
		}
	}
	return 0, len(letters) == 1 && r.within(letters[0]) || r.guess && r.guessed()
}

// cluster finds each letter of an option such as -rf or -XPOST.
func (r *respelling) cluster(letters string, global bool, next string) (taken int, ok bool) {
	for i := range len(letters) {
		name, rest := "-"+letters[i:i+1], letters[i+1:]
		value := next
		if rest != "" {
			value = rest + "*"
		}
		found, _ := r.find(name, global, value, false)
		if found < 0 && !r.within(letters[i]) {
			return 0, false
		}
		if found >= 0 && r.Words[found].Valued {
			if rest == "" && next != "" {
				taken = 1
			}
			break
		}
	}
	return taken, true
}

// find marks and returns the option that has a name, with the shortest of its
// names that fits. If it has a value and the pattern gives one, they must agree.
func (r *respelling) find(name string, global bool, value string, needsValue bool) (found int, as string) {
	found = -1
	for i := range r.Words {
		word := &r.Words[i]
		if !word.Option || r.used[i] || global && word.Local {
			continue
		}
		given, valued := word.Value, word.Valued
		if needsValue && !valued && i+1 < len(r.Words) && r.Words[i+1].Loose {
			given, valued = r.Words[i+1].Text, true
		}
		if valued && value != "" && !r.fits(value, given) || needsValue && !valued {
			continue
		}
		for n := -1; n < len(word.Names); n++ {
			have := word.Text
			if n >= 0 {
				have = word.Names[n]
			}
			// Go's programs take -name and --name alike.
			alike := len(name) > 3 && len(have) > 3 && rule.Match(strings.TrimLeft(name, "-"), strings.TrimLeft(have, "-")) && (name[1] == '-') != (have[1] == '-') && len(strings.Trim(name, "-*")) > 3
			if alike {
				have = strings.TrimRight(name, "*")
			}
			if (alike || r.fits(name, have)) && (found < 0 || len(have) < len(as)) {
				found, as = i, have
			}
		}
	}
	if found >= 0 {
		r.used[found] = true
	}
	return found, as
}

// value returns the value of an option. That of an unlisted one is the next word, if that is what is wanted.
func (r *respelling) value(i int, wanted string) (string, bool) {
	if word := r.Words[i]; word.Valued || word.Names != nil {
		return word.Value, word.Valued
	}
	if i+1 < len(r.Words) && r.Words[i+1].Loose && wanted != "" && r.fits(wanted, r.Words[i+1].Text) {
		r.used[i+1] = true
		return r.Words[i+1].Text, true
	}
	return "", false
}

// maxCluster is the length of the longest unlisted option that is taken for several letters.
const maxCluster = 5

// within reports whether a letter is in an unlisted option such as -fr.
func (r *respelling) within(letter byte) bool {
	for i, word := range r.Words {
		if word.Option && word.Names == nil && (!r.Listed || word.Local) && len(word.Text) <= maxCluster && !strings.HasPrefix(word.Text, "--") && strings.IndexByte(word.Text, letter) > 0 {
			r.used[i] = true
			return true
		}
	}
	return false
}

// guessed reports whether an unknown word could be an option that is missing.
func (r *respelling) guessed() bool {
	return slices.ContainsFunc(r.Words, func(w program.Word) bool { return !w.Closed && unknown.Leads(w.Text) })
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
