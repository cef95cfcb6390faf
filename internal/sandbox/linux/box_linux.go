//go:build amd64 || arm64

package linux

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Box is a process that waits to become a confined command. It has the
// caller's working folder, open files and process group. At the level None there
// is no process, and the box cannot be started.
type Box struct {
	Level Level
	Why   string // why the level is not Full
	Blind bool   // this process may not read the box's memory, so no judge will be asked

	process Child
	ended   atomic.Bool
	link    *Link
	started bool
	paths   Paths
	masks   int // the file system of the hidden files' stand-ins, or 0
}

// Open starts a box at the highest level that this machine allows. The program
// must call [Init] when it starts.
func Open() (*Box, error) {
	b := new(Box)
	err := b.spawn(Full, namespaces())
	if err == nil {
		return b, nil
	}
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ENOMEM) || errors.Is(err, errDied) {
		return nil, err // a passing shortage must not lower the level
	}
	if errors.Is(err, unix.ENOSPC) {
		err = errors.New("their number is limited")
	}
	b.Why = "user namespaces are not available (" + err.Error() + ")"
	if err := b.spawn(Landlock, nil); errors.Is(err, errDied) {
		return nil, err
	} else if err != nil {
		b.Why += ", and " + err.Error()
	}
	return b, nil
}

var errDied = errors.New("the sandbox's process ended before the command began")

func (b *Box) spawn(level Level, attr *syscall.SysProcAttr) (err error) {
	if b.process, b.link, err = Spawn(attr, stageArg, level.String()); err != nil {
		return err
	}
	words, err := b.link.Receive()
	if err != nil {
		err = errDied
	} else if words[0] == failed {
		err = errors.New(words[1])
	}
	if err != nil {
		b.link.Close()
		b.process.Reap()
		return err
	}
	local := []unix.Iovec{{Base: new(byte), Len: 1}}
	_, err = unix.ProcessVMReadv(int(b.process), local, []unix.RemoteIovec{{Len: 1}}, 0)
	b.Level, b.Blind = level, !errors.Is(err, unix.EFAULT)
	return nil
}

// namespaces returns how to start a process that may mount. Root does without a
// user namespace where it can, since one would cost it the low ports; Landlock
// then keeps it out of other processes' views of the file system.
func namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS}
	if caps, err := capabilities(); err == nil && caps[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0 && landlockABI() >= minABI {
		return attr
	}
	attr.Cloneflags |= unix.CLONE_NEWUSER
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	attr.UidMappings, attr.GidMappings = identity("uid_map", os.Geteuid()), identity("gid_map", os.Getegid())
	return attr
}

// identity maps the caller's id to itself, and for root every id that exists.
func identity(file string, own int) (ids []syscall.SysProcIDMap) {
	if caps, err := capabilities(); err != nil || caps[0].Effective&(1<<unix.CAP_SETUID) == 0 {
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

// Start confines the box by the plan and runs the plan's command in it.
//
// The caller adopts the command's orphans, since it may read the arguments of
// its descendants only. It should have no other children.
func (b *Box) Start(plan Plan) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("adopting orphans: %w", err)
	}
	b.started, b.paths = true, plan.Paths.At(b.Level)
	if b.Level == Full {
		b.paths = mounts(b.paths)
	}
	plan.Paths = b.paths
	if sendPlan(b.link, plan) != nil {
		return nil // a signal ended the box, as Wait will tell
	}
	for {
		words, fd, err := b.link.receive()
		switch {
		case err != nil:
			return nil // the exec closed the link, or a signal did
		case words[0] == failed:
			return errors.New(words[1])
		case words[0] == filtered:
			go supervise(fd, plan.Judge)
		default:
			b.masks = fd
		}
	}
}

// Signal sends a signal to the command's first process, if it still runs.
func (b *Box) Signal(sig syscall.Signal) {
	if !b.ended.Load() {
		_ = unix.Kill(int(b.process), sig)
	}
}

// Wait returns the status of the command's first process, once that has ended.
func (b *Box) Wait() syscall.WaitStatus {
	for {
		var status syscall.WaitStatus
		if pid, err := syscall.Wait4(-1, &status, 0, nil); pid == int(b.process) || err != nil && !errors.Is(err, unix.EINTR) {
			b.ended.Store(true)
			return status
		}
	}
}

// Opened returns the hidden files that the command has tried to read.
func (b *Box) Opened() (opened []Path) {
	for i, p := range b.paths {
		var st unix.Stat_t
		if p.Access == Hide && b.masks != 0 && unix.Fstatat(b.masks, strconv.Itoa(i), &st, 0) == nil &&
			st.Mode&unix.S_IFMT == unix.S_IFREG && st.Atim.Sec != 0 {
			opened = append(opened, p)
		}
	}
	return opened
}

// Busy reports, after Wait, whether the command left anything in the background.
func (b *Box) Busy() bool {
	for {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return err == nil
		}
	}
}

// Close ends a box that was not started. For one that was, it returns when all
// that the command left in the background has ended.
func (b *Box) Close() {
	if b.Level == None {
		return
	}
	b.link.Close()
	if !b.started {
		b.process.Reap()
		return
	}
	for {
		if _, err := syscall.Wait4(-1, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
