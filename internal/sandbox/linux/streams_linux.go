//go:build amd64 || arm64

package linux

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

// takeStreams makes fds the standard streams of the box's process.
func takeStreams(fds []int, terminal bool) error {
	for i, fd := range fds {
		if err := unix.Dup2(fd, i); err != nil {
			return err
		}
	}
	if !terminal {
		return nil
	}
	if _, err := unix.Setsid(); err != nil {
		return err
	}
	return unix.IoctlSetInt(unix.Stdin, unix.TIOCSCTTY, 0)
}

// streamFilter returns the code that traps the ioctl with which Node makes its
// output non-blocking. It runs with the call's number loaded, and leaves it so.
func streamFilter() []unix.SockFilter {
	const fionbio = 0x5421
	output := slices.Concat(loadArg(0), when(unix.BPF_JEQ, 1, notify()), when(unix.BPF_JEQ, 2, notify()))
	body := slices.Concat(loadArg(1), when(unix.BPF_JEQ, fionbio, output...), []unix.SockFilter{load(nrOffset)})
	return when(unix.BPF_JEQ, unix.SYS_IOCTL, body...)
}

// keepBlocking answers that ioctl. It has no effect on the pipes that the command
// was given, since Node drops at its exit what such a pipe did not take at once.
func (c call) keepBlocking(streams Streams) Verdict {
	var st unix.Stat_t
	err := unix.Stat(fmt.Sprintf("/proc/%d/fd/%d", c.Process, uint32(c.args[0])), &st)
	return Verdict{Done: err == nil && st.Mode&unix.S_IFMT == unix.S_IFIFO && slices.Contains(streams.Pipes, st.Ino)}
}
