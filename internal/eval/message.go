package eval

import (
	"cmp"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// Stricter returns the stricter of two decisions on one call, or a if they are
// alike. Of two asks, it returns one that auto mode must refuse if either is.
func Stricter(a, b Decision) Decision {
	if a.Action == b.Action {
		if b.mightDeny() && !a.mightDeny() {
			return b
		}
	} else if b.Action < a.Action {
		return b
	}
	return a
}

func (d Decision) mightDeny() bool {
	return slices.ContainsFunc(d.Reasons, func(r Reason) bool { return r.MightDeny })
}

// maxShown is how many characters of a subject a one-line message shows.
const maxShown = 160

// clip cuts text after a number of characters.
func clip(s string, limit int) string {
	count := 0
	for i := range s {
		if count++; count > limit {
			return s[:i] + "…"
		}
	}
	return s
}

func spellingNote(spelling string) string {
	return "it is a spelling of `" + clip(spelling, maxShown) + "`"
}

// Explained returns the subject as it was typed, and what there is to say beside
// the rule: which spelling that matched, the note, and what is at stake.
func (r Reason) Explained() (subject string, remarks []string) {
	if r.Typed != "" {
		remarks = append(remarks, spellingNote(r.Subject))
	}
	remarks = slices.DeleteFunc(append(remarks, r.Note, r.Stake), func(s string) bool { return s == "" })
	return cmp.Or(r.Typed, r.Subject), remarks
}

// String returns the check on one line, safe to print: the effect, the rule and its place.
func (r Reason) String() string {
	subject, remarks := r.Explained()
	s := r.Permission + " `" + clip(subject, maxShown) + "` (rule \"" + r.Pattern + "\", " + r.Source + ")"
	if len(remarks) > 0 {
		s += ": " + strings.Join(remarks, "; ")
	}
	return text.Escape(s)
}

// Message returns what to tell the model of a deny or an ask, or "" for an allow.
func (d Decision) Message() string {
	const stop = " Do not look for another way to do this; tell the user if you need it."
	switch {
	case d.Action == rule.Allow:
		return ""
	case d.Error != "":
		cause := text.Escape(strings.TrimSuffix(d.Error, "."))
		return "planke denies this call, because it cannot be judged: " + cause + "." + stop
	case len(d.Reasons) == 0:
		return "planke denies this call." + stop
	case d.Action == rule.Ask:
		return "planke asks about " + d.Reasons[0].String() + "."
	}
	return "planke denies " + d.Reasons[0].String() + "." + stop
}
