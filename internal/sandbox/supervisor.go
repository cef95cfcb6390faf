package sandbox

import (
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/sandbox/linux"
)

const supervisorArg = "__supervise"

// The supervisor's one reply begins with one of these.
const (
	failed  = "failed"  // with the cause; nothing ran
	bare    = "bare"    // the command is to run without a sandbox
	ended   = "ended"   // with the wait status
	lingers = "lingers" // the same, but something is left to supervise
)

// supervise is the life of the supervisor's process.
func supervise(front *linux.Link) {
	words, _ := front.Receive()
	req, ok := requestOf(words)
	command, err := front.Receive()
	if !ok || err != nil {
		return
	}
	inherited := inheritedFiles()
	notes := newNotes()
	percent := debug.SetGCPercent(-1) // until the command proves to be a long one
	box, j, err := start(req, command, notes)
	if box != nil {
		defer box.Close()
	}
	if err != nil {
		_ = front.Send(failed, err.Error())
		return
	}
	if j == nil {
		_ = front.Send(bare)
		return
	}

	// Whoever waits for the end of the command's output must not wait for us.
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		for _, fd := range inherited {
			_ = unix.Dup2(null, fd)
		}
	}
	_ = os.Chdir("/")
	time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(percent) })
	go forward(front, box)
	status := box.Wait()
	j.explain(status, box.Opened())
	notes.close()
	reply := ended
	if box.Busy() {
		reply = lingers
	}
	_ = front.Send(reply, strconv.Itoa(int(status)))
}

// start runs the command in a box. It returns no judge if the command is to run
// without one.
func start(req Request, command []string, notes *notes) (*linux.Box, *judge, error) {
	var p *policy
	var l *layout
	loaded := make(chan error)
	go func() { // while the box's process starts
		var err error
		if p, err = loadPolicy(live.New(nil), req); err == nil && !p.unconfined() {
			l = p.layout()
		}
		loaded <- err
	}()
	box, boxErr := linux.Open()
	if err := <-loaded; err != nil || l == nil {
		return box, nil, err
	}
	if boxErr != nil {
		return box, nil, fmt.Errorf("starting the sandbox: %w", boxErr)
	}
	p.announce(box, notes)
	if err := p.meets(box.Level, box.Why); err != nil || box.Level == linux.None {
		return box, nil, err
	}

	// The box stays in the caller's process group, for Ctrl-C and for hosts that
	// kill the group. The supervisor leaves it, for the servers that do too.
	_, _ = unix.Setsid()
	if l.partial {
		notes.say(fmt.Sprintf("the project has more than %d files, and those in its deepest folders are not hidden", projectLimit))
	}
	env := l.prepare(box.Level)
	j := newJudge(l, box.Level, notes)
	err := box.Start(linux.Plan{Program: command[0], Args: command[1:], Env: env, Paths: l.paths, Judge: j})
	if err != nil {
		err = fmt.Errorf("starting the sandbox: %w", err)
	}
	return box, j, err
}

// forward passes on the signals that the front process gets, its death included.
func forward(front *linux.Link, box *linux.Box) {
	for {
		words, err := front.Receive()
		if err != nil {
			box.Signal(unix.SIGKILL)
			return
		}
		number, _ := strconv.Atoi(words[0])
		box.Signal(syscall.Signal(number))
	}
}

// inheritedFiles returns the descriptors that came from the caller.
func inheritedFiles() (fds []int) {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, e := range entries {
		fd, _ := strconv.Atoi(e.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}
