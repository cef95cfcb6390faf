package state

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Check returns what keeps a live call from writing its history or its line in
// the log, with the fix. It creates nothing.
func (s *Store) Check() error {
	if s.dir == "" {
		return errNoDir
	}
	for _, path := range []string{s.path(histories().folder), s.logPath(0)} {
		folder := path != s.logPath(0)
		for !exists(path) && path != filepath.Dir(path) {
			path, folder = filepath.Dir(path), true
		}
		var disk unix.Statfs_t
		err := unix.Access(path, unix.W_OK)
		switch info, _ := os.Stat(path); {
		case err != nil || info == nil:
		case folder && !info.IsDir():
			err = unix.ENOTDIR
		case !folder && info.IsDir():
			err = unix.EISDIR
		case unix.Statfs(path, &disk) == nil && disk.Blocks > 0 && disk.Bavail == 0:
			err = unix.ENOSPC
		}
		if err != nil {
			return unwritable(&fs.PathError{Op: "write", Path: path, Err: err})
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
