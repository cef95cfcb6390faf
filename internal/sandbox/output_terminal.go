package sandbox

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// A terminal connects the user's terminal to the one that the command has for
// itself. The user's is in raw mode meanwhile, so that the command's does the
// echo, the line editing and Ctrl-C, just as the command sets them.
type terminal struct {
	relay *relay
	user  int // our descriptor of the user's terminal
	inner int // and of the outer end of the command's

	signals chan os.Signal

	mu     sync.Mutex
	cooked *term.State // how the user's was set, while it is raw
	pauses int
	closed bool
}

// mayReadTerminal reports whether what is typed at a terminal is meant for us,
// and not for the shell that has us in the background.
func mayReadTerminal(fd int) bool {
	foreground, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return err != nil || foreground == syscall.Getpgrp()
}

// openTerminal makes the terminal of a relay the command's for input too.
func openTerminal(r *relay) (t *terminal, err error) {
	t = &terminal{relay: r, signals: make(chan os.Signal, 4)}
	if t.user, err = duplicate(unix.Stdin); err != nil {
		return nil, err
	}
	if t.inner, err = duplicate(r.from); err != nil {
		return nil, err
	}
	settings, err := term.GetState(t.user)
	if err != nil {
		return nil, err
	}
	if err := term.Restore(int(r.inner.Fd()), settings); err != nil {
		return nil, err
	}
	signal.Notify(t.signals, unix.SIGWINCH, unix.SIGCHLD)
	t.adjust(0)
	go t.relayKeys()
	go t.follow()
	return t, nil
}

// adjust changes the number of pauses, and takes or gives back the user's terminal.
func (t *terminal) adjust(pauses int) {
	t.relay.mu.Lock()
	defer t.relay.mu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pauses += pauses
	switch wanted := t.pauses == 0 && mayReadTerminal(t.user); {
	case wanted && t.cooked == nil:
		t.cooked, _ = term.MakeRaw(t.user)
	case !wanted && t.cooked != nil:
		t.relay.catchUp()
		_ = term.Restore(t.user, t.cooked)
		t.cooked = nil
	}
	t.relay.raw = t.cooked != nil
}

// pause gives the user's terminal back until resume is called.
func (t *terminal) pause() (resume func()) {
	t.adjust(+1)
	return func() { t.adjust(-1) }
}

// relayKeys passes on what the user types.
func (t *terminal) relayKeys() {
	const glance = 50 * time.Millisecond // a shell gives no sign when it moves a running job to the foreground
	defer unix.Close(t.inner)            // or a server would never learn that the terminal is gone
	keys := make([]byte, 4096)
	for {
		await(t.user, false, glance)
		t.mu.Lock()
		n, taken, closed := 0, t.cooked != nil, t.closed
		if taken && await(t.user, false, 0) {
			if n, _ = unix.Read(t.user, keys); n <= 0 {
				closed = true // it has hung up
			}
		}
		t.mu.Unlock()
		switch {
		case closed:
			return
		case taken:
			_ = writeAll(t.inner, keys[:n])
		default:
			time.Sleep(glance)
			t.adjust(0)
		}
	}
}

// follow keeps the size of the command's terminal, and stops this job when the
// command stops, as after Ctrl-Z.
func (t *terminal) follow() {
	for sig := range t.signals {
		leader, _ := unix.IoctlGetInt(t.inner, unix.TIOCGPGRP) // which takes the foreground before it stops
		if sig == unix.SIGCHLD && leader > 0 && linux.Stopped(leader) {
			resume := t.pause()
			_ = unix.Kill(0, unix.SIGTSTP)
			time.Sleep(50 * time.Millisecond) // in which the signal arrives
			resume()
			_ = unix.Kill(leader, unix.SIGCONT)
		}
		t.relay.whileOpen(t.relay.resize)
	}
}

// close gives the user's terminal back for good. What a server prints later goes
// to it as it is.
func (t *terminal) close() {
	signal.Stop(t.signals)
	t.pause()
	t.relay.whileOpen(func() { _, _ = term.MakeRaw(t.relay.from) })
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	unix.Close(t.user)
}
