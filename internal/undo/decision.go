package undo

import (
	"slices"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// Paths returns the real paths that a call's text says it changes, and those
// outside the project that it is given for anything but reading.
func Paths(d eval.Decision) (changed, given []string) {
	read := map[string]bool{}
	for _, r := range d.Checks {
		read[r.Path] = read[r.Path] || r.Permission == rule.Read
	}
	for _, r := range d.Checks {
		switch {
		case r.Path == "":
		case r.Permission == rule.Edit:
			changed, given = append(changed, r.Path), append(given, r.Path)
		case r.Permission == rule.ExternalDirectory && !read[r.Path]:
			given = append(given, r.Path)
		}
	}
	return changed, given
}

// NeedsWalk reports whether files may change during a command that no supervisor
// sees. One that sleeps is waiting for what an earlier call has left running.
func NeedsWalk(d eval.Decision) bool {
	sleeps := func(c eval.Command) bool { return c.Program == "sleep" }
	return !d.Facts.ReadsOnly || slices.ContainsFunc(d.Facts.Commands, sleeps)
}

// Reason returns a line about a call's changes as the log and the console take it.
func Reason(action rule.Action, line string) eval.Reason {
	return eval.Reason{Permission: rule.Edit, Subject: line, Action: action, Source: "undo"}
}
