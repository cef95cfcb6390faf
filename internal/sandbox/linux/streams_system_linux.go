package linux

import "golang.org/x/sys/unix"

// EnlargePipe lets a pipe hold more, if the user's limits allow it.
func EnlargePipe(fd, size int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size) }

// Stopped reports whether a child of this process is stopped.
func Stopped(pid int) bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_PID, pid, &info, unix.WSTOPPED|unix.WNOHANG|unix.WNOWAIT, nil) == nil && info.Signo != 0
}
