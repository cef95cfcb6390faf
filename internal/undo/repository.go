package undo

// This file keeps a plan from breaking a git repository or losing a commit,
// whatever has happened to the repository since the calls.

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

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

func (r repository) text(s State) string {
	content, _ := r.history.Content(s)
	return string(content)
}

// checkRefs judges a ref by the commit that it names. Git moves refs between files
// of their own and packed-refs as it likes, and a file of its own takes precedence.
func (r repository) checkRefs() {
	packedNow, packedAfter := r.history.packedRefs(r.dir), git.PackedRefs{}
	if packed := r.files["packed-refs"]; packed != nil {
		packedAfter = git.ParsePackedRefs(r.text(packed.after))
		if packed.left == ChangedSince {
			r.mergePacked(packed, packedAfter, packedNow)
		}
	}
	for name, s := range r.files {
		if !isRef(name) || s.from.Kind != Absent || s.to.Kind != File || r.halted[r.dir+"/packed-refs"] {
			continue
		}
		asLeft := packedNow.ID(name) == strings.TrimSpace(r.text(s.after))
		if s.after.Kind == Absent && r.files["packed-refs"] != nil {
			asLeft = packedNow.ID(name) == packedAfter.ID(name)
		}
		if s.left = ""; !asLeft {
			s.left = ChangedSince
		}
	}

	// A ref and its log go together, and so do the files of a reftable.
	const later = "it has later commits"
	tablesLeft := r.files["reftable/tables.list"] != nil && r.files["reftable/tables.list"].left != ""
	for name, s := range r.files {
		ref := r.files[strings.TrimPrefix(name, "logs/")]
		switch {
		case isLog(name) && ref != nil && ref.left != "":
			s.left = silently
		case isLog(name) && s.left != "" && name != "logs/refs/stash":
			s.left = silently
		case tablesLeft && strings.HasPrefix(name, "reftable/"):
			s.left = later
		}
	}
	for name, s := range r.files {
		if holdsCommits(name) && s.left == ChangedSince {
			s.left = later
			if was := r.text(s.to); isRef(name) && len(git.NamedIDs([]byte(was))) == 1 {
				s.left += fmt.Sprintf("; before, it was at %.12s", was)
			}
		}
	}
}

// mergePacked takes back the calls' changes to packed-refs ref by ref, where
// others have changed the file since.
func (r repository) mergePacked(s *step, after, now git.PackedRefs) {
	if r.history.holds(s.to) != nil || r.history.holds(s.after) != nil {
		return
	}
	before, merged := git.ParsePackedRefs(r.text(s.to)), maps.Clone(now)
	for ref, line := range before {
		if now.ID(ref) == after.ID(ref) {
			merged[ref] = line
		}
	}
	s.to = State{Kind: File, Mode: cmp.Or(s.from.Mode, s.to.Mode), owner: s.to.owner, group: s.to.group}
	k := keeper{Store: r.history.Store}
	defer k.close()
	if k.keepContent(&s.to, []byte(merged.String())) == nil {
		s.left, s.needless = "", maps.Equal(merged, now)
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
		if s := r.files[ref]; s != nil && s.to.Kind == Absent && r.history.packedRefs(r.dir).ID(ref) == "" {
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
		for _, id := range git.NamedIDs([]byte(r.text(s.from))) {
			present[id] = true
		}
		named[name] = slices.DeleteFunc(git.NamedIDs([]byte(r.text(s.to))), func(id string) bool { return present[id] })
		all = append(all, named[name]...)
	}
	if len(all) == 0 {
		return
	}
	missing, _ := git.Missing(r.dir, all, r.history.getenv) // a repository that comes back whole cannot be asked
	for name, ids := range named {
		if slices.ContainsFunc(ids, func(id string) bool { return missing[id] }) {
			r.files[name].leave("git has pruned what it held")
			if log := r.files["logs/"+name]; log != nil {
				log.leave(silently)
			}
		}
	}
}
