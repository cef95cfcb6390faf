//go:build amd64 || arm64

package linux

import "golang.org/x/sys/unix"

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
