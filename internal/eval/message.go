package eval

import (
	"strings"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// Stricter returns the stricter of two decisions on one call, or a if they are
// alike. Of two asks, it returns one that auto mode must refuse if either is.
func Stricter(a, b Decision) Decision {
	if b.Action < a.Action || b.Action == a.Action && b.mightDeny() && !a.mightDeny() {
		return b
	}
	return a
}

func (d Decision) mightDeny() bool {
	for _, reason := range d.Reasons {
		if reason.MightDeny {
			return true
		}
	}
	return false
}

// maxShown is how many characters of a subject a one-line message shows.
const maxShown = 160

// String returns the check on one line, safe to print: the effect, the rule and its place.
func (r Reason) String() string {
	subject := []rune(r.Subject[:min(len(r.Subject), 4*maxShown+4)])
	if len(subject) > maxShown {
		subject = append(subject[:maxShown], '…')
	}
	s := r.Permission + " `" + string(subject) + "` (rule \"" + r.Pattern + "\", " + r.Source + ")"
	if r.Note != "" {
		s += ": " + r.Note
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
		return "planke denies this call, because it cannot be judged: " + text.Escape(strings.TrimSuffix(d.Error, ".")) + "." + stop
	case len(d.Reasons) == 0:
		return "planke denies this call." + stop
	case d.Action == rule.Ask:
		return "planke asks about " + d.Reasons[0].String() + "."
	}
	return "planke denies " + d.Reasons[0].String() + "." + stop
}
