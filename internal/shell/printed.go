package shell

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// printed is what a statement writes to its standard output.
type printed struct {
	known  bool
	output string
	others []string // what it may print in place of output

	private  bool   // see origin
	numbered string // each line begins with a number and then this
	file     string // it prints the content of this file
}

// failedSilently stands in others for a list that fails before it prints. It
// counts as unknown: if it were empty, $(cd a && pwd)/b would lead to /b.
const failedSilently = unknown.Words

// sure reports whether there is just one thing that the statement prints.
func (p printed) sure() bool { return p.known && p.others == nil }

// silent reports whether the statement surely prints nothing.
func (p printed) silent() bool { return p.sure() && p.output == "" }

func (p printed) number() bool { return p.sure() && numeric(strings.TrimSpace(p.output)) }

// printedInTurn returns what two statements print, one after the other.
func (a *analyzer) printedInTurn(first, second printed, sc scope) printed {
	spelledOut := second.sure() && !unknown.Arbitrary(strings.ReplaceAll(second.output, unknown.File, ""))
	joinable := first.output == "" || spelledOut
	if !sc.captured || !first.sure() || !second.known || !joinable {
		return printed{}
	}
	both := first.output + second.output
	a.spend(len(both))
	return printed{known: true, output: both, others: second.others, private: first.private || second.private}
}

// printedByEither returns what x || y prints.
func (a *analyzer) printedByEither(x, y result) printed {
	p := printed{known: true, private: x.private || y.private}
	switch {
	case !x.known:
		return printed{}
	case x.silent():
		p.known = x.failed.flow != running // cd src || exit
	case x.number():
		// In grep -c x f || true, and with || echo 0, the output stays a number.
		p.known, p.output = y.number(), unknown.Number
	case !y.known || strings.TrimSpace(y.output) == "":
		p.output, p.others = x.output, append(slices.Clip(x.others), unknown.Text)
	default:
		a.spendSteps(len(x.others))
		others := slices.DeleteFunc(slices.Clone(x.others), func(s string) bool { return s == failedSilently })
		p.output, p.others = x.output, slices.Concat(others, []string{y.output}, y.others)
	}
	return p
}

// printedWithLaunched adds what a command prints that xargs or find starts. The
// whole counts as known only where it lists files, as with xargs grep -l.
func (a *analyzer) printedWithLaunched(own, launched printed) printed {
	if !launched.sure() {
		launched.output = unknown.Text + "\n"
	}
	own.output += launched.output
	a.spend(len(own.output))
	own.known, own.private = strings.Contains(own.output, unknown.File), own.private || launched.private
	return own
}
