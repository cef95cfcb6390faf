package live

// This file keeps secret values from the model, the console and the log.

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/patch"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/secret"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
)

// finders keep the secret values of one start folder, by secret.Sources.Exposed.
type finders struct{ sync.Map }

// Secrets returns the finder of the secret values for a start folder.
func (g *Guard) Secrets(start string) *secret.Finder { return g.finder(start, false) }

func (g *Guard) finder(start string, exposed bool) *secret.Finder {
	r := g.Rules(start)
	if finder, ok := r.finders.Load(exposed); ok {
		return finder.(*secret.Finder)
	}
	settings, _ := r.Settings() // with broken settings, the defaults still hold
	finder, _ := r.finders.LoadOrStore(exposed, secret.NewFinder(secret.Sources{
		Place: r.Place, Settings: settings, Environ: os.Environ(), Getenv: g.getenv, Exposed: exposed,
	}))
	return finder.(*secret.Finder)
}

// Mask returns a text from a tool's result with the secret values masked, and logs
// their names.
func (g *Guard) Mask(req Request, text string) string {
	if text == "" {
		return ""
	}
	_, isBash := req.command()
	finder := g.finder(req.Start, isBash && !req.Wrapped)
	for _, path := range req.files() {
		finder.Notice(path)
	}
	if command, _ := req.command(); !req.Wrapped && strings.Contains(command, "git") {
		finder.Learn([]byte(text))
	}
	masked, names := finder.Set().Mask(text)
	for _, name := range names {
		_ = g.logEntry(req, state.Entry{ // the call has warned of a log that cannot be written
			Project: g.Rules(req.Start).Project, During: true, Action: rule.Allow, Outcome: session.Masked,
			Reasons: []eval.Reason{secret.Reason(name)},
		})
	}
	return masked
}

// input returns a text of the call's input, or "".
func (r *Request) input(field string) string {
	text, _ := r.Call.Input[field].(string)
	return text
}

// files returns the files that a tool other than bash is about.
func (r *Request) files() (paths []string) {
	for _, name := range append(patch.Files(r.input("patchText")), r.input("filePath"), r.input("path")) {
		if name != "" {
			paths = append(paths, subject.Join(cmp.Or(r.Call.Dir, r.Start), name))
		}
	}
	return paths
}

// withoutValues returns a call and its reasons as they may be shown and kept.
func (g *Guard) withoutValues(start string, call eval.Call, reasons []eval.Reason) (eval.Call, []eval.Reason) {
	set := sync.OnceValue(func() *secret.Set { return g.Secrets(start).Set() })
	settings := sync.OnceValue(func() string {
		return credential.ReadText(subject.Join(start, ".env")) + strings.Join(os.Environ(), "\n")
	})
	mask := func(text string) string {
		if secret.Possible(strings.ReplaceAll(text, start+"/", "/"), settings) {
			text, _ = set().Mask(text)
		}
		return text
	}
	call.Input, reasons = maps.Clone(call.Input), slices.Clone(reasons)
	for field, value := range call.Input {
		if text, ok := value.(string); ok {
			call.Input[field] = mask(text)
		}
	}
	for i := range reasons {
		r := &reasons[i]
		r.Subject, r.Typed, r.Note, r.Stake = mask(r.Subject), mask(r.Typed), mask(r.Note), mask(r.Stake)
		if mask(r.Always) != r.Always { // a grant would keep the value
			r.Always = ""
		}
	}
	return call, reasons
}

// guardSecrets denies a call that would write a mask, or show a value that the
// host cannot mask.
func (c *liveCall) guardSecrets() {
	if c.outcome.Action() == rule.Deny {
		return
	}
	r, denied := c.writesMask()
	if !denied && c.req.NoMask && !c.req.Wrapped {
		r, denied = c.readsValue()
	}
	if denied {
		r.Action, r.Source, r.Origin = rule.Deny, "built-in", eval.BuiltIn
		c.decision.Action, c.decision.Reasons, c.outcome = rule.Deny, []eval.Reason{r}, session.Denied
	}
}

// writesMask finds a mask in what a call would write. The model has seen it in
// place of a value, and takes it for that value.
func (c *liveCall) writesMask() (eval.Reason, bool) {
	command, isBash := c.req.command()
	mayWrite := isBash || c.decision.Facts.Edits
	if !mayWrite || c.decision.Facts.ReadsOnly {
		return eval.Reason{}, false
	}
	files := c.req.files()
	for _, mask := range secret.Masks(fmt.Sprint(c.req.Call.Input, c.req.Also)) {
		// A file may speak of masks, as a test or a manual does.
		if slices.ContainsFunc(files, func(path string) bool { return strings.Contains(credential.ReadText(path), mask) }) {
			continue
		}
		r := eval.Reason{Permission: rule.Bash, Subject: command, Pattern: "[planke:*]"}
		r.Note = mask + " only stands for a secret value in what you were shown; let the program read the value itself"
		if len(files) > 0 {
			r.Permission, r.Subject = rule.Edit, c.rules.Current.Project.Short(files[0])
			r.Note = mask + " only stands for a secret value in what you were shown, and writing it would destroy the " +
				"value; a smaller edit that leaves out that text is fine"
		}
		return r, true
	}
	return eval.Reason{}, false
}

// readsValue finds a file with a secret value that a call would show.
func (c *liveCall) readsValue() (eval.Reason, bool) {
	pattern := ""
	var paths []string
	switch c.req.Call.Tool {
	case rule.Read:
		paths = c.req.files()
	case rule.Grep:
		pattern, paths = c.req.input("pattern"), []string{subject.Join(c.req.Call.Dir, cmp.Or(c.req.input("path"), "."))}
	case rule.Bash:
		paths = secret.FilesRead(c.decision.Facts)
	}
	for _, path := range paths {
		if file, name := c.Secrets(c.req.Start).Shown(path, pattern); name != "" {
			return eval.Reason{
				Permission: rule.Read, Subject: c.rules.Current.Project.Short(file), Pattern: "*",
				Note: "it holds the value of " + name + ", which cannot be masked here until the user runs `planke install`",
			}, true
		}
	}
	return eval.Reason{}, false
}
