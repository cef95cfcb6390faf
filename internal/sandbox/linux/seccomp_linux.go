//go:build amd64 || arm64

package linux

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A verb is what a trapped system call does with its path.
type verb uint8

const (
	execs verb = iota
	opens
	overwrites
	makesFile
	makesFolder
	binds
	modifies
	removes
	renames
)

// A trap is a system call that the judge is asked about.
type trap struct {
	nr   uint32
	verb verb
	path int  // the index of the path among the arguments; flags or argv follow it
	at   bool // whether a folder's descriptor comes before each path
}

func traps() []trap {
	return append(legacyTraps(),
		trap{unix.SYS_EXECVE, execs, 0, false},
		trap{unix.SYS_EXECVEAT, execs, 1, true},
		trap{unix.SYS_OPENAT, opens, 1, true},
		trap{unix.SYS_MKDIRAT, makesFolder, 1, true},
		trap{unix.SYS_MKNODAT, makesFile, 1, true},
		trap{unix.SYS_SYMLINKAT, makesFile, 2, true},
		trap{unix.SYS_LINKAT, makesFile, 3, true},
		trap{unix.SYS_BIND, binds, 1, false},
		trap{unix.SYS_TRUNCATE, modifies, 0, false},
		trap{unix.SYS_FCHMODAT, modifies, 1, true},
		trap{unix.SYS_UNLINKAT, removes, 1, true},
		trap{unix.SYS_RENAMEAT, renames, 1, true},
		trap{unix.SYS_RENAMEAT2, renames, 1, true},
	)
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

func ret(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

// when returns code that runs body if the loaded value passes the test.
func when(test uint16, k uint32, body ...unix.SockFilter) []unix.SockFilter {
	return append([]unix.SockFilter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: uint8(len(body))}}, body...)
}

// filter returns the seccomp program. It always refuses the ioctls that type
// into a terminal, where a prompt or the user's shell would read them.
func filter() []unix.SockFilter {
	allow, notify := ret(unix.SECCOMP_RET_ALLOW), ret(unix.SECCOMP_RET_USER_NOTIF)
	refuse := ret(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))
	ioctl := []unix.SockFilter{load(argsOffset + 8)}
	ioctl = append(ioctl, when(unix.BPF_JEQ, unix.TIOCSTI, refuse)...)
	ioctl = append(ioctl, when(unix.BPF_JEQ, unix.TIOCLINUX, refuse)...)
	ioctl = append(ioctl, allow)

	const ioctl32, ioctlX32 = 54, 0x40000202 // of i386 and arm, and of x32
	native := append([]unix.SockFilter{load(nrOffset)}, when(unix.BPF_JEQ, unix.SYS_IOCTL, ioctl...)...)
	native = append(native, when(unix.BPF_JEQ, ioctlX32, ioctl...)...)
	for _, t := range traps() {
		body := []unix.SockFilter{notify}
		if t.verb == opens { // reading is far too frequent to ask about
			body = append([]unix.SockFilter{load(argsOffset + 8*(t.path+1))},
				when(unix.BPF_JSET, unix.O_WRONLY|unix.O_RDWR|unix.O_CREAT|unix.O_TRUNC, notify)...)
			body = append(body, allow)
		}
		native = append(native, when(unix.BPF_JEQ, t.nr, body...)...)
	}
	program := append([]unix.SockFilter{load(archOffset)}, when(unix.BPF_JEQ, auditArch, append(native, allow)...)...)
	program = append(program, load(nrOffset))
	program = append(program, when(unix.BPF_JEQ, ioctl32, ioctl...)...)
	return append(program, allow)
}

// installFilter filters this thread's system calls, and returns the descriptor
// that their notifications arrive on.
func installFilter(program []unix.SockFilter) (int, error) {
	prog := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	install := func(flags uintptr) (uintptr, unix.Errno) {
		// Without SPEC_ALLOW, kernels before 5.16 slow the whole command down.
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags|unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&prog)))
		return fd, errno
	}
	// A signal should not interrupt a call that is being judged (Linux 5.19).
	fd, errno := install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		fd, errno = install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if errno != 0 {
		return 0, fmt.Errorf("seccomp: %w", errno)
	}
	return int(fd), nil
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
		fd, err := installFilter([]unix.SockFilter{ret(unix.SECCOMP_RET_ALLOW)})
		if err == nil {
			unix.Close(fd)
		} else if errors.Is(err, unix.EBUSY) {
			err = errors.New("another sandbox already supervises this process")
		}
		result <- err
	}()
	return <-result
}
