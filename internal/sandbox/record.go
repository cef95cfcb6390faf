package sandbox

// This file keeps what the command changes, for undo.

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/undo"
)

// A recording has no recorder for a command that is not recorded.
type recording struct {
	*undo.Recorder
	refused   sync.Once
	preparing sync.WaitGroup // goes on while the sandbox is set up, until the first program starts
}

// startRecord is called before the command starts. An error keeps it from running.
func (s *supervisor) startRecord() error {
	req, facts, supervised := s.policy.Request, s.policy.Decision.Facts, s.features.Supervised()
	if needed := supervised || undo.NeedsWalk(s.policy.Decision); !needed || req.Nested || req.Recorded {
		return nil
	}
	store := undo.Open(s.policy.Project.Root, s.policy.Getenv)
	store.MaxSize, store.MaxAge = s.policy.Rules.Settings.UndoLimits()
	_, given := undo.Paths(s.policy.Decision)
	if !supervised {
		given = append(given, s.allowedFolders()...)
	}
	r := store.Record(undo.Call{Host: req.Host, Session: req.Session, Tool: rule.Bash, Command: req.Command}, given...)
	r.Strict, s.record.Recorder = req.Safe, r
	if !supervised {
		return s.walk()
	}
	r.Include(s.holdsWork)
	if !facts.ChangesOnlyFiles { // or else it talks to no server
		s.record.preparing.Go(r.KeepDatabases)
	}
	return nil
}

// holdsWork reports whether a writable path outside the project is somebody's work,
// and not a temp folder or a tool's own, such as ~/.cache/tool in sandbox.writable.
func (s *supervisor) holdsWork(path string) bool {
	folder := s.judge.view.Find(path).Name
	toolsOwn := slices.Contains(s.plan.Listed, folder) && strings.Contains(folder, "/.")
	return !toolsOwn && !s.judge.inScratch(path)
}

// allowedFolders returns the outside paths that a rule lets every command change.
func (s *supervisor) allowedFolders() (folders []string) {
	p := s.policy.Plan(plan.Means{})
	others := slices.Concat(p.Scratch, p.Listed, p.Opened)
	for _, path := range p.Paths {
		if path.Access == plan.Write && p.Owned[path.Name] == nil && !slices.Contains(others, path.Name) {
			folders = append(folders, path.Name)
		}
	}
	return folders
}

// walk keeps the whole project, for changes that the supervisor will not see.
func (s *supervisor) walk() error {
	changed, _ := undo.Paths(s.policy.Decision)
	return s.refuseChange(s.record.Walk(changed...))
}

// refuseChange logs the refusal of a change that could not be undone, if err is
// one, and returns it as the model is to read it.
func (s *supervisor) refuseChange(err error) error {
	if err == nil {
		return nil
	}
	s.session.LogDuring(s.policy.Request, undo.Reason(rule.Deny, err.Error()), session.Denied)
	return fmt.Errorf("%w, so safe mode refuses the change. %s", err, giveUp)
}

// recordChanges is called before each system call whose changes the judge lets through.
func (s *supervisor) recordChanges(_ linux.Process, changes []linux.Change) linux.Verdict {
	if s.record.Recorder == nil {
		return linux.Verdict{}
	}
	if err := keep(s.record.Recorder, changes[0]); err != nil {
		s.record.refused.Do(func() { s.notes.say(s.refuseChange(err).Error()) })
		return linux.Refuse()
	}
	return linux.Verdict{}
}

// keep tells a recorder of a system call's first change, which says all of it.
func keep(r *undo.Recorder, c linux.Change) error {
	switch {
	case c.Op == linux.Move && c.Swap:
		return r.Swap(c.Path, c.To)
	case c.Op == linux.Move:
		return r.Rename(c.Path, c.To)
	case c.Op == linux.Create && c.Link != "":
		return r.Link(c.Link, c.Path)
	case c.Op == linux.Create:
		return r.Create(c.Path, c.Dir)
	case c.Op == linux.Remove:
		return r.Remove(c.Path, c.Dir)
	case c.Op == linux.Chmod:
		return r.Chmod(c.Path, c.Dir)
	}
	return r.Write(c.Path)
}

// recordExec is called before each program that the judge lets start. What a
// daemon does for it, as for `ddev exec`, only a walk can find.
func (s *supervisor) recordExec(_ linux.Process, argv []string) linux.Verdict {
	s.record.preparing.Wait()
	if s.record.Recorder == nil || !program.Running(argv).Has(program.ThroughDaemon) {
		return linux.Verdict{}
	}
	return linux.Verdict{Wait: func() linux.Verdict {
		if err := s.walk(); err != nil {
			s.notes.say(err.Error())
			return linux.Refuse()
		}
		return linux.Verdict{}
	}}
}

// endRecord is called when the command's first process has ended, before the notes close.
func (s *supervisor) endRecord(lingers bool) {
	if s.record.Recorder == nil {
		return
	}
	s.record.preparing.Wait()
	if notice := s.record.End(lingers && s.features.Supervised()); notice != "" {
		s.notes.say(notice)
		s.session.LogDuring(s.policy.Request, undo.Reason(rule.Allow, notice), session.Lost)
	}
}

// closeRecord is called when the command's last process has ended.
func (s *supervisor) closeRecord() {
	if s.record.Recorder != nil {
		s.record.Close()
	}
}
