//go:build amd64 || arm64

package linux

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/subject"
)

// changes returns what the call would do to its first path, and to its second.
func (c *call) changes(name string, flags uint64) []Change {
	switch c.verb {
	case renames:
		return c.rename(name)
	case links:
		source, _ := c.resolve(name, c.at && c.args[4]&unix.AT_SYMLINK_FOLLOW != 0)
		if path, mode := c.resolve(c.secondName(), false); path != "" && mode == 0 {
			return []Change{{Op: Create, Path: path, Link: source}}
		}
		return nil
	case makesFolder:
		if fileType(name) != 0 { // as for nearly every file that a package manager unpacks
			return nil
		}
	}
	makes := c.verb == makesNode || c.verb == makesSymlink || c.verb == makesFolder || c.verb == binds
	onlyNew := makes || flags&unix.O_EXCL != 0
	path, mode := c.resolve(name, !onlyNew && c.verb != removes)
	change := Change{Path: path, Dir: mode == unix.S_IFDIR}
	switch {
	case path == "":
		return nil
	case mode == 0:
		if !onlyNew && flags&unix.O_CREAT == 0 {
			return nil
		}
		change.Op, change.Dir = Create, c.verb == makesFolder
	case onlyNew:
		return nil
	case c.verb == removes:
		if change.Dir != c.removesFolder() {
			return nil
		}
		change.Op = Remove
	case c.verb == chmods, c.verb == chmodsOpenFile:
		change.Op = Chmod
	case mode == unix.S_IFREG:
		change.Op, change.Replaces = Modify, flags&unix.O_TRUNC != 0
	default:
		return nil
	}
	return []Change{change}
}

func (c call) removesFolder() bool {
	if c.at {
		return c.args[c.path+1]&unix.AT_REMOVEDIR != 0
	}
	return c.nr == rmdirNumber
}

func (c *call) secondName() string {
	if c.at {
		return c.name(c.path + 2)
	}
	return c.name(c.path + 1)
}

func (c call) renameFlags() uint64 {
	if c.nr == unix.SYS_RENAMEAT2 {
		return c.args[4]
	}
	return 0
}

func (c *call) rename(name string) []Change {
	flags := c.renameFlags()
	from, mode := c.resolve(name, false)
	to, replaced := c.resolve(c.secondName(), false)
	inTheWay := replaced != 0 && flags&unix.RENAME_NOREPLACE != 0
	if mode == 0 || to == "" || to == from || inTheWay {
		return nil
	}
	dir, swap := mode == unix.S_IFDIR, flags&unix.RENAME_EXCHANGE != 0
	arrival := Change{Op: Create, Path: to, Dir: dir, From: from, Swap: swap}
	if replaced != 0 {
		arrival.Op, arrival.Replaces = Modify, !swap
	}
	return []Change{{Op: Move, Path: from, Dir: dir, To: to, Swap: swap}, arrival}
}

// Resolve returns the real path of an absolute name, and whether it is a regular file.
func Resolve(name string) (path string, regular bool) {
	path, mode := resolve(name, true)
	return path, mode == unix.S_IFREG
}

// resolve returns what the function resolve does. It is quicker for a name that lies
// directly in the folder which the call starts from, since that folder is real already.
func (c *call) resolve(name string, follow bool) (path string, mode uint32) {
	if dir, base := filepath.Split(name); dir == c.realDir && strings.Trim(base, ".") != "" {
		if mode = fileType(name); mode != unix.S_IFLNK && !subject.Within(name, "/proc") {
			return filepath.Clean(name), mode
		}
	}
	return resolve(name, follow)
}

// openPath returns a descriptor that only names a file. It fails on any symlink.
func openPath(name string) (int, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(unix.AT_FDCWD, name, &how)
}

// fileType returns 0 for a file that does not exist.
func fileType(name string) uint32 {
	var st unix.Stat_t
	_ = unix.Lstat(name, &st)
	return st.Mode & unix.S_IFMT
}

// resolve returns the real path of name, and its file type, which is 0 if only
// its folder exists. The path is "" if not even that does, or if it leads
// through /proc/self, which would be the wrong process here.
func resolve(name string, follow bool) (path string, mode uint32) {
	for range 40 { // the kernel's limit on symlinks
		dir, base := filepath.Split(strings.TrimRight(name, "/"))
		fd, err := openPath(dir)
		if err == nil {
			unix.Close(fd)
		} else if errors.Is(err, unix.ENOENT) {
			break
		} else if dir, err = filepath.EvalSymlinks(dir); err != nil {
			break
		}
		if path = filepath.Join(dir, base); subject.Within(path, "/proc") {
			break
		}
		if mode = fileType(path); mode != unix.S_IFLNK || !follow {
			return path, mode
		}
		if name, _ = os.Readlink(path); !filepath.IsAbs(name) {
			name = dir + "/" + name
		}
	}
	return "", 0
}
