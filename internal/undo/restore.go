package undo

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// inPlace reports whether a file has to be written to and not replaced, because
// the call's change shows under its other names too.
func (s *step) inPlace() bool {
	return s.from.Kind == File && s.from.id() == s.to.id() && s.from.links > 1 && s.to.links > 1 && len(s.family) == 1
}

// staged returns where an undo or redo writes a file before that takes its place.
// The call's id makes it a name that no other file has.
func (c *Call) staged(path string) string {
	return filepath.Join(filepath.Dir(path), ".planke-"+c.id+path[len(familyOf(path)):])
}

// replace brings a file, or the files of a database, to their old state. All are
// written first. A database's logs then go before it and return after it, so that
// it never stands beside the log of another version.
func (a *applier) replace(steps []*step) error {
	staged := a.r.current.staged
	switch s := steps[0]; {
	case s.onlyMode():
		return setOwnerAndMode(s.path, s.to)
	case s.inPlace():
		return a.rewrite(s)
	}
	for _, s := range steps {
		if s.to.Kind == Absent {
			continue
		}
		if err := a.stage(s); err != nil {
			for _, s := range steps {
				os.Remove(staged(s.path))
			}
			return err
		}
	}
	for i, s := range slices.Backward(steps) {
		if i > 0 || s.to.Kind == Absent {
			if err := remove(s.path); err != nil {
				return err
			}
		}
	}
	for _, s := range steps {
		if s.to.Kind == Absent {
			continue
		}
		if err := os.Rename(staged(s.path), s.path); err != nil {
			os.Remove(staged(s.path))
			return err
		}
		if s.to.links > 1 {
			os.Remove(staged(s.path)) // a rename between two names of one file does nothing
			a.restored[s.to.version()] = s.path
		}
	}
	return nil
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// stage writes a step's old state beside its path.
func (a *applier) stage(s *step) (err error) {
	tmp := a.r.current.staged(s.path)
	switch {
	case s.to.Kind == Symlink:
		err = os.Symlink(s.to.Target, tmp)
		_ = os.Lchown(tmp, int(s.to.owner), int(s.to.group)) // only root can
		return err
	case s.to.Kind == Pipe:
		err = unix.Mkfifo(tmp, 0o600)
	case s.to.links > 1 && len(s.family) == 1 && os.Link(a.otherName(s.to), tmp) == nil:
		return nil
	case s.to.Size > maxSummed || s.to.linked():
		if unix.Access(a.r.path(s.to.copy), unix.R_OK) != nil {
			_ = os.Chmod(a.r.path(s.to.copy), 0o600) // a hard link has the mode that the call gave the file
		}
		err = copyFile(tmp, a.r.path(s.to.copy))
	default:
		var content []byte
		if content, err = a.verified(s.to); err == nil {
			err = os.WriteFile(tmp, content, 0o600)
		}
	}
	if err != nil {
		return err
	}
	return finish(tmp, s)
}

// verified returns the content of a copy, if it is what was kept.
func (a *applier) verified(s State) ([]byte, error) {
	content, err := a.r.Content(s)
	if err == nil && s.sum != "" && s.sum != sum(content) {
		return nil, errors.New("its copy in the store is damaged")
	}
	return content, err
}

// otherName returns a path that holds a state of a file which had several names, or "".
func (a *applier) otherName(s State) string {
	if path := a.restored[s.version()]; path != "" {
		return path
	}
	if a.survivors == nil {
		a.survivors = a.r.filesByID()
	}
	for _, path := range a.survivors[s.id()] {
		now := stat(path)
		stays := a.byPath[path] == nil || !a.byPath[path].taken()
		// An interrupted undo may have rewritten it, which gave it a new time.
		sameFile := now.version() == s.version() || a.halted[path]
		if stays && sameFile && a.r.same(path, now, s) {
			return path
		}
	}
	return ""
}

// rewrite puts a file's old content back into the same file.
func (a *applier) rewrite(s *step) error {
	var source io.Reader = strings.NewReader("")
	if s.to.Size > 0 {
		kept, err := openFile(a.r.path(s.to.copy))
		if err != nil {
			return err
		}
		defer kept.Close()
		source = kept
	}
	_ = os.Chmod(s.path, 0o600) // the call may have made it read-only
	f, err := os.OpenFile(s.path, os.O_WRONLY|os.O_TRUNC|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	a.rewritten[s.from.id()] = true
	_, err = io.Copy(f, source)
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	a.restored[s.to.version()] = s.path
	return finish(s.path, s)
}

// finish gives a restored file its owner, mode and time. A file that replaces a
// newer one keeps the present time, or builds would take their output for current.
// A large one is told apart by its time, and so always gets the old one.
func finish(path string, s *step) error {
	if s.from.Kind == Absent || s.to.Size > maxSummed {
		_ = os.Chtimes(path, time.Time{}, time.Unix(0, s.to.modified)) // not all file systems can
	}
	return setOwnerAndMode(path, s.to)
}

func setOwnerAndMode(path string, s State) error {
	if s.owner != int64(os.Geteuid()) || s.group != int64(os.Getegid()) {
		_ = os.Lchown(path, int(s.owner), int(s.group)) // only root can give a file away
	}
	return unix.Chmod(path, uint32(s.Mode))
}
