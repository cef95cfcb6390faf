//go:build amd64 || arm64

package linux

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are struct seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id       uint64
		pid, _   uint32
		nr, arch uint32
		_        uint64
		args     [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
	addition struct {
		id                            uint64
		flags, source, target, opened uint32
	}
)

// A call is a trapped system call that waits for its answer.
type call struct {
	Process
	trap
	args [6]uint64

	listener int
	id       uint64

	realDir string  // the folder that the latest relative name starts from, which needs no resolving
	judged  *Change // the first of its changes, which says all that it does
}

// supervise answers the listener's notifications until no process is left. The
// listener stays open for the answers that are still under way.
func supervise(listener int, streams Streams, judge Judge, network Network) {
	// Hand the processor straight back and forth, where the kernel can (6.6).
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	table := traps()
	for {
		var n notification
		if _, errno := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)); errno != 0 {
			// Either the caller was interrupted, or the last process is gone.
			fds := []unix.PollFd{{Fd: int32(listener)}}
			if ready, _ := unix.Poll(fds, 0); ready > 0 && fds[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
				return
			}
			continue
		}
		c := call{Process: Process(n.pid), trap: trap{nr: n.nr}, args: n.args, listener: listener, id: n.id}
		if i := slices.IndexFunc(table, func(t trap) bool { return t.nr == n.nr }); i >= 0 {
			c.trap = table[i]
			verdict := c.verdict(judge) // which fills in more of c
			c.answer(verdict)
		} else if n.nr == unix.SYS_IOCTL {
			c.answer(c.keepBlocking(streams))
		} else {
			c.socket(network)
		}
	}
}

func ioctl(fd int, request uintptr, arg unsafe.Pointer) (int, unix.Errno) {
	result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(arg))
	return int(result), errno
}

// answer ends the call's wait.
func (c call) answer(v Verdict) {
	switch {
	case v.Wait != nil:
		go func() { c.answer(v.Wait()) }()
	case v.Errno != 0:
		c.respond(response{errno: -int32(v.Errno)})
	case v.Perform:
		c.answer(c.perform())
	case v.Done:
		c.respond(response{})
	case v.File != nil:
		defer v.File.Close()
		fd, errno := c.addFile(addition{source: uint32(v.File.Fd()), opened: uint32(c.flags() & unix.O_CLOEXEC)})
		c.respond(response{value: int64(fd), errno: -int32(errno)})
	default:
		c.respond(response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
	}
}

func (c call) respond(r response) {
	r.id = c.id
	for {
		if _, errno := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)); errno != unix.EINTR {
			return
		}
	}
}

// addFile gives the process a copy of one of our descriptors, and returns its number there.
func (c call) addFile(a addition) (int, unix.Errno) {
	a.id = c.id
	for {
		if fd, errno := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&a)); errno != unix.EINTR {
			return fd, errno
		}
	}
}

// verdict asks the judge. A call that is bound to fail goes on unjudged, so that
// it fails as it always does: a search along PATH must see ENOENT. So does one
// whose arguments cannot be read; the command's paths still bind it.
func (c *call) verdict(judge Judge) Verdict {
	if c.verb == signals || c.verb == signalsPidfd {
		if target, ok := c.target(); ok {
			return judge.Signal(c.Process, target, unix.Signal(int32(c.args[1])))
		}
		return Verdict{}
	}
	name, flags := c.name(c.path), c.flags()
	const writes = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	switch {
	case c.verb == links: // its source can be a file that has no name
	case name == "", flags&(unix.O_PATH|unix.O_DIRECTORY) != 0:
		return Verdict{}
	case c.verb == execs:
		argv := c.strings(c.args[c.path+1])
		if len(argv) == 0 || errors.Is(unix.Access(name, unix.F_OK), unix.ENOENT) {
			return Verdict{}
		}
		argv[0] = name
		return judge.Exec(c.Process, argv)
	case c.verb == opens, c.verb == opensHow:
		if flags&writes == 0 {
			return judge.Read(c.Process, name)
		}
	}
	if changes := c.changes(name, flags); len(changes) > 0 {
		c.judged = &changes[0]
		return judge.Change(c.Process, changes)
	}
	return Verdict{}
}
