package shell

// A script is judged before it runs, so the files that it makes are not on the
// disk. They are kept here, for the globs and the copies that come later in it.

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/subject"
)

type madeFiles struct {
	edits     []edit
	calls     []int    // where the script calls mktemp
	temporary []string // the paths that mktemp has made in the temp folder

	// Few scripts need the index, so it takes in the edits only when it is asked.
	indexed int
	names   map[string]map[string]bool // in each folder
	copies  map[string][]edit          // that arrive at each path
}

// An edit is a change to a path. With from, that folder's tree arrives there.
type edit struct {
	path, from string
	tree       *program.Tree
	makes      bool
}

func (m *madeFiles) note(e Effect) {
	m.edits = append(m.edits, edit{e.Text, e.From, e.Tree, !e.NoFollow && (e.Tree == nil || e.From != "")})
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
		if i := slices.IndexFunc(m.copies[abs], func(have edit) bool { return path.Clean(have.from) == path.Clean(e.from) }); i >= 0 {
			m.copies[abs][i].tree = &program.Tree{Pick: all} // so that copying to and fro adds nothing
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

// origins returns the folders on the disk that the script has copied or moved
// to a clean path, alone or within another.
func (a *analyzer) origins(abs string) (origins []edit) {
	a.index()
	for dir := abs; len(a.made.copies) > 0 && len(dir) > 1 && len(dir) <= subject.MaxPath; dir = path.Dir(dir) {
		a.spend(len(dir))
		for _, e := range a.made.copies[dir] {
			a.spend(64 * commandSteps)
			name := strings.TrimPrefix(abs[len(dir):], "/")
			if info, err := os.Stat(e.from + "/" + name); err == nil && info.IsDir() && picks(e.tree, name, true) {
				origins = append(origins, edit{from: path.Join(e.from, name), tree: below(e.tree, name)})
			}
		}
	}
	return origins
}

// coming returns the names that the script has put into a folder.
func (a *analyzer) coming(dir string) (names []string) {
	if len(a.made.edits) == 0 {
		return nil
	}
	dir = path.Clean(dir)
	for _, origin := range a.origins(dir) {
		entries, _ := os.ReadDir(origin.from)
		for _, entry := range entries {
			if picks(origin.tree, entry.Name(), entry.IsDir()) {
				names = append(names, entry.Name())
			}
		}
	}
	names = slices.AppendSeq(names, maps.Keys(a.made.names[dir]))
	a.spend(8 * len(names))
	slices.Sort(names)
	return slices.Compact(names)
}

// brings returns the edits that come with a copy of the folder source, for what
// the script has put there, from name down. Their Text follows the copy's path.
func (a *analyzer) brings(source, name string, tree *program.Tree) (edits []Effect) {
	if len(a.made.edits) == 0 || !path.IsAbs(source) {
		return nil
	}
	abs, rest := path.Join(source, name), strings.TrimSuffix("/"+name, "/")
	origins := a.origins(abs)
	if name != "" && len(a.made.copies[abs]) == 0 { // they come with a folder above
		origins = nil
	}
	for _, origin := range origins {
		edits = append(edits, Effect{Kind: Edit, Text: rest, From: origin.from, Tree: both(origin.tree, below(tree, name))})
	}
	children := slices.Sorted(maps.Keys(a.made.names[abs]))
	if a.spend(64 * len(children)); len(children) == 0 && len(edits) == 0 && name != "" {
		return []Effect{{Kind: Edit, Text: rest}}
	}
	for _, child := range children {
		at := path.Join(abs, child)
		if child = path.Join(name, child); tree.Pick(child, len(a.made.names[at]) > 0 || a.folders[at] || len(a.origins(at)) > 0, never).Picked {
			edits = append(edits, a.brings(source, child, tree)...)
		}
	}
	return edits
}
