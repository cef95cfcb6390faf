package shell

// What a list of statements prints, given what each of them does.

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// failedSilently is among the others where a list may fail before it prints. It
// counts as unknown: if it were empty, $(cd a && pwd)/b would lead to /b.
const failedSilently = unknown.Words

// sure reports whether there is just one thing that the statement prints.
func (r result) sure() bool { return r.prints && r.others == nil }

// printing returns a state, and what another result has printed.
func (r result) printing(st state) result {
	r.ok, r.failed = st, st
	return r
}

// printsAfter returns the second of two results, with what both have printed.
func (a *analyzer) printsAfter(first, second result, sc scope) result {
	second.prints, second.numbered = sc.captured && first.sure() && second.prints && (first.output == "" || second.sure() && !unknown.Arbitrary(strings.ReplaceAll(second.output, unknown.File, ""))), ""
	if second.prints {
		second.output = first.output + second.output
		a.spend(len(second.output))
	}
	return second
}

// printsEither returns r, with what x || y prints.
func (a *analyzer) printsEither(x, y, r result) result {
	switch {
	case !x.prints:
	case x.sure() && x.output == "" && x.failed.find(ended) >= 0: // cd src || exit
		r.prints = true
	case x.sure() && x.output == "":
	case x.sure() && numeric(strings.TrimSpace(x.output)):
		// In grep -c x f || true, and with || echo 0, the output stays a number.
		r.prints, r.output = y.sure() && numeric(strings.TrimSpace(y.output)), unknown.Number
	case !y.prints || strings.TrimSpace(y.output) == "":
		r.prints, r.output, r.others = true, x.output, append(slices.Clip(x.others), unknown.Text)
	default:
		a.spend(64 * len(x.others))
		others := slices.DeleteFunc(slices.Clone(x.others), func(s string) bool { return s == failedSilently })
		r.prints, r.output, r.others = true, x.output, slices.Concat(others, []string{y.output}, y.others)
	}
	return r
}

// listsToo returns r with what a command prints that xargs or find starts. It
// counts as known where files are listed, as by xargs grep -l.
func (a *analyzer) listsToo(r, started result) result {
	if !started.sure() {
		started.output = unknown.Text + "\n"
	}
	r.output += started.output
	a.spend(len(r.output))
	r.prints = strings.Contains(r.output, unknown.File)
	return r
}
