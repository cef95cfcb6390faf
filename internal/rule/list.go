package rule

// A Level is a rank of rules. A later level beats an earlier one.
type Level uint8

// The levels, lowest first.
const (
	Default Level = iota
	TopLevel
	BuiltIn // what a built-in agent may not do, whatever the top level says
	Agent
)

// An Entry is a rule in its place.
type Entry struct {
	*Rule
	Level Level
	File  int // tells the files of a level apart
}

// A List is the rules of one permission, lowest first. The first is a
// catch-all, so that every subject has a rule.
type List []Entry

// Last returns the index of the last rule that matches. There is one
// exception: a catch-all does not lift the specific deny that an earlier file
// of its level ends with.
func (l List) Last(matches func(i int) bool) int {
	last := len(l) - 1
	for last > 0 && !matches(last) {
		last--
	}
	if l[last].Action == Deny || !l[last].CatchAll() {
		return last
	}
	file := l[last].File
	for i := last - 1; i > 0 && l[i].Level == l[last].Level; i-- {
		switch {
		case !matches(i):
		case l[i].CatchAll(): // which ends what its own file said before it
			file = l[i].File
		case l[i].Action == Deny && l[i].File != file:
			return i
		case l[i].Action != Deny:
			return last
		}
	}
	return last
}
