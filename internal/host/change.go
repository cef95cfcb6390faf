package host

import (
	"bytes"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/state"
)

// A Change is an edit of one file. Its New is nil if the file is to go.
type Change struct {
	atomicfile.Change
	top string // folders below it go with their last file

	store *state.Store
	kept  state.Install // for a later uninstall
}

// Empty reports whether the file is already as it should be.
func (c Change) Empty() bool { return bytes.Equal(c.Old, c.New) }

// Apply makes the change. A symbolic link is emptied rather than removed, since
// what it points to is kept somewhere on purpose.
func (c Change) Apply() (err error) {
	if c.Empty() {
		return nil
	}
	if _, noLink := os.Readlink(c.Path); c.New == nil && noLink == nil && filepath.Ext(c.Path) == ".json" {
		c.New = []byte("{}\n")
	}
	if c.New == nil {
		err = c.remove()
	} else {
		err = c.Change.Apply()
	}
	if err == nil {
		_ = c.store.SetInstall(c.Path, c.kept) // without it, uninstall takes out what is left empty
	}
	return err
}

func (c Change) remove() error {
	err := os.Remove(c.Path)
	for dir := filepath.Dir(c.Path); dir != c.top && syscall.Rmdir(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}

// restoration returns the splices that give back what uninstalling would take out
// beyond planke's own, such as a list that was empty before. Each part has its own,
// so that none holds what lies between two parts.
func (f File) restoration(old []byte, e Entry) (all []state.Splice, err error) {
	e.Sandbox = true // which a later install may add
	before := old
	for n := range f.Parts {
		with, err := File{f.Path, f.Parts[:n+1]}.with(old, e)
		if err != nil {
			return nil, err
		}
		bare, err := f.without(with)
		if err != nil {
			return nil, err
		}
		all, before = append(splices(bare, before), all...), bare
	}
	return all, nil
}

// emptyFolder returns the folder below top in which path is to be made, if that
// is empty, and else "".
func emptyFolder(path, top string) string {
	for dir := filepath.Dir(path); len(dir) > len(top); dir = filepath.Dir(dir) {
		if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
			return dir
		}
	}
	return ""
}

// splices returns what turns one content into another, and holds no byte that
// they share at either end: settings may hold keys.
func splices(from, to []byte) []state.Splice {
	if bytes.Equal(from, to) && (from == nil) == (to == nil) {
		return nil
	}
	start, end := 0, 0
	for start < min(len(from), len(to)) && from[start] == to[start] {
		start++
	}
	for start+end < min(len(from), len(to)) && from[len(from)-1-end] == to[len(to)-1-end] {
		end++
	}
	return []state.Splice{{Sum: sum(from), From: start, To: len(from) - end, Text: to[start : len(to)-end]}}
}

// spliced applies each splice that was made for the content as it then is.
func spliced(content []byte, splices []state.Splice) []byte {
	for _, s := range splices {
		if s.Sum == sum(content) && 0 <= s.From && s.From <= s.To && s.To <= len(content) {
			content = append([]byte{}, slices.Concat(content[:s.From], s.Text, content[s.To:])...) // empty, but a file
		}
	}
	return content
}

func sum(content []byte) uint64 {
	h := fnv.New64a()
	h.Write(content)
	return h.Sum64()
}

func ownedByRoot(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Uid == 0
}
