package undo

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A keeper puts files' content into the store.
type keeper struct {
	*Store
	added  int64 // bytes
	shared *os.File
	held   bool
	linked map[int64][]string // names in links/ by inode; nil until needed
}

var errTooLarge = errors.New("it does not fit into undo.maxSize")

// hold keeps the store from being tidied until release, so that content cannot
// be dropped between being kept and being named in a journal.
func (k *keeper) hold() (err error) {
	switch {
	case k.held:
	case k.shared == nil:
		k.shared, err = k.lock("lock", syscall.LOCK_SH, lockWait)
	default:
		err = flock(k.shared, syscall.LOCK_SH, lockWait)
	}
	k.held = err == nil
	return err
}

func (k *keeper) release() {
	if k.held {
		k.held = false
		_ = syscall.Flock(int(k.shared.Fd()), syscall.LOCK_UN)
	}
}

func (k *keeper) close() {
	if k.shared != nil {
		k.shared.Close()
		k.shared, k.held = nil, false
	}
}

// keepCopy keeps the content of a file that has just been looked at. What the
// store has already is not written again.
func (k *keeper) keepCopy(s *State) error {
	if err := k.hold(); err != nil {
		return err
	}
	// SQLite opens a database for writing even to read it, so that must be cheap.
	if restingDatabase := s.database && s.settled(time.Now()); restingDatabase || s.Size > maxSummed {
		name := fmt.Sprintf("copies/%x-%x-%x-%x-%x", s.device, s.inode, s.Size, s.modified, s.changed)
		return k.put(s, name, func(tmp string) error { return copyFile(tmp, s.live) })
	}
	content, err := k.Content(*s)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) { // it has shrunk since
		content, err = os.ReadFile(s.live)
	}
	if err != nil {
		return err
	}
	return k.keepContent(s, content)
}

// keepContent makes content that of a state.
func (k *keeper) keepContent(s *State, content []byte) error {
	s.sum, s.Size = sum(content), int64(len(content))
	return k.put(s, "copies/"+s.sum, func(tmp string) error { return os.WriteFile(tmp, content, 0o600) })
}

// sumIn returns the sum that a copy is named after, or "" if it has another name.
func sumIn(name string) string {
	if digits, ok := strings.CutPrefix(name, "copies/"); ok && !strings.Contains(digits, "-") {
		return digits
	}
	return ""
}

// put gives a state the copy of that name, which write makes if there is none.
func (k *keeper) put(s *State, name string, write func(tmp string) error) error {
	if kept := stat(k.path(name)); kept.Kind != File || kept.Size != s.Size {
		if err := k.write(name, s.Size, write); err != nil {
			return err
		}
	}
	s.copy = name
	return nil
}

// write makes or replaces a file of the store in one step.
func (k *keeper) write(name string, size int64, write func(tmp string) error) error {
	if err := k.hold(); err != nil {
		return err
	}
	// A large copy must not take the last of a disk that the user works on.
	var disk unix.Statfs_t
	if size > maxSummed && unix.Statfs(k.dir, &disk) == nil && disk.Bavail*uint64(disk.Bsize) < uint64(size+maxSummed) {
		return syscall.ENOSPC
	}
	tmp := k.path("tmp/" + uniqueName())
	err := write(tmp)
	if err == nil {
		err = os.Rename(tmp, k.path(name))
	}
	if err != nil {
		os.Remove(tmp)
		return err
	}
	k.added += size
	return nil
}

// uniqueName returns a name that no other has, and that sorts by time.
func uniqueName() string {
	return fmt.Sprintf("%016x-%08x", time.Now().UnixNano(), rand.Uint32())
}

// keepLink keeps a file by a hard link, which takes no time and no room. It is
// for a file that is about to lose its name or to change in its mode alone.
func (k *keeper) keepLink(s *State) error {
	if err := k.hold(); err != nil {
		return err
	}
	name := fmt.Sprintf("links/%x-%s", s.inode, uniqueName())
	if err := os.Link(s.live, k.path(name)); err != nil {
		return err
	}
	if s.copy = name; k.linked != nil {
		k.linked[s.inode] = append(k.linked[s.inode], name)
	}
	return nil
}

// unshare replaces the store's hard links to a file by copies, before the file
// is written to.
func (k *keeper) unshare(s State) error {
	if k.linked == nil {
		k.linked = map[int64][]string{}
		for _, name := range names(k.path("links")) {
			digits, _, _ := strings.Cut(name, "-")
			inode, _ := strconv.ParseInt(digits, 16, 64)
			k.linked[inode] = append(k.linked[inode], "links/"+name)
		}
	}
	for _, name := range k.linked[s.inode] {
		if kept := stat(k.path(name)); kept.id() == s.id() {
			if err := k.detach(name, kept); err != nil {
				return err
			}
		}
	}
	return nil
}

// detach turns a hard link in the store into a copy.
func (k *keeper) detach(name string, kept State) error {
	return k.write(name, kept.Size, func(tmp string) error { return copyFile(tmp, kept.live) })
}

// copyFile makes a new file for its owner alone with the content of another. It
// clones where the file system can.
func copyFile(to, from string) error {
	source, err := openFile(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if clone(to, source) {
		return os.Chmod(to, 0o600)
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source) // on Linux, this clones by itself
	return errors.Join(err, target.Close())
}

// names returns the entries of a folder in order, or none if it cannot be read.
func names(dir string) []string {
	entries, _ := os.ReadDir(dir)
	list := make([]string, len(entries))
	for i, e := range entries {
		list[i] = e.Name()
	}
	return list
}
