package eval

import (
	"cmp"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/unknown"
)

// option looks for word i of the pattern among the command's options. global says that it stands
// before any subcommand. taken is how many more words of the pattern were its value.
func (r *respelling) option(i int, global bool) (taken int, ok bool) {
	name, value, attached := strings.Cut(r.pattern[i], "=")
	next := ""
	if i+1 < len(r.pattern) && r.pattern[i+1] != "*" && r.pattern[i+1][0] != '-' && !attached {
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
	if name[0] != '-' {
		return 0, false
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
	if len(letters) == 1 && r.inUnlistedCluster(letters[0]) {
		return 0, true
	}
	return 0, r.guess && r.unknownMayBeOption()
}

// isDashlessOption reports whether a word of the pattern is an option without a dash, as dd's of=FILE is.
func (r *respelling) isDashlessOption(word string) bool {
	name, _, ok := strings.Cut(word, "=")
	return ok && name != "" && slices.ContainsFunc(r.Words, func(w program.Word) bool {
		return w.Option && w.Text == name
	})
}

// subcommands returns how many the command has, before any that it launches.
func (r *respelling) subcommands() (n int) {
	for _, w := range r.Words {
		if !w.Option && !w.Theirs && w.Names != nil {
			n++
		}
	}
	return n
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
		if found < 0 && !r.inUnlistedCluster(letters[i]) {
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

// find returns the index of the command's option that has this name, and marks it as used. as is
// the shortest of its names that fits. If both the option and the pattern have a value, the two
// must agree.
func (r *respelling) find(name string, global bool, value string, needsValue bool) (found int, as string) {
	found = -1
	for i := range r.Words {
		word := &r.Words[i]
		turnedOff := word.Off && !needsValue && !strings.HasSuffix(name, "*")
		if !word.Option || r.used[i] || r.misplaced(word, global) || turnedOff {
			continue
		}
		given, valued := word.Value, word.Valued
		if needsValue && !valued && i+1 < len(r.Words) && r.Words[i+1].Loose {
			given, valued = r.Words[i+1].Text, true
		}
		otherValue := valued && value != "" && !r.fits(value, given)
		lacksValue := needsValue && !valued
		if otherValue || lacksValue {
			continue
		}
		for n := -1; n < len(word.Names); n++ {
			have := word.Text
			if n >= 0 {
				have = word.Names[n]
			}
			// Go's programs take -name and --name alike.
			alike := len(strings.Trim(name, "-*")) > 3 && len(have) > 3 && (name[1] == '-') != (have[1] == '-') &&
				rule.Match(strings.TrimLeft(name, "-"), strings.TrimLeft(have, "-"))
			if alike {
				have = strings.TrimRight(name, "*")
			}
			shortest := found < 0 || len(have) < len(as)
			named := alike || r.fits(name, have)
			if named && shortest {
				found, as = i, have
			}
		}
	}
	if found >= 0 {
		r.used[found] = true
	}
	return found, as
}

// misplaced reports whether an option belongs to another part of the command than
// the pattern means: the program, its subcommand, or a command that it launches.
func (r *respelling) misplaced(word *program.Word, global bool) bool {
	if global && word.Local {
		return true
	}
	if word.Apart && len(r.wanted) > 0 { // git branch -C is not git -C
		return true
	}
	return r.ownOption && word.Theirs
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

// inUnlistedCluster reports whether a letter is in an unlisted option such as -fr.
func (r *respelling) inUnlistedCluster(letter byte) bool {
	for i, word := range r.Words {
		unlisted := word.Option && word.Names == nil
		known := r.Listed && !word.Local // the entry would have listed it
		cluster := len(word.Text) <= maxCluster && !strings.HasPrefix(word.Text, "--")
		if unlisted && !known && !r.misplaced(&word, false) && cluster && strings.IndexByte(word.Text, letter) > 0 {
			r.used[i] = true
			return true
		}
	}
	return false
}

// unknownMayBeOption reports whether an unknown word could be an option that is missing.
func (r *respelling) unknownMayBeOption() bool {
	return slices.ContainsFunc(r.Words, func(w program.Word) bool { return !w.Closed && unknown.Leads(w.Text) })
}
