package undo

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a file that shares the blocks of another, if the file system can.
func clone(to string, from *os.File) bool {
	return unix.Fclonefileat(int(from.Fd()), unix.AT_FDCWD, to, 0) == nil
}

// openForWriting knows of no open files: macOS lists them only through libproc.
func openForWriting(string) map[string]int { return nil }
