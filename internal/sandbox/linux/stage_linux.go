//go:build amd64 || arm64

package linux

// This file is the box's own process, from its start until it becomes the
// command.

import (
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const stageArg = "__confine"

// The second argument of the box's process says which features it is to try.
const (
	withMounts   = "mounts" // and all the others
	withLandlock = "landlock"
	watchedOnly  = "watched"
)

// A report is a message from the box. The first has its features, and the next
// comes with the seccomp listener.
type report struct {
	Features Features
	Failure  string
}

// An order is the one message to the box. It comes with the command's streams.
type order struct {
	Command    Command
	Terminal   bool // as in Streams
	Supervised bool
}

// Init takes over, and never returns, if this process was started by [Open].
func Init() {
	if len(os.Args) != 4 || os.Args[1] != stageArg {
		return
	}
	runtime.LockOSThread() // capabilities, Landlock and seccomp belong to a thread
	link := Parent()
	_ = link.Send(report{Failure: stage(os.Args[2], link).Error()})
	os.Exit(1)
}

// stage returns only if it fails.
func stage(mode string, link *Link) error {
	features, err := try(mode)
	if err != nil {
		return err
	}
	if err := link.Send(report{Features: features}); err != nil {
		return err
	}
	var o order
	fds, err := link.Receive(&o)
	if err != nil {
		return err
	}
	if err := takeStreams(fds, o.Terminal); err != nil {
		return fmt.Errorf("connecting the command's output: %w", err)
	}
	if err := confine(features, o, link); err != nil {
		return err
	}
	cmd := o.Command
	return fmt.Errorf("%s: %w", cmd.Program, syscall.Exec(cmd.Program, cmd.Args, cmd.Env))
}

// try returns the features that work. It fails if mounts are asked for and do
// not: Ubuntu lets anyone make a user namespace, and refuses the first mount in it.
func try(mode string) (f Features, _ error) {
	if f.Mounts = mode == withMounts; f.Mounts {
		// Mounts made outside still arrive, but none of ours leaves.
		if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
			return f, fmt.Errorf("mount: %w", err)
		}
		if err := unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Propagation: unix.MS_SLAVE}); err != nil {
			return f, fmt.Errorf("mount_setattr: %w", err)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return Features{Why: "no_new_privs: " + err.Error()}, nil
	}
	if mode != watchedOnly {
		f.Landlock = landlockVersion()
	}
	err := tryListener()
	if f.Listener = err == nil; err != nil {
		f.Why = err.Error()
	}
	return f, nil
}

func confine(f Features, o order, link *Link) error {
	if f.Mounts {
		if err := mount(mounts(o.Command.Paths.Enforced(true)), o.Supervised); err != nil {
			return err
		}
	}
	if f.Landlock > 0 {
		if err := landlock(o.Command, f); err != nil {
			return fmt.Errorf("landlock: %w", err)
		}
	}
	if f.ConfinesWrites() {
		if err := dropCapabilities(); err != nil {
			return fmt.Errorf("dropping capabilities: %w", err)
		}
	}
	if !o.Supervised {
		_, _ = seccomp(filter(nil), 0) // a kernel without seccomp is named in Features.Why
		return nil
	}
	trapped := append(trapFilter(), streamFilter()...)
	if o.Command.Sockets {
		trapped = append(trapped, socketFilter()...)
	}
	listener, err := installFilter(filter(trapped))
	if err != nil {
		return err
	}
	defer unix.Close(listener)
	// The filter may trap the sending itself, but it binds only this thread.
	sent := make(chan error)
	go func() { sent <- link.Send(report{}, listener) }()
	return <-sent
}

func capabilities() (caps [2]unix.CapUserData, err error) {
	err = unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &caps[0])
	return caps, err
}

func capable(capability uint) bool {
	caps, err := capabilities()
	return err == nil && caps[0].Effective&(1<<capability) != 0
}

// dropCapabilities leaves root what it needs to work on other users' files and
// to run servers, and other users nothing. With no_new_privs, no exec regains any.
func dropCapabilities() error {
	const files = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID
	const servers = 1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID |
		1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_NET_RAW
	caps, err := capabilities()
	if err != nil {
		return err
	}
	var keep uint32
	if os.Geteuid() == 0 {
		keep = caps[0].Permitted & (files | servers)
	}
	caps = [2]unix.CapUserData{{Effective: keep, Permitted: keep}}
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &caps[0])
}
