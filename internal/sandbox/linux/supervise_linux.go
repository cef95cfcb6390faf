//go:build amd64 || arm64

package linux

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/subject"
)

// notification and response are struct seccomp_notif and seccomp_notif_resp.
type notification struct {
	id       uint64
	pid, _   uint32
	nr, arch uint32
	_        uint64
	args     [6]uint64
}

type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// supervise answers the listener's notifications until no process is left.
func supervise(listener int, judge Judge) {
	defer unix.Close(listener)
	// Hand the processor straight back and forth, where the kernel can (6.6).
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	table := traps()
	for {
		var n notification
		if errno := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)); errno != 0 {
			// Either the caller was interrupted, or the last process is gone.
			fds := []unix.PollFd{{Fd: int32(listener)}}
			if ready, _ := unix.Poll(fds, 0); ready > 0 && fds[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
				return
			}
			continue
		}
		c := call{Process(n.pid), table[slices.IndexFunc(table, func(t trap) bool { return t.nr == n.nr })], n.args}
		r := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if !c.allowed(judge) {
			r.errno, r.flags = -int32(unix.EACCES), 0
		}
		for ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)) == unix.EINTR {
			continue
		}
	}
}

func ioctl(fd int, request uintptr, arg unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(arg))
	return errno
}

// A call is a trapped system call that waits for its answer.
type call struct {
	Process
	trap
	args [6]uint64
}

// allowed asks the judge. A call that is bound to fail goes on unjudged, so that
// it fails as it always does: a search along PATH must see ENOENT. So does one
// whose arguments cannot be read; the plan's paths still bind it.
func (c call) allowed(judge Judge) bool {
	name := c.name(c.path)
	if name == "" {
		return true
	}
	if c.verb == execs {
		argv := c.strings(c.args[c.path+1])
		if len(argv) == 0 || errors.Is(unix.Access(name, unix.F_OK), unix.ENOENT) {
			return true
		}
		argv[0] = name
		return judge.Exec(c.Process, argv)
	}
	for _, change := range c.changes(name) {
		if !judge.Change(c.Process, change) {
			return false
		}
	}
	return true
}

func (c call) changes(name string) []Change {
	flags := c.args[c.path+1]
	creates := c.verb == overwrites || c.verb == opens && flags&unix.O_CREAT != 0
	exclusive := c.verb == makesFile || c.verb == binds || c.verb == makesFolder || c.verb == opens && flags&unix.O_EXCL != 0
	path, mode := resolve(name, !exclusive && c.verb != removes && c.verb != renames)
	dir := mode == unix.S_IFDIR
	switch {
	case path == "":
	case mode == 0 && (creates || exclusive):
		return []Change{{Op: Create, Path: path, Dir: c.verb == makesFolder}}
	case mode == 0 || exclusive:
	case c.verb == removes:
		return []Change{{Op: Remove, Path: path, Dir: dir}}
	case c.verb == renames:
		next := c.path + 1
		if c.at {
			next++
		}
		to, replaced := resolve(c.name(next), false)
		if to == "" {
			return nil
		}
		target := Change{Op: Create, Path: to, Dir: dir, From: path}
		if replaced != 0 {
			target.Op = Modify
		}
		return []Change{{Op: Move, Path: path, Dir: dir}, target}
	case mode == unix.S_IFREG || c.verb == modifies:
		return []Change{{Op: Modify, Path: path, Dir: dir}}
	}
	return nil
}

// resolve returns the real path of name, and its file type, which is 0 if only
// its folder exists. The path is "" if not even that does, or if it leads
// through /proc/self, which would be the wrong process here.
func resolve(name string, follow bool) (path string, mode uint32) {
	for range 40 { // the kernel's limit on symlinks
		dir, base := filepath.Split(strings.TrimRight(name, "/"))
		fd, err := unix.Openat2(unix.AT_FDCWD, dir, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
		if err == nil {
			unix.Close(fd)
		} else if !errors.Is(err, unix.ELOOP) {
			break
		} else if dir, err = filepath.EvalSymlinks(dir); err != nil {
			break
		}
		if path = filepath.Join(dir, base); subject.Within(path, "/proc") {
			break
		}
		var st unix.Stat_t
		if unix.Lstat(path, &st) != nil {
			return path, 0
		}
		if mode = st.Mode & unix.S_IFMT; mode != unix.S_IFLNK || !follow {
			return path, mode
		}
		if name, _ = os.Readlink(path); !filepath.IsAbs(name) {
			name = dir + "/" + name
		}
	}
	return "", 0
}

// name returns the path in argument i, made absolute, or "".
func (c call) name(i int) string {
	addr := c.args[i]
	if c.verb == binds { // the path follows the address family
		if family := c.read(addr, make([]byte, 2)); len(family) < 2 || binary.NativeEndian.Uint16(family) != unix.AF_UNIX {
			return ""
		}
		addr += 2
	}
	name, ok := c.string(addr)
	if !ok || filepath.IsAbs(name) {
		return name
	}
	from := "cwd"
	if c.at && int32(c.args[i-1]) != unix.AT_FDCWD {
		from = "fd/" + strconv.Itoa(int(int32(c.args[i-1])))
	}
	dir, err := os.Readlink(c.file(from))
	if err != nil || name == "" && c.verb != execs {
		return ""
	}
	return strings.TrimSuffix(dir+"/"+name, "/") // execveat can name its program by descriptor alone
}

// The kernel's own limits on what an exec takes are below these.
const (
	maxString = 128 << 10
	maxArgs   = 1 << 20
)

// read fills buf from the process's memory, but stops at the end of a page,
// since the next may not be mapped.
func (c call) read(addr uint64, buf []byte) []byte {
	const page = 4096
	buf = buf[:min(len(buf), int(page-addr%page))]
	local := unix.Iovec{Base: &buf[0], Len: uint64(len(buf))}
	n, _ := unix.ProcessVMReadv(int(c.Process), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(addr), Len: len(buf)}}, 0)
	return buf[:max(n, 0)]
}

func (c call) string(addr uint64) (string, bool) {
	var s []byte
	for buf := make([]byte, 512); len(s) <= maxString; {
		part := c.read(addr+uint64(len(s)), buf)
		if len(part) == 0 {
			break
		}
		head, _, ended := bytes.Cut(part, []byte{0})
		if s = append(s, head...); ended {
			return string(s), true
		}
	}
	return "", false
}

// strings reads an argv, or returns nil.
func (c call) strings(addr uint64) (list []string) {
	var pointers []byte
	for buf := make([]byte, 512); len(list) < maxArgs; {
		for len(pointers) < 8 {
			part := c.read(addr, buf)
			if len(part) == 0 {
				return nil
			}
			pointers, addr = append(pointers, part...), addr+uint64(len(part))
		}
		pointer := binary.NativeEndian.Uint64(pointers)
		if pointers = pointers[8:]; pointer == 0 {
			return list
		}
		s, ok := c.string(pointer)
		if !ok {
			return nil
		}
		list = append(list, s)
	}
	return nil
}
