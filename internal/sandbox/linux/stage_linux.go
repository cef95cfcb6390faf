//go:build amd64 || arm64

package linux

// This file is the box's own process, from its start until it becomes the
// command.

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const stageArg = "__confine"

// The box's messages begin with one of these.
const (
	ready    = "ready"
	failed   = "failed"   // with the cause
	masked   = "masked"   // with the file system of the masks
	filtered = "filtered" // with the seccomp listener
)

// Init takes over, and never returns, if this process was started by [Open].
func Init() {
	if len(os.Args) != 4 || os.Args[1] != stageArg {
		return
	}
	runtime.LockOSThread() // capabilities, Landlock and seccomp belong to a thread
	link := Parent()
	_ = link.Send(failed, stage(os.Args[2], link).Error())
	os.Exit(1)
}

// stage returns only if it fails.
func stage(levelName string, link *Link) error {
	var level Level
	if err := level.UnmarshalText([]byte(levelName)); err != nil {
		return err
	}
	if err := try(level); err != nil {
		return err
	}
	if err := link.Send(ready); err != nil {
		return err
	}
	plan, err := receivePlan(link)
	if err != nil {
		return err
	}
	if err := confine(level, plan.Paths, link); err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", plan.Program, syscall.Exec(plan.Program, plan.Args, plan.Env))
}

func sendPlan(link *Link, plan Plan) error {
	var paths []string
	for _, p := range plan.Paths {
		paths = append(paths, p.Name, string(rune('0'+p.Access)), p.Text)
	}
	return errors.Join(link.Send(append([]string{plan.Program}, plan.Args...)...), link.Send(plan.Env...), link.Send(paths...))
}

func receivePlan(link *Link) (Plan, error) {
	var parts [3][]string
	for i := range parts {
		var err error
		if parts[i], err = link.Receive(); err != nil {
			return Plan{}, err
		}
	}
	plan := Plan{Program: parts[0][0], Args: parts[0][1:], Env: parts[1]}
	for p := range slices.Chunk(parts[2], 3) {
		plan.Paths = append(plan.Paths, Path{Name: p[0], Access: Access(p[1][0] - '0'), Text: p[2]})
	}
	return plan, nil
}

// try reports whether the level can be reached. Ubuntu lets anyone make a user
// namespace, and refuses only the first mount in it.
func try(level Level) error {
	if level == Full {
		// Mounts made outside still arrive, but none of ours leaves.
		if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
			return fmt.Errorf("mount: %w", err)
		}
		if err := unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Propagation: unix.MS_SLAVE}); err != nil {
			return fmt.Errorf("mount_setattr: %w", err)
		}
	} else if landlockABI() < minABI {
		return errors.New("the kernel has no Landlock, or one from before Linux 5.19")
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("no_new_privs: %w", err)
	}
	return tryListener()
}

func confine(level Level, paths Paths, link *Link) error {
	if level == Full {
		masks, err := mount(paths)
		if err != nil {
			return err
		}
		if masks != 0 {
			if err := link.sendFile(masked, masks); err != nil {
				return err
			}
		}
	}
	if err := landlock(paths, level); err != nil {
		return fmt.Errorf("landlock: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	listener, err := installFilter(filter())
	if err != nil {
		return err
	}
	defer unix.Close(listener)
	return link.sendFile(filtered, listener)
}

func capabilities() (caps [2]unix.CapUserData, err error) {
	err = unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &caps[0])
	return caps, err
}

// dropCapabilities leaves root what it needs to work on other users' files and
// to run servers, and other users nothing. With no_new_privs, no exec regains any.
func dropCapabilities() error {
	caps, err := capabilities()
	if err != nil {
		return err
	}
	var keep uint32
	if os.Geteuid() == 0 {
		keep = caps[0].Permitted & (1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
			1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_NET_RAW)
	}
	caps = [2]unix.CapUserData{{Effective: keep, Permitted: keep}}
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &caps[0])
}
