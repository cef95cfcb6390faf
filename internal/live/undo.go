package live

// This file records the changes of calls that no supervisor sees: those of the
// hosts' edit tools, and of commands that do not run through planke.

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/patch"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/text"
	"github.com/leitplanke/planke/internal/undo"
)

// UndoStore returns the project's undo store, with the limits that it has set.
func (g *Guard) UndoStore(r *Rules) *undo.Store {
	store := undo.Open(r.Project, g.getenv)
	settings, _ := r.Config.Settings(r.trust.Rules) // a broken planke.json leaves the defaults
	store.MaxSize, store.MaxAge = settings.UndoLimits()
	return store
}

// FindUndoStore returns the store that holds the calls in a folder, even if they
// have removed it, or the .git that made it a part of the project.
func (g *Guard) FindUndoStore(dir string) *undo.Store {
	store := undo.Find(dir, g.getenv)
	if rules := g.Rules(dir); rules.Project == store.Project {
		return g.UndoStore(rules)
	}
	return store
}

// record keeps what a call that may run is about to change. In safe mode it denies
// a call whose change could not be undone.
func (c *liveCall) record() {
	command, isBash := c.req.command()
	changed, given := undo.Paths(c.decision)
	changes := len(changed) > 0
	if isBash {
		changes = !c.req.supervised() && undo.NeedsWalk(c.decision)
	}
	if !changes || c.outcome.Action() == rule.Deny {
		return
	}
	store := c.UndoStore(c.rules)
	call := undo.Call{Host: c.req.Host, Session: c.req.Session, Tool: c.req.Call.Tool, Command: command}
	if !isBash {
		call.Command = store.Short(changed[0])
	}
	r := store.Record(call, given...)
	r.Strict = c.turn.Mode == session.Safe
	var err error
	if isBash {
		err = r.Walk(changed...)
	} else {
		err = c.keepEdited(r, changed)
	}
	if err == nil {
		err = r.Suspend(undoKey(c.req), c.outcome == session.Asked)
	}
	switch r.Close(); {
	case err == nil:
	case r.Strict:
		c.decision, c.outcome = eval.Failed(fmt.Errorf("%w, so safe mode refuses the change", err)), session.Denied
	default:
		c.warn(err)
	}
}

// supervised reports whether the sandbox's supervisor records the call.
func (r *Request) supervised() bool { return r.Call.Tool == rule.Bash && r.Wrapped && !r.Nested }

// keepEdited keeps the files that an edit tool is about to change.
func (c *liveCall) keepEdited(r *undo.Recorder, paths []string) (err error) {
	// A patch that removes a symbolic link changes the link, and not its target.
	patchText, _ := c.req.Call.Input["patchText"].(string)
	for _, name := range patch.Files(patchText) {
		name = filepath.Clean(subject.Join(c.req.Call.Dir, name))
		paths = append(paths, filepath.Join(undo.Resolve(filepath.Dir(name)), filepath.Base(name)))
	}
	for _, path := range paths {
		for dir := filepath.Dir(path); isMissing(dir); dir = filepath.Dir(dir) {
			err = cmp.Or(err, r.Create(dir, true))
		}
		err = cmp.Or(err, r.Write(path))
	}
	if content, known := outcomeOf(c.req.Call, paths[0]); known && len(c.req.Also) == 0 {
		r.Expect(paths[0], []byte(content))
	}
	return err
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, os.ErrNotExist)
}

// maxForeseen is the size of the largest file in which an edit is worked out.
const maxForeseen = 2 << 20

// outcomeOf returns what a file will hold after a write or a plain edit.
func outcomeOf(call eval.Call, path string) (content string, known bool) {
	if call.Tool == rule.Write {
		content, known = call.Input["content"].(string)
		return content, known
	}
	from, _ := call.Input["oldString"].(string)
	to, known := call.Input["newString"].(string)
	if info, err := os.Stat(path); err != nil || !known || !info.Mode().IsRegular() || info.Size() > maxForeseen {
		return "", false
	}
	old, _ := os.ReadFile(path)
	// A text that occurs twice is either replaced everywhere or not at all.
	times := strings.Count(string(old), from)
	if from == "" || times == 0 || times*len(to) > maxForeseen {
		return "", false
	}
	return strings.ReplaceAll(string(old), from, to), true
}

// undoKey is the same for a call before it runs and after.
func undoKey(req Request) string {
	key := []string{req.Session, req.Thread, req.Call.Tool}
	for _, field := range [...]string{"command", "filePath", "patchText"} {
		value, _ := req.Call.Input[field].(string)
		key = append(key, value)
	}
	return strings.Join(key, "\x00")
}

// After ends the record of a call that has run. It returns a line for the model if
// the call destroyed something that git could not restore, and otherwise "".
func (g *Guard) After(req Request) (notice string) {
	if req.supervised() {
		return ""
	}
	store := g.FindUndoStore(req.Start)
	if notice = store.Finish(undoKey(req)); notice == "" {
		return ""
	}
	_ = g.logEntry(req, state.Entry{ // the call itself has warned of a log that cannot be written
		Project: store.Project, During: true, Action: rule.Allow, Outcome: session.Lost,
		Reasons: []eval.Reason{undo.Reason(rule.Allow, notice)},
	})
	return "planke: " + text.Escape(notice)
}
