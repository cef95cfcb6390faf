package linux

import "golang.org/x/sys/unix"

// EnlargePipe lets a pipe hold more, if the user's limits allow it.
func EnlargePipe(fd, size int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size) }
