package glob

import (
	"slices"
	"strings"
)

// A Group is an extended glob, such as !(*.a|*.b). In a pattern a * takes its
// place, which matches at least as much.
type Group struct {
	Op   byte   // @, ? or !; with any other, the * stays as it is
	List string // the patterns, separated by |
	At   int    // the offset of the * in the pattern
}

func (g Group) plain() bool {
	return strings.IndexByte("@?!", g.Op) >= 0 && !strings.ContainsAny(g.List, "(/$`'\"\\")
}

// expandEach adds the matches of a pattern with each choice of its group.
func (e *expander) expandEach(pattern string) {
	for choice := range strings.SplitSeq(e.Group.List, "|") {
		e.expand("", pattern[:e.Group.At]+choice+pattern[e.Group.At+1:])
	}
	slices.Sort(e.found)
	e.found = slices.Compact(e.found)
}

// fits reports whether the * can have matched a part of a name that the group takes.
func (e *expander) fits(pattern, name string) bool {
	g := e.Group
	for from := range len(name) + 1 {
		if !Path(pattern[:g.At], name[:from]) {
			continue
		}
		part, _, _ := strings.Cut(name[from:], "/")
		for to := from; to <= from+len(part); to++ {
			if !Path(pattern[g.At+1:], name[to:]) {
				continue
			}
			*e.budget--
			if g.takes(name[from:to]) {
				return true
			}
		}
	}
	return false
}

func (g Group) takes(text string) bool {
	if g.Op == '?' && text == "" {
		return true
	}
	listed := slices.ContainsFunc(strings.Split(g.List, "|"), func(choice string) bool { return Path(choice, text) })
	return listed != (g.Op == '!')
}
