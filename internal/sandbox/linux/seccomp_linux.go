//go:build amd64 || arm64

package linux

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A verb is what a trapped system call does.
type verb uint8

const (
	execs verb = iota
	opens
	opensHow // openat2, whose flags are in a struct
	overwrites
	makesNode
	makesSymlink
	makesFolder
	links
	binds
	truncates
	chmods
	chmodsOpenFile
	removes
	renames
	signals
	signalsPidfd
)

// A trap is a system call that the judge is asked about.
type trap struct {
	nr   uint32
	verb verb
	path int  // the index of the first path among the arguments; flags or argv follow it
	at   bool // whether a folder's descriptor comes before each path
}

func traps() []trap {
	return append([]trap{
		{unix.SYS_OPENAT, opens, 1, true},
		{unix.SYS_OPENAT2, opensHow, 1, true},
		{unix.SYS_EXECVE, execs, 0, false},
		{unix.SYS_EXECVEAT, execs, 1, true},
		{unix.SYS_MKDIRAT, makesFolder, 1, true},
		{unix.SYS_MKNODAT, makesNode, 1, true},
		{unix.SYS_SYMLINKAT, makesSymlink, 2, true},
		{unix.SYS_LINKAT, links, 1, true},
		{unix.SYS_BIND, binds, 1, false},
		{unix.SYS_TRUNCATE, truncates, 0, false},
		{unix.SYS_FCHMOD, chmodsOpenFile, 0, false},
		{unix.SYS_FCHMODAT, chmods, 1, true},
		{unix.SYS_FCHMODAT2, chmods, 1, true},
		{unix.SYS_UNLINKAT, removes, 1, true},
		{unix.SYS_RENAMEAT, renames, 1, true},
		{unix.SYS_RENAMEAT2, renames, 1, true},
		{unix.SYS_KILL, signals, 0, false},
		{unix.SYS_RT_SIGQUEUEINFO, signals, 0, false},
		{unix.SYS_PIDFD_SEND_SIGNAL, signalsPidfd, 0, false},
	}, legacyTraps()...)
}

// Offsets in struct seccomp_data. Both architectures are little-endian.
const (
	nrOffset   = 0
	archOffset = 4
	argsOffset = 16
)

func load(offset int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
}

func loadArg(i int) []unix.SockFilter { return []unix.SockFilter{load(argsOffset + 8*i)} }

func ret(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

func allow() unix.SockFilter                { return ret(unix.SECCOMP_RET_ALLOW) }
func notify() unix.SockFilter               { return ret(unix.SECCOMP_RET_USER_NOTIF) }
func fail(errno unix.Errno) unix.SockFilter { return ret(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when returns code that runs body if the loaded value passes the test.
func when(test uint16, k uint32, body ...unix.SockFilter) []unix.SockFilter {
	return append([]unix.SockFilter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: uint8(len(body))}}, body...)
}

// trapFilter returns the code that sends the traps to the supervisor. It runs
// with the call's number loaded.
func trapFilter() (code []unix.SockFilter) {
	for _, t := range traps() {
		var skip []unix.SockFilter
		switch t.verb {
		case opens: // these get at no file's contents
			skip = append(loadArg(t.path+1), when(unix.BPF_JSET, unix.O_PATH|unix.O_DIRECTORY, allow())...)
		case signals, signalsPidfd: // signal 0 only asks whether the process exists
			skip = append(loadArg(1), when(unix.BPF_JEQ, 0, allow())...)
		}
		code = append(code, when(unix.BPF_JEQ, t.nr, append(skip, notify())...)...)
	}
	// A ring does its work without system calls. Programs do without one.
	return append(code, when(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, fail(unix.ENOSYS))...)
}

// filter returns the seccomp program around some code for this architecture's
// calls. It always refuses the ioctls that type into a terminal, where a prompt
// or the user's shell would read them.
func filter(native []unix.SockFilter) []unix.SockFilter {
	const ioctl32, ioctlX32 = 54, 0x40000202 // of i386 and arm, and of x32
	type code = []unix.SockFilter
	ioctl := slices.Concat(loadArg(1),
		when(unix.BPF_JEQ, unix.TIOCSTI, fail(unix.EPERM)),
		when(unix.BPF_JEQ, unix.TIOCLINUX, fail(unix.EPERM)),
		code{allow()})
	foreign := slices.Concat(code{load(nrOffset)}, when(unix.BPF_JEQ, ioctl32, ioctl...), code{allow()})
	skipForeign := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: auditArch, Jt: uint8(len(foreign))}
	return slices.Concat(code{load(archOffset), skipForeign}, foreign, code{load(nrOffset)},
		native, when(unix.BPF_JEQ, unix.SYS_IOCTL, ioctl...), when(unix.BPF_JEQ, ioctlX32, ioctl...), code{allow()})
}

// seccomp filters this thread's system calls.
func seccomp(program []unix.SockFilter, flags uintptr) (fd int, errno unix.Errno) {
	prog := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	flags |= unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW // or kernels before 5.16 slow the whole command down
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
	return int(result), errno
}

// installFilter filters this thread's system calls, and returns the descriptor
// that their notifications arrive on.
func installFilter(program []unix.SockFilter) (int, error) {
	// A signal should not interrupt a call that is being judged (Linux 5.19).
	fd, errno := seccomp(program, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		fd, errno = seccomp(program, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if errno != 0 {
		return 0, fmt.Errorf("seccomp: %w", errno)
	}
	return fd, nil
}

// tryListener reports whether this process may have a listener. There can be
// only one above any process, so it tries on a thread that it then gives up.
func tryListener() error {
	if mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err == nil && mode == 0 {
		return nil
	}
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		fd, err := installFilter([]unix.SockFilter{allow()})
		if err == nil {
			unix.Close(fd)
		} else if errors.Is(err, unix.EBUSY) {
			err = errors.New("another sandbox, or WSL's mirrored networking, already supervises this process")
		}
		result <- err
	}()
	return <-result
}
