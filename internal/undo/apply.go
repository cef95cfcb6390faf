package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/subject"
)

var errMoved = errors.New(ChangedSince)

// An applier takes the steps of a plan, and records them.
type applier struct {
	*Plan
	r         *Recorder
	restored  map[version]string // files that had several names, by the first that is back
	rewritten map[fileID]bool
	unlocked  map[string]State    // folders as they were, or absent if they were writable
	revealed  []string            // folders that could not be looked into before their mode came back
	survivors map[fileID][]string // the project's files; nil until needed
	ready     view                // folders that are known to be real ones
}

// Apply takes the plan's steps. One that fails is left, and [Plan.Items] says why.
// Each file is kept before it changes, so Apply can be reversed, and can be
// interrupted at any moment: the same undo again finishes the work. Progress, if
// not nil, is told how many of the steps are done.
func (p *Plan) Apply(ctx context.Context, progress func(done, all int)) error {
	s := p.history.Store
	lock, err := s.lock("restoring", syscall.LOCK_EX, 0)
	if err != nil {
		return fmt.Errorf("nothing changed: %w", err)
	}
	defer lock.Close()
	r := s.Record(Call{Session: p.choice.Session, Role: p.role})
	r.Strict = true
	defer r.Close()
	a := &applier{
		Plan: p, r: r, ready: view{},
		restored: map[version]string{}, rewritten: map[fileID]bool{}, unlocked: map[string]State{},
	}
	if err := a.run(ctx, progress); err != nil {
		return err
	}
	if notice := r.End(false); notice != "" {
		return errors.New(notice)
	}
	return nil
}

func (a *applier) run(ctx context.Context, progress func(done, all int)) error {
	defer a.r.enter()()
	j := a.r.current
	if len(a.choice.Paths) == 0 {
		for _, c := range a.Calls {
			a.r.add(j, record{kind: kindTarget, words: []string{c.id}})
		}
	}
	if err := errors.Join(a.r.hold(), j.flush()); err != nil {
		return fmt.Errorf("nothing changed, since the undo store cannot be written to: %w", cause(err))
	}
	for path := range a.leftovers {
		os.Remove(path)
	}
	defer a.relock()
	phases := a.phases()
	done, all := 0, len(slices.Concat(phases[:]...))
	for phase, steps := range phases {
		switch phase {
		case files:
			for _, r := range a.repositories() {
				r.checkObjects()
			}
		case modes:
			a.relock()
		}
		for _, s := range steps {
			if ctx.Err() != nil {
				return errors.New("interrupted; the same command again finishes the work")
			}
			if s.taken() {
				if err := a.take(phase, s); err != nil {
					s.leave(cause(err).Error())
				}
			}
			if done++; progress != nil {
				progress(done, all)
			}
		}
	}
	for _, s := range a.steps {
		if s.left == "" || s.left == silently {
			a.r.add(j, record{kind: kindReversed, path: s.path, words: s.calls})
		}
	}
	return nil
}

// The phases of a plan. Things come back before others go, so that nothing is
// missing from both its old and its new place if the work is interrupted.
const (
	clearing = iota // what stands where something of another kind belongs
	folders
	objects // git's, which have to be there before anything names them
	files
	removals
	modes // of folders, which may forbid the steps inside them
	phaseCount
)

func (a *applier) phases() (phases [phaseCount][]*step) {
	var obstacles []string
	for _, s := range a.steps {
		if !s.taken() || s != s.family[0] {
			continue
		}
		add := func(phase int) { phases[phase] = append(phases[phase], s) }
		_, name := splitGit(s.path)
		swapped := s.from.Kind != Absent && s.to.Kind != Absent && (s.from.Kind == Folder) != (s.to.Kind == Folder)
		if swapped {
			obstacles = append(obstacles, s.path)
			add(clearing)
		}
		switch {
		case s.to.Kind == Folder:
			add(folders)
			add(modes)
		case s.to.Kind != Absent && isObject(name):
			add(objects)
		case s.to.Kind != Absent:
			add(files)
		case s.inTheWay || slices.ContainsFunc(obstacles, func(dir string) bool { return subject.Within(s.path, dir) }):
			add(clearing)
		default:
			add(removals)
		}
	}
	// Refs come back into files of their own before packed-refs forgets them.
	slices.SortStableFunc(phases[files], func(a, b *step) int { return cmp.Compare(lateness(a.path), lateness(b.path)) })
	for _, phase := range [...]int{clearing, removals, modes} {
		slices.Reverse(phases[phase])
	}
	return phases
}

func lateness(path string) int {
	if _, name := splitGit(path); name == "packed-refs" || name == "HEAD" {
		return 1
	}
	return 0
}

func (a *applier) take(phase int, s *step) error {
	if phase == modes {
		return setOwnerAndMode(s.path, s.to)
	}
	if s.to.Kind != Absent && phase != clearing {
		if err := a.makeFolder(filepath.Dir(s.path)); err != nil {
			return err
		}
	}
	a.unlock(filepath.Dir(s.path))
	if s.source != "" {
		if err := a.r.noteMove(s.source, s.path); err != nil {
			return err
		}
		return os.Rename(s.source, s.path)
	}
	for _, member := range s.family {
		if err := a.keep(member); err != nil {
			return err
		}
	}
	switch {
	case phase == clearing:
		clear(a.ready)
		err := remove(s.path)
		s.cleared = err == nil
		return err
	case s.to.Kind != Folder:
		return a.replace(s.family)
	case s.from.Kind == Folder:
		if s.from.Mode&0o100 == 0 {
			a.revealed = append(a.revealed, s.path)
		}
		clear(a.ready)
		return unix.Chmod(s.path, uint32(s.to.Mode|0o700))
	}
	if err := os.Mkdir(s.path, 0o700); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

// makeFolder sees to it that a path is a folder, and no link to one.
func (a *applier) makeFolder(dir string) error {
	if a.ready.isFolder(dir) {
		return nil
	}
	if err := a.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if stat(dir).Kind != Folder {
		a.unlock(filepath.Dir(dir))
		if err := errors.Join(a.r.touch(dir, removed, stat), os.Mkdir(dir, 0o777)); err != nil {
			return err
		}
	}
	a.ready[dir] = true
	return nil
}

// unlock lets the owner change a read-only folder, until the plan's end.
func (a *applier) unlock(dir string) {
	if _, known := a.unlocked[dir]; known {
		return
	}
	a.unlocked[dir] = State{}
	if s := a.ready.look(dir); s.Kind == Folder && s.Mode&0o700 != 0o700 && unix.Chmod(dir, uint32(s.Mode|0o700)) == nil {
		a.unlocked[dir] = s
	}
}

// relock gives the folders that were unlocked their modes back.
func (a *applier) relock() {
	for dir, s := range a.unlocked {
		if now := stat(dir); s.Kind == Folder && now.id() == s.id() && now.Mode == s.Mode|0o700 {
			_ = unix.Chmod(dir, uint32(s.Mode)) // it is no worse for being writable
		}
	}
	clear(a.unlocked)
}

// keep records a step's path as it is, unless that has changed since the plan was
// made: a person may have thought about the question for a while.
func (a *applier) keep(s *step) error {
	if s.cleared {
		return nil
	}
	now := a.ready.look(s.path)
	if plan.WithinAny(filepath.Dir(s.path), a.revealed) {
		s.from = now
	}
	sameFile := now.Kind != File || now.version() == s.from.version() || a.rewritten[now.id()]
	// A database's server may write at any time, and all of its files go together.
	asPlanned := now.Kind == s.from.Kind && sameFile
	if !asPlanned && len(s.family) == 1 && !a.history.same(s.path, now, s.to) {
		return errMoved
	}
	f := removed
	if s.onlyMode() {
		f = carried
	} else if s.inPlace() {
		f = written
	}
	if was := a.unlocked[s.path]; was.Kind == Folder {
		now = was
	}
	if err := a.r.touch(s.path, f, func(string) State { return now }); err != nil {
		return err
	}
	return a.r.current.flush()
}

// Servers returns the databases of the plan that a process has open, each with that
// process's id. It goes on using the file that undo replaces until it is restarted.
func (p *Plan) Servers() map[string]int {
	servers := map[string]int{}
	for path, pid := range openForWriting(p.history.Project) {
		if s := p.byPath[path]; s != nil && s.taken() && len(s.family) > 1 {
			servers[p.history.Short(s.family[0].path)] = pid
		}
	}
	return servers
}
