package install

import (
	"bytes"
	"cmp"
	"errors"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// Install returns the change that puts planke into the host.
func (h *Host) Install(m *Machine, scope Scope) (Change, error) {
	c, err := h.change(m, scope)
	if err != nil {
		return c, err
	}
	if c.New, err = h.with(c.Path, c.Old, m.program(scope), scope, !m.NoSandbox); err != nil {
		return c, err
	}
	if program, _ := h.format.program(c.Path, c.Old); program != "" {
		return c, nil
	}
	// What Uninstall would take out beyond planke's own is noted: for the sandbox
	// and for the hook in turn, so that nothing between the two is.
	hooked, err1 := h.format.with(c.Path, c.Old, m.program(scope), scope)
	unhooked, err2 := h.without(c.Path, hooked)
	sandboxed, err3 := h.with(c.Path, c.Old, m.program(scope), scope, true)
	bare, err4 := h.without(c.Path, sandboxed)
	c.kept = state.Install{Folder: emptyFolder(c.Path, c.top), Splices: append(splices(bare, unhooked), splices(unhooked, c.Old)...)}
	return c, errors.Join(err1, err2, err3, err4)
}

// Uninstall returns the change that takes planke out of the host.
func (h *Host) Uninstall(m *Machine, scope Scope) (Change, error) {
	c, err := h.change(m, scope)
	if err == nil {
		c.New, err = h.without(c.Path, c.Old)
	}
	if err == nil && !c.Empty() {
		c.New, c.top, c.kept = spliced(c.New, c.kept.Splices), cmp.Or(c.kept.Folder, c.top), state.Install{}
	}
	return c, err
}

// change returns a change of the host's file that lacks only its New.
func (h *Host) change(m *Machine, scope Scope) (c Change, err error) {
	if c.Path = h.File(m, scope); c.Path == "" {
		return c, errors.New("there is no home folder; set HOME")
	}
	switch home := filepath.Clean(m.Getenv("HOME")); {
	case scope == Project && c.Path == h.File(m, User):
		return c, errors.New("the home folder is no project; leave out --project")
	case scope == Project:
		c.top = m.Project
	case strings.HasPrefix(c.Path, home+"/"):
		c.top = home
	default:
		c.top = filepath.Clean(h.folder(m))
	}
	c.store = state.Open(m.Getenv)
	c.kept, _ = c.store.Install(c.Path) // a damaged note is as good as none
	c.Old, err = read(c.Path)
	return c, err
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
