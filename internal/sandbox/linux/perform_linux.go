//go:build amd64 || arm64

package linux

// This file makes a change in a process's stead. It acts on the very paths that
// were judged and follows no symlink, so the process cannot lead it elsewhere.

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// perform does what the call would do, and returns its result.
func (c call) perform() Verdict {
	status := c.status()
	if !c.waits() || !isOurUser(status) {
		return Verdict{}
	}
	path, mode := c.judged.Path, c.mode()&^uint32(numberAfter(status, "Umask", 8))
	switch c.verb {
	case chmods:
		return result(withPath(path, func(fd int) error { return unix.Chmod(ownLink(fd), c.mode()) }))
	case truncates:
		return result(withPath(path, func(fd int) error { return unix.Truncate(ownLink(fd), int64(c.args[1])) }))
	case links: // it could lead to a file that is read-only; programs copy instead
		return Verdict{Errno: unix.EXDEV}
	}
	dir, err := openPath(filepath.Dir(path))
	if err != nil {
		return failure(err)
	}
	defer unix.Close(dir)
	return c.performIn(dir, filepath.Base(path), mode)
}

// performIn is perform for a call on an entry of a folder.
func (c call) performIn(dir int, name string, mode uint32) Verdict {
	switch c.verb {
	case opens, opensHow, overwrites:
		fd, err := unix.Openat(dir, name, int(c.flags())|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode)
		if err != nil {
			return failure(err)
		}
		return Verdict{File: os.NewFile(uintptr(fd), name)}
	case makesFolder:
		return result(unix.Mkdirat(dir, name, mode))
	case makesSymlink:
		target, _ := c.string(c.args[0])
		return result(unix.Symlinkat(target, dir, name))
	case makesNode:
		if mode&unix.S_IFMT == unix.S_IFIFO {
			return result(unix.Mkfifoat(dir, name, mode))
		}
	case removes:
		if c.judged.Dir {
			return result(unix.Unlinkat(dir, name, unix.AT_REMOVEDIR))
		}
		return result(unix.Unlinkat(dir, name, 0))
	case renames:
		return result(withPath(filepath.Dir(c.judged.To), func(to int) error {
			return unix.Renameat2(dir, name, to, filepath.Base(c.judged.To), uint(c.renameFlags()))
		}))
	}
	return Verdict{} // the kernel decides
}

func result(err error) Verdict {
	if err != nil {
		return failure(err)
	}
	return Verdict{Done: true}
}

// isOurUser reports whether a process, by its status in /proc, uses files as we do.
// Root's commands can become another user.
func isOurUser(status string) bool {
	return strings.HasSuffix(lineAfter(status, "Uid"), "\t"+strconv.Itoa(os.Geteuid()))
}

// mode returns the file mode among the call's arguments, if it has one.
func (c call) mode() uint32 {
	switch c.verb {
	case opens:
		return uint32(c.args[c.path+2])
	case opensHow:
		if field := c.memory(c.args[c.path+1]+8, 8); field != nil {
			return uint32(binary.NativeEndian.Uint64(field))
		}
		return 0
	}
	return uint32(c.args[c.path+1])
}

// withPath calls use with a descriptor of a path that holds no symlink.
func withPath(path string, use func(fd int) error) error {
	fd, err := openPath(path)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return use(fd)
}

// ownLink returns a name for one of our descriptors, for the calls that take none.
func ownLink(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
