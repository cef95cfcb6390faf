package eval

import "path"

// An initials is a set of beginnings of words, two bytes each, in which some
// share a place. A pattern that has none in common with a command's names is not
// about that command in any spelling, which spares most rules a closer look.
type initials uint64

const anyInitials = ^initials(0)

func initial(word string) initials {
	if len(word) < 2 {
		return anyInitials
	}
	return 1 << ((uint(word[0])*29 + uint(word[1])) % 64)
}

// initialsOf returns those of the programs that a pattern may name.
func initialsOf(pattern string) (set initials) {
	for i, c := range []byte(pattern) {
		switch {
		case c == '/', i < 2 && (c == '*' || c == '?'):
			return anyInitials
		case i+1 < len(pattern) && (i == 0 || pattern[i-1] == ' '):
			set |= initial(pattern[i:])
		case i == 0:
			return anyInitials
		}
	}
	return set
}

func (s *spelled) initials() (set initials) {
	for _, inv := range s.forms {
		set |= initial(path.Base(inv.Args[0]))
		for _, name := range inv.Names {
			set |= initial(name)
		}
	}
	return set
}
