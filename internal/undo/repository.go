package undo

// This file keeps a plan from breaking a git repository or losing a commit,
// whatever has happened to the repository since the calls.

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/subject"
)

// forces reports whether a path is restored although somebody has changed it.
func (p *Plan) forces(path string) bool {
	_, name := splitGit(path)
	return p.choice.Force && !holdsCommits(name)
}

// A repository is the steps of a plan in one git folder, by their names in it.
type repository struct {
	*Plan
	dir   string
	files map[string]*step
}

func (p *Plan) repositories() map[string]repository {
	all := map[string]repository{}
	for path, s := range p.byPath {
		if dir, name := splitGit(path); dir != "" {
			if all[dir].files == nil {
				all[dir] = repository{p, dir, map[string]*step{}}
			}
			all[dir].files[name] = s
		}
	}
	return all
}

func (p *Plan) checkGit(now view) {
	var going []string
	repositories := p.repositories()
	for dir, r := range repositories {
		if head := r.files["HEAD"]; head != nil && head.to.Kind == Absent && head.from.Kind != Absent {
			going = append(going, dir)
		}
	}
	for dir, r := range repositories {
		if !slices.ContainsFunc(going, func(gone string) bool { return subject.Within(dir, gone) }) {
			r.keepObjects(now)
			r.checkRefs()
			r.checkCheckout()
			r.unpack()
		}
	}
	for _, dir := range going {
		p.removeWholeOrNot(dir)
	}
}

// removeWholeOrNot lets a git folder go only if nothing in it has changed since.
func (p *Plan) removeWholeOrNot(dir string) {
	used, leftovers := false, []string(nil)
	_ = filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		s := p.byPath[path]
		switch _, name := splitGit(path); {
		case err != nil:
			used = true
		case s != nil && s.taken() && s.to.Kind == Absent:
		case e.IsDir() || gitLabel(name) == "": // such as the objects that an earlier undo has left
			leftovers = append(leftovers, path)
		case s != nil || namesObjects(name):
			used = true
		}
		return nil
	})
	if !used {
		for _, path := range leftovers {
			if s := p.byPath[dir]; s != nil && s.to.Kind == Absent && path != dir {
				p.add(&step{path: path, from: stat(path)})
			}
		}
		return
	}
	for path, s := range p.byPath {
		pointsThere := filepath.Base(path) == ".git" && s.from.Kind == File && Resolve(git.Dir(filepath.Dir(path))) == dir
		if subject.Within(path, dir) || pointsThere {
			s.left = "it has been used since"
		}
	}
}

// keepObjects removes no object, since a later commit may need it. It also brings
// back those that any call has removed, since an older ref may need them.
func (r repository) keepObjects(now view) {
	for name, s := range r.files {
		if isObject(name) && (s.to.Kind == Absent || s.left != "") {
			s.left = silently
		}
	}
	needsObjects := false
	for name, s := range r.files {
		if s.taken() && namesObjects(name) {
			needsObjects = true
		}
	}
	for _, call := range r.history.calls {
		if !needsObjects || call.Time.Before(r.Calls[0].Time) {
			continue
		}
		for _, c := range call.changes {
			pruned := c.Before.Kind == File && c.After.Kind == Absent
			if dir, name := splitGit(c.Path); pruned && dir == r.dir && isObject(name) && now.look(c.Path).Kind == Absent {
				if s := r.byPath[c.Path]; s == nil || s.to.Kind == Absent {
					r.add(&step{path: c.Path, to: c.Before})
				}
			}
		}
	}
}

// checkCheckout leaves HEAD and the index alone if somebody has committed or
// switched since, and keeps the branches that are checked out.
func (r repository) checkCheckout() {
	involved := map[string]bool{}
	for _, s := range r.files {
		for _, id := range s.calls {
			involved[id] = true
		}
	}
	var then [2]string
	known := false
	for _, call := range r.Calls {
		if head, ok := call.heads[r.dir]; ok && involved[call.id] {
			then, known = head, true
		}
	}
	ref, commit := git.Head(r.dir)
	interrupted := r.halted[r.dir+"/HEAD"] || r.halted[r.dir+"/"+ref] || r.halted[r.dir+"/packed-refs"]
	inUse := map[string]bool{}
	if known && then != [2]string{ref, commit} && !interrupted {
		inUse[ref] = true
		for name, s := range r.files {
			restorable := name == "index" && (r.choice.Force || s.from.Kind == Absent)
			if isCheckout(name) && !restorable {
				s.leave("something else has been committed or checked out since")
			}
		}
	}
	for _, name := range names(r.dir + "/worktrees") {
		dir := r.dir + "/worktrees/" + name
		if head := r.byPath[dir+"/HEAD"]; head == nil || !head.taken() {
			ref, _ := git.Head(dir)
			inUse[ref] = true
		}
	}
	for ref := range inUse {
		if s := r.files[ref]; s != nil && !s.to.exists() {
			s.leave("it is checked out")
			if log := r.files["logs/"+ref]; log != nil {
				log.leave(silently)
			}
		}
	}
}

// checkObjects leaves the files that would name an object which the repository no
// longer has, as after the user's own `git gc --prune=now`. It runs once the
// objects are back.
func (r repository) checkObjects() {
	named, all := map[string][]string{}, []string(nil)
	for name, s := range r.files {
		if !s.taken() || s.to.Kind != File || !namesObjects(name) {
			continue
		}
		present := map[string]bool{}
		for _, id := range git.NamedIDs([]byte(r.history.text(s.from))) {
			present[id] = true
		}
		ids := git.NamedIDs([]byte(r.history.text(s.to)))
		named[name] = slices.DeleteFunc(ids, func(id string) bool { return present[id] })
		all = append(all, named[name]...)
	}
	found, ok := git.Lookup(r.dir, all, r.history.getenv)
	if !ok { // a repository that comes back whole cannot be asked
		return
	}
	for name, ids := range named {
		if slices.ContainsFunc(ids, func(id string) bool { return found[id] == "" }) {
			r.files[name].leave("git has pruned what it held")
			if log := r.files["logs/"+name]; log != nil {
				log.leave(silently)
			}
		}
	}
}
