package session

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// Containment says what will hold for a call when it runs.
type Containment struct {
	// Sandbox says that its commands run in the sandbox, with their connections
	// checked and secrets masked.
	Sandbox bool
	// Undo says that the files which it changes can be restored.
	Undo bool
}

// Unsafe returns why safe mode asks about a command even where a catch-all allows
// it, or "" if it does not. No sandbox contains what such a command does.
func Unsafe(c eval.Command) string {
	if c.Chosen {
		return ""
	}
	return beyondSandbox(c.Traits)
}

func beyondSandbox(traits program.Trait) string {
	switch {
	case traits&program.Irreversible != 0:
		return "safe mode asks about irreversible commands"
	case traits&program.NetworkClient != 0:
		return "safe mode asks about commands that act on another machine or a daemon"
	case traits&program.Privileged != 0:
		return "safe mode asks about commands that run as another user"
	case traits&program.Global != 0:
		return "safe mode asks about commands that install or set up outside the project"
	}
	return ""
}

// askAboutUnsafe turns the checks of a decision's unsafe commands into asks.
func askAboutUnsafe(d eval.Decision) eval.Decision {
	if d.Action == rule.Deny {
		return d
	}
	var asks []eval.Reason
	for _, c := range d.Facts.Commands {
		asksAnyway := c.Check.Action == rule.Ask && beyondCatchAll(c.Check)
		if note := Unsafe(c); note != "" && !asksAnyway {
			asks = append(asks, c.Ask(note))
		}
	}
	if len(asks) == 0 {
		return d
	}
	replaced := map[checkKey]bool{}
	for _, r := range asks {
		replaced[keyOf(r)] = true
	}
	d.Checks = slices.DeleteFunc(slices.Clone(d.Checks), func(r eval.Reason) bool { return replaced[keyOf(r)] })
	return addChecks(d, asks...)
}

// beyondCatchAll reports whether more than a catch-all stands behind an ask.
func beyondCatchAll(r eval.Reason) bool { return r.Specific || r.MightDeny }

// leftOpen returns the asks of a decision that safe mode does not answer.
func (t *Turn) leftOpen(d eval.Decision) (open []eval.Reason) {
	obstacle := sync.OnceValue(func() string { return t.uncontained(d) })
	for _, r := range d.Reasons {
		switch {
		case !answerable(r):
			open = append(open, r)
		case obstacle() != "":
			r.Note = addNote(r.Note, "safe mode asks, because "+obstacle())
			open = append(open, r)
		}
	}
	return open
}

// answerable reports whether safe mode answers an ask if its call is contained.
func answerable(r eval.Reason) bool {
	isCommandOrEdit := r.Permission == rule.Bash || r.Permission == rule.Edit
	escapes := r.Command != nil && beyondSandbox(r.Command.Traits) != ""
	return isCommandOrEdit && !beyondCatchAll(r) && !escapes
}

// Contained reports whether safe mode could vouch for a call that is allowed
// anyway: it is a command or an edit in the project, and its outcome is contained.
func (t *Turn) Contained(d eval.Decision) bool {
	reachesOut := func(r eval.Reason) bool {
		leaves := r.Permission == rule.ExternalDirectory || r.Permission == rule.WebFetch
		return leaves && !r.Specific
	}
	isCommandOrEdit := t.Call.Tool == rule.Bash || d.Facts.Edits
	return isCommandOrEdit && !slices.ContainsFunc(d.Checks, reachesOut) && t.uncontained(d) == ""
}

// uncontained returns why the outcome of a call is not contained, or "" if it is.
func (t *Turn) uncontained(d eval.Decision) string {
	if d.Facts.ReadsOnly {
		return ""
	}
	if t.changesOutside(d) {
		return "it changes a file outside the project"
	}
	var holds Containment
	if t.Containment != nil {
		holds = t.Containment(d.Facts)
	}
	switch {
	case !holds.Sandbox && !d.Facts.ChangesOnlyFiles:
		return "it would not run in a full sandbox"
	case !holds.Undo:
		return "its changes could not be undone"
	}
	return ""
}

// changesOutside reports whether a call changes a file outside the project that
// only a catch-all for external_directory lets it reach.
func (t *Turn) changesOutside(d eval.Decision) bool {
	byCatchAll := func(r eval.Reason) bool {
		return r.Permission == rule.ExternalDirectory && r.Action == rule.Allow && !r.Specific
	}
	editsOutside := func(r eval.Reason) bool {
		return r.Permission == rule.Edit && !subject.Within(r.Path, t.Policies[0].Project.Root)
	}
	return slices.ContainsFunc(d.Checks, byCatchAll) && slices.ContainsFunc(d.Checks, editsOutside)
}

// IsOpenDotenv reports whether a dotenv file is the project's own, and planke.json
// leaves those open to its programs.
func (t *Turn) IsOpenDotenv(abs string) bool {
	project := t.Policies[0].Project
	own := subject.Within(abs, project.Root)
	if subject.Within(project.Home, project.Root) { // it holds the user's other projects
		own = filepath.Dir(abs) == project.Root
	}
	settings, err := t.Settings()
	return own && err == nil && !settings.HidesDotenv()
}

func addNote(note, more string) string {
	if note == "" {
		return more
	}
	return note + "; " + more
}
