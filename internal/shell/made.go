package shell

// A script is judged before it runs, so the files that it makes are not on the
// disk. They are kept here, for the globs and the copies that come later in it.

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/subject"
)

type madeFiles struct {
	edits     []edit
	folders   map[string]bool
	links     []symlink
	calls     []int    // where the script calls mktemp
	temporary []string // the paths that mktemp has made in the temp folder

	// These index the edits. Few scripts need that, so they are filled on first use.
	indexed int
	names   map[string]map[string]bool // in each folder
	copies  map[string][]edit          // that arrive at each path
}

// An edit is a change to a path. With from, that folder's tree arrives there.
type edit struct {
	path, from string
	tree       *program.Tree
	makes      bool // the path may be new
}

type symlink struct{ path, target string }

func (m *madeFiles) note(e Effect) {
	inPlace := e.Tree != nil && e.From == ""
	m.edits = append(m.edits, edit{e.Text, e.From, e.Tree, !e.NoFollow && !inPlace})
}

// folder notes that the script makes a folder and those above it.
func (m *madeFiles) folder(abs string) {
	if m.folders == nil {
		m.folders = map[string]bool{}
	}
	for abs = path.Clean(abs); len(abs) > 1 && len(abs) < subject.MaxPath; abs = path.Dir(abs) {
		m.folders[abs] = true
	}
}

// edited reports whether the script so far changes a path that passes a test.
func (a *analyzer) edited(test func(path string) bool) bool {
	a.spend(len(a.made.edits))
	return slices.ContainsFunc(a.made.edits, func(e edit) bool { return test(e.path) })
}

func (a *analyzer) index() {
	m := &a.made
	for _, e := range m.edits[m.indexed:] {
		if !e.makes || !path.IsAbs(e.path) || len(e.path) > subject.MaxPath {
			continue
		}
		if m.names == nil {
			m.names, m.copies = map[string]map[string]bool{}, map[string][]edit{}
		}
		abs := path.Clean(e.path)
		a.spend(8 * len(m.copies[abs]))
		sameSource := func(have edit) bool { return path.Clean(have.from) == path.Clean(e.from) }
		if i := slices.IndexFunc(m.copies[abs], sameSource); i >= 0 {
			m.copies[abs][i].tree = &program.Tree{Pick: pickAll} // one entry for both copies bounds the list
		} else if e.from != "" {
			m.copies[abs] = append(m.copies[abs], e)
		}
		for ; abs != "/" && !m.names[path.Dir(abs)][path.Base(abs)]; abs = path.Dir(abs) {
			if m.names[path.Dir(abs)] == nil {
				m.names[path.Dir(abs)] = map[string]bool{}
			}
			m.names[path.Dir(abs)][path.Base(abs)] = true
		}
	}
	m.indexed = len(m.edits)
}

// copiedTo returns the folders on the disk that the script has copied or moved
// to a clean path, alone or within another.
func (a *analyzer) copiedTo(abs string) (sources []edit) {
	a.index()
	for dir := abs; len(a.made.copies) > 0 && len(dir) > 1 && len(dir) <= subject.MaxPath; dir = path.Dir(dir) {
		a.spend(len(dir))
		for _, e := range a.made.copies[dir] {
			a.spendSteps(commandSteps)
			name := strings.TrimPrefix(abs[len(dir):], "/")
			if info, err := a.Disk.Stat(e.from + "/" + name); err == nil && info.IsDir() && picks(e.tree, name, true) {
				sources = append(sources, edit{from: path.Join(e.from, name), tree: below(e.tree, name)})
			}
		}
	}
	return sources
}

// madeIn returns the names that the script has put into a folder.
func (a *analyzer) madeIn(dir string) (names []string) {
	if len(a.made.edits) == 0 {
		return nil
	}
	dir = path.Clean(dir)
	for _, copied := range a.copiedTo(dir) {
		entries, _ := a.Disk.ReadDir(copied.from)
		for _, entry := range entries {
			if picks(copied.tree, entry.Name(), entry.IsDir()) {
				names = append(names, entry.Name())
			}
		}
	}
	names = slices.AppendSeq(names, maps.Keys(a.made.names[dir]))
	a.spend(8 * len(names))
	slices.Sort(names)
	return slices.Compact(names)
}

// madeBelow returns an edit for each thing that the script has put into the folder
// source, from name down, and that a copy of the tree takes along. Their Text is
// to be put after the copy's path.
func (a *analyzer) madeBelow(source, name string, tree *program.Tree) (edits []Effect) {
	if len(a.made.edits) == 0 || !path.IsAbs(source) {
		return nil
	}
	abs, rest := path.Join(source, name), strings.TrimSuffix("/"+name, "/")
	sources := a.copiedTo(abs)
	if name != "" && len(a.made.copies[abs]) == 0 { // the copy of a folder above covers them
		sources = nil
	}
	for _, copied := range sources {
		edits = append(edits, Effect{Kind: Edit, Text: rest, From: copied.from, Tree: both(copied.tree, below(tree, name))})
	}
	children := slices.Sorted(maps.Keys(a.made.names[abs]))
	if a.spendSteps(len(children)); len(children) == 0 && len(edits) == 0 && name != "" {
		return []Effect{{Kind: Edit, Text: rest}}
	}
	for _, child := range children {
		at := path.Join(abs, child)
		isDir := len(a.made.names[at]) > 0 || a.made.folders[at] || len(a.copiedTo(at)) > 0
		if child = path.Join(name, child); tree.Pick(child, isDir, notIgnored).Picked {
			edits = append(edits, a.madeBelow(source, child, tree)...)
		}
	}
	return edits
}
