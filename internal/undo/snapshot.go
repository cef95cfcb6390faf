package undo

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// Walk keeps all that the call could change, for a call whose changes nobody
// will report. [Recorder.End] then finds them by looking again. Named are the
// paths that the call is known to change: a strict recorder fails if it cannot
// keep one of those, or cannot walk.
func (r *Recorder) Walk(named ...string) error {
	defer r.enter()()
	if r.walked != nil || r.ended {
		return nil
	}
	r.settle(&r.current.Session)
	roots := slices.Clone(r.scope.roots[:r.scope.own])
	gitconfig := Resolve(place.Home(r.getenv) + "/.gitconfig") // which `git config --global` changes without naming it
	if stat(gitconfig).Kind == File && !r.scope.within(gitconfig) {
		roots = append(roots, gitconfig)
	}
	for _, path := range r.scope.roots[r.scope.own:] {
		if slices.Contains(named, path) || isSmall(path) {
			roots = append(roots, plan.FirstMissing(path))
		}
	}
	// Of a large folder that the call is given, what it names is still walked.
	for _, path := range slices.Sorted(slices.Values(named)) {
		if r.scope.within(path) && !plan.WithinAny(path, roots) {
			roots = append(roots, plan.FirstMissing(path))
		}
	}
	r.add(r.current, record{kind: kindUnsure})
	err := r.current.flush()
	if err == nil {
		err = r.snapshot(roots, named, "pending/"+r.current.id)
	}
	if r.unwalked = err != nil; !errors.Is(err, errRefused) {
		err = r.refuse(r.Project, err)
	}
	return err
}

// isSmall reports whether a path is a file or a folder with few of them. A program
// that is given the home folder is most likely going to read it.
func isSmall(path string) bool {
	const maxFiles, maxBytes = 2000, 64 << 20
	var files, bytes int64
	return filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error {
		if files, bytes = files+1, bytes+stat(path).Size; files > maxFiles || bytes > maxBytes {
			return errTooMany
		}
		return nil
	}) == nil
}

// snapshot walks over the roots, keeps each file that is not kept yet, and saves
// the walk under a name in the store.
func (r *Recorder) snapshot(roots, named []string, name string) error {
	if err := r.hold(); err != nil {
		return err
	}
	old, file := r.readSnapshot("snapshot")
	nodes, err := r.scope.walk(roots, old, false)
	if err != nil {
		return err
	}
	changed, err := r.keepNodes(nodes, named)
	if err != nil {
		return err
	}
	// Another agent may have replaced the snapshot since it was read.
	unchanged := !changed && slices.Equal(old, nodes)
	if !unchanged || os.Link(r.path("snapshot"), r.path(name)) != nil || stat(r.path(name)).id() != file {
		data := appendHeader(make([]byte, 0, stat(r.path("snapshot")).Size+4096))
		each(nodes, "", func(_ string, n *node) { data = appendRecord(data, n.record()) })
		// A snapshot takes the place of the last one, so it adds nothing to the size.
		if err := r.write(name, 0, func(tmp string) error { return os.WriteFile(tmp, data, 0o600) }); err != nil {
			return err
		}
		_ = r.write("snapshot", 0, func(tmp string) error { return os.Link(r.path(name), tmp) }) // only a cache
	}
	r.walked, r.pending = nodes, name
	return nil
}

// keepNodes keeps the files of a walk, and reports whether it had anything to do.
// Copies may take half of the store, and named files the other half. The largest
// files beyond that get a hard link, which saves them from being removed or
// replaced but not from being written to.
func (r *Recorder) keepNodes(nodes []*node, named []string) (changed bool, _ error) {
	type file struct {
		*node
		path  string
		named bool
	}
	var files []file
	room := r.maxSize() / 2
	each(nodes, "", func(dir string, n *node) {
		if n.Kind != File || n.Size == 0 {
			return
		}
		if n.copy != "" && !n.linked() {
			room -= n.Size
			return
		}
		path := dir + n.name
		isNamed := plan.WithinAny(path, named)
		if n.copy == "" || isNamed {
			files = append(files, file{n, path, isNamed})
		}
	})
	slices.SortFunc(files, func(a, b file) int { return cmp.Compare(a.Size, b.Size) })
	for _, f := range files {
		f.live = f.path
		f.database = isDatabase(f.State)
		err := errTooLarge
		if fitsIfNamed := f.named && f.Size <= room+r.maxSize()/2; fitsIfNamed || f.Size <= room {
			if err = r.keepCopy(&f.State); err == nil {
				room -= f.Size
			}
		}
		if err != nil && f.named {
			if err := r.refuse(f.path, err); err != nil {
				return false, err
			}
		}
		if err != nil && f.copy == "" && r.keepLink(&f.State) == nil {
			linked := stat(f.path)
			f.changed, f.links = linked.changed, linked.links
		}
		f.live = ""
		changed = changed || f.copy != ""
	}
	return changed, nil
}

// The number of a node's record holds these marks below its count of children.
const (
	markSkipped = 1 << iota
	markSettled
	markLocked
	markBits = iota
)

func (n *node) record() record {
	r := record{kind: kindNode, number: int64(len(n.children)) << markBits, path: n.name, state: n.State}
	if n.skipped {
		r.number |= markSkipped
	}
	if n.locked {
		r.number |= markLocked
	}
	if n.settled {
		r.number |= markSettled
	}
	return r
}

// readSnapshot returns the roots of a saved walk, or none if it is not whole, and
// the file that had the name just before.
func (s *Store) readSnapshot(name string) ([]*node, fileID) {
	file := stat(s.path(name))
	data, _ := os.ReadFile(s.path(name))
	return parseSnapshot(data), file.id()
}

func parseSnapshot(data []byte) []*node {
	all, err := records(data)
	if err != nil {
		return nil
	}
	type parent struct {
		*node
		missing int64 // children
	}
	stack, length := []parent{{node: &node{}, missing: -1}}, 0
	var spare []node // one allocation for many
	for r, end := range all {
		if len(spare) == 0 {
			spare = make([]node, 256)
		}
		n := &spare[0]
		n.name, n.State, spare = r.path, r.state, spare[1:]
		n.skipped, n.settled, n.locked = r.number&markSkipped != 0, r.number&markSettled != 0, r.number&markLocked != 0
		top := &stack[len(stack)-1]
		valid := isName
		if len(stack) == 1 {
			valid = isPath
		}
		if !valid(n.name) {
			return nil
		}
		top.children, top.missing, length = append(top.children, n), top.missing-1, end
		stack = append(stack, parent{n, r.number >> markBits})
		for stack[len(stack)-1].missing == 0 {
			stack = stack[:len(stack)-1]
		}
	}
	if len(stack) > 1 || length != len(data) {
		return nil
	}
	return stack[0].children
}

func isName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
}
