//go:build amd64 || arm64

package linux

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Open starts a box with every feature that this machine allows. The program
// must call [Init] when it starts.
func Open() (*Box, error) {
	b, err := open(withMounts, namespaces())
	switch {
	case err == nil:
		return b, nil
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.ENOMEM), errors.Is(err, errDied):
		return nil, err // a passing shortage must not lower the level
	case errors.Is(err, unix.ENOSPC):
		err = errors.New("their number is limited")
	}
	why := "user namespaces are not available (" + err.Error() + ")"
	if b, err = open(withLandlock, nil); err != nil {
		return nil, err
	}
	if b.Landlock == 0 {
		why += ", the kernel has no Landlock or one from before Linux 5.19"
	}
	b.Why = strings.TrimSuffix(why+", and "+b.Why, ", and ")
	return b, nil
}

// OpenWatched starts a box that has only the judge. Mounts and Landlock keep a
// command from seeing which files and ports other processes hold.
func OpenWatched() (*Box, error) { return open(watchedOnly, nil) }

var errDied = errors.New("the sandbox's process ended before the command began")

func open(mode string, attr *syscall.SysProcAttr) (*Box, error) {
	process, link, err := Spawn(attr, stageArg, mode)
	if err != nil {
		return nil, err
	}
	b := &Box{process: process, link: link}
	var r report
	if _, err = link.Receive(&r); err != nil {
		err = errDied
	} else if r.Failure != "" {
		err = errors.New(r.Failure)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	b.Features = r.Features
	// An address that is not mapped fails differently where reading is forbidden.
	local := []unix.Iovec{{Base: new(byte), Len: 1}}
	_, err = unix.ProcessVMReadv(int(process), local, []unix.RemoteIovec{{Len: 1}}, 0)
	b.Memory = errors.Is(err, unix.EFAULT)
	if !b.ConfinesWrites() && !b.Supervised() {
		b.Close()
		return &Box{Features: b.Features}, nil
	}
	return b, nil
}

// namespaces returns how to start a process that may mount. Root does without a
// user namespace where it can, since one would cost it the low ports; Landlock
// then keeps it out of other processes' views of the file system.
func namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS}
	if capable(unix.CAP_SYS_ADMIN) && landlockVersion() > 0 {
		return attr
	}
	attr.Cloneflags |= unix.CLONE_NEWUSER
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	attr.UidMappings, attr.GidMappings = identity("uid_map", os.Geteuid()), identity("gid_map", os.Getegid())
	return attr
}

// identity maps the caller's id to itself, and for root every id that exists.
func identity(file string, own int) (ids []syscall.SysProcIDMap) {
	if !capable(unix.CAP_SETUID) {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	data, _ := os.ReadFile("/proc/self/" + file)
	for line := range strings.Lines(string(data)) {
		var id, outer, size int
		if _, err := fmt.Sscan(line, &id, &outer, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: id, HostID: id, Size: size})
		}
	}
	return ids
}

// AdoptOrphans makes this process the parent of its descendants when theirs ends.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func (b *Box) startConfined(cmd Command, streams Streams, judge Judge, network Network) error {
	cmd.Connects = cmd.Sockets && mayTakeFiles(b.process)
	if b.link.Send(order{cmd, streams.Terminal, b.Supervised()}, streams.descriptors()...) != nil {
		return nil // a signal ended the box, as Wait will tell
	}
	for {
		var r report
		fds, err := b.link.Receive(&r)
		switch {
		case err != nil:
			return nil // the exec closed the link, or a signal did
		case r.Failure != "":
			return errors.New(r.Failure)
		}
		go supervise(fds[0], streams, judge, network)
	}
}
