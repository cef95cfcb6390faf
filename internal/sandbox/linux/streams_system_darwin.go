package linux

import "golang.org/x/sys/unix"

// EnlargePipe does nothing on this system.
func EnlargePipe(int, int) {}

// Stopped reports whether a child of this process is stopped.
func Stopped(pid int) bool {
	const stopped = 4 // SSTOP in sys/proc.h
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && process.Proc.P_stat == stopped
}
