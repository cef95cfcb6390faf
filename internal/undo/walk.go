package undo

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A node is a file or folder as a walk found it.
type node struct {
	name string // of a root, its path
	State
	children []*node // by name

	// skipped marks a folder that is not kept, and the folders in it. Of their
	// files, only those that are always kept have nodes.
	skipped bool

	// locked marks a folder whose entries could not be read.
	locked bool

	// settled says that any later change will show in the node's times.
	settled bool
}

// child returns the node of that name in a list, or nil.
func child(nodes []*node, name string) *node {
	i, ok := slices.BinarySearchFunc(nodes, name, func(n *node, name string) int { return cmp.Compare(n.name, name) })
	if !ok {
		return nil
	}
	return nodes[i]
}

// maxNodes bounds a walk, so that an agent that was started in the home folder
// does not have all of it copied.
const maxNodes = 400_000

var errTooMany = fmt.Errorf("there are more than %d files and folders to look through", maxNodes)

// A walk looks at all that a scope covers. What has not changed since an earlier
// walk costs one lstat, and keeps its old node.
type walk struct {
	*scope
	now     time.Time
	inherit bool // folders stay skipped or kept as they were, whatever git says now
	count   atomic.Int64
	workers chan struct{}
}

func (sc *scope) walk(roots []string, old []*node, inherit bool) ([]*node, error) {
	w := &walk{scope: sc, now: time.Now(), inherit: inherit, workers: make(chan struct{}, runtime.GOMAXPROCS(0))}
	var nodes []*node
	for _, root := range slices.Compact(slices.Sorted(slices.Values(roots))) {
		n := &node{name: root}
		if (view{}).isFolder(filepath.Dir(root)) {
			n = cmp.Or(w.visit(root, root, child(old, root), false), n)
		}
		nodes = append(nodes, n)
	}
	if w.count.Load() > maxNodes {
		return nil, errTooMany
	}
	return nodes, nil
}

// visit returns the node for a path, or nil if it has none.
func (w *walk) visit(path, name string, old *node, inSkipped bool) *node {
	if w.count.Add(1) > maxNodes || w.leavesOut(path) {
		return nil
	}
	s := stat(path)
	untouched := old != nil && old.settled && old.untouched(s)
	switch {
	case untouched && s.Kind != Folder:
		return old
	case s.Kind == Absent:
		return nil
	}
	n := &node{name: name, State: s, settled: s.settled(w.now)}
	if s.Kind != Folder {
		return n
	}

	wasFolder := old != nil && old.Kind == Folder
	if w.inherit && wasFolder {
		n.skipped = old.skipped
	} else {
		isRoot := path == name
		n.skipped = !isRoot && (inSkipped || w.skips(path))
	}
	var former []*node
	if wasFolder && old.skipped == n.skipped {
		former = old.children
	} else {
		untouched = false
	}
	if untouched {
		n.children = slices.Clone(former)
	} else {
		n.list(path)
	}
	w.visitChildren(path, n, former)
	if untouched && slices.Equal(n.children, former) {
		return old
	}
	return n
}

// list gives a folder a child with only a name for each entry that matters.
func (n *node) list(dir string) {
	entries, err := os.ReadDir(dir)
	if n.locked = err != nil || unix.Access(dir, unix.X_OK) != nil; n.locked {
		n.settled = false
	}
	for _, e := range entries {
		if !n.skipped || e.IsDir() || alwaysKept(e.Name()) {
			n.children = append(n.children, &node{name: e.Name(), State: State{Kind: kindOf(e)}})
		}
	}
}

func kindOf(e fs.DirEntry) Kind {
	if e.IsDir() {
		return Folder
	}
	return File
}

// visitChildren replaces the children of a node by what is there now. Folders go
// to other processors while any is free.
func (w *walk) visitChildren(dir string, n *node, former []*node) {
	var running sync.WaitGroup
	for _, i := range w.suspects(dir, n.children) {
		entry := n.children[i]
		visit := func() { n.children[i] = w.visit(dir+"/"+entry.name, entry.name, child(former, entry.name), n.skipped) }
		if entry.Kind != Folder {
			visit()
			continue
		}
		select {
		case w.workers <- struct{}{}:
			running.Go(func() { visit(); <-w.workers })
		default:
			visit()
		}
	}
	running.Wait()
	n.children = slices.DeleteFunc(n.children, func(c *node) bool { return c == nil })
}

// suspects returns the positions of a folder's nodes, but for the files that are
// as their nodes have them. That is nearly all of a walk's work, and it takes half
// as long from the open folder as by whole paths.
func (w *walk) suspects(dir string, nodes []*node) (positions []int) {
	folder := -1
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.settled && n.Kind == File }) {
		folder, _ = unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		defer unix.Close(folder)
	}
	var st unix.Stat_t
	for i, n := range nodes {
		known := n.settled && n.Kind == File && unix.Fstatat(folder, n.name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil
		if !known || !n.untouched(stateOf(&st)) {
			positions = append(positions, i)
		}
	}
	w.count.Add(int64(len(nodes) - len(positions)))
	return positions
}

// each calls do for every node of a list and below, with the path of its folder
// and a slash, which is "" for a root.
func each(nodes []*node, dir string, do func(dir string, n *node)) {
	for _, n := range nodes {
		if do(dir, n); len(n.children) > 0 {
			each(n.children, dir+n.name+"/", do)
		}
	}
}

// differences calls do for each path whose node is another in two lists, with an
// empty node for the side that has none. A folder comes before what it holds.
func differences(old, now []*node, dir string, do func(path string, old, now *node)) {
	visit := func(name string, a, b *node) {
		// What a locked folder held all along is not new.
		if do(dir+name, a, b); !a.locked {
			differences(a.children, b.children, dir+name+"/", do)
		}
	}
	for _, a := range old {
		if b := child(now, a.name); a != b {
			visit(a.name, a, cmp.Or(b, &node{}))
		}
	}
	for _, b := range now {
		if child(old, b.name) == nil {
			visit(b.name, &node{}, b)
		}
	}
}

// filesByID returns the names of the project's files, for those with hard links.
func (r *Recorder) filesByID() map[fileID][]string {
	files := map[fileID][]string{}
	nodes, _ := r.scope.walk(r.scope.roots[:1], nil, false)
	each(nodes, "", func(dir string, n *node) {
		if n.Kind == File {
			files[n.id()] = append(files[n.id()], dir+n.name)
		}
	})
	return files
}
