package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/approve"
)

// A terminal is borrowed for one prompt. It is driven by hand, since a full
// UI sends queries whose late replies would become the command's input.
type terminal struct {
	file    *os.File
	fd      int
	out     io.Writer
	saved   *term.State
	turn    *os.File
	signals chan os.Signal

	decoder uv.EventDecoder
	unread  []byte
	pasting bool
}

func openTerminal(stateDir string) (*terminal, error) {
	t := &terminal{file: os.Stdin, signals: make(chan os.Signal, 1)}
	if flags, _ := unix.FcntlInt(0, unix.F_GETFL, 0); !term.IsTerminal(0) || flags&unix.O_ACCMODE != unix.O_RDWR {
		file, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		t.file = file
	}
	t.fd = int(t.file.Fd())
	t.turn = takeTurn(stateDir)
	if err := t.claim(); err != nil {
		t.close()
		return nil, err
	}
	t.out = &colorprofile.Writer{Forward: t.file, Profile: colorprofile.Env(os.Environ())}
	fmt.Fprint(t.file, ansi.SetModeBracketedPaste)
	return t, nil
}

// takeTurn waits until no other planke prompts on this terminal, so that a key
// cannot reach the wrong one. Closing the file ends the turn. Each terminal
// session has one byte of the file to lock; without the file, nobody waits.
func takeTurn(stateDir string) *os.File {
	if stateDir == "" || os.MkdirAll(stateDir, 0o700) != nil {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(stateDir, "prompt.lock"), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil
	}
	sid, _ := unix.Getsid(0)
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(sid), Len: 1}
	for errors.Is(unix.FcntlFlock(file.Fd(), unix.F_SETLKW, &lock), unix.EINTR) {
		continue
	}
	return file
}

// claim takes the keyboard, unless it is another program's.
func (t *terminal) claim() error {
	group, _ := unix.Getpgid(0)
	if front, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP); err == nil && front > 0 && front != group {
		return errors.New("running in the background")
	}
	modes, err := unix.IoctlGetTermios(t.fd, getTermios)
	if err != nil {
		return err
	}
	if t.file != os.Stdin && modes.Lflag&unix.ICANON == 0 {
		return errors.New("a full-screen program has the terminal")
	}
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(sig) { // as under nohup, which the command must inherit
			signal.Notify(t.signals, sig)
		}
	}
	t.saved, err = term.MakeRaw(t.fd)
	return err
}

func (t *terminal) close() {
	if t.saved != nil {
		fmt.Fprint(t.file, ansi.ResetModeBracketedPaste)
		_ = term.Restore(t.fd, t.saved) // fails only if the terminal is gone
	}
	signal.Stop(t.signals)
	if t.turn != nil {
		t.turn.Close()
	}
	if t.file != os.Stdin {
		t.file.Close()
	}
}

func (t *terminal) size() (width, height int) {
	if width, height, err := term.GetSize(t.fd); err == nil && width > 0 {
		return width, height
	}
	return 80, 24
}

func (t *terminal) print(l line) { fmt.Fprint(t.out, l, "\r\n") }

func (t *terminal) redraw(l line) {
	fmt.Fprint(t.file, "\r", ansi.EraseLineRight)
	fmt.Fprint(t.out, strings.TrimRight(l.String(), " "))
}

// settle throws keys away until none has come for a moment. They were meant
// for something other than an ask that has only just appeared. One key that is
// tapped again and again is an impatient answer, and does not prolong that.
func (t *terminal) settle(ctx context.Context) error {
	var last tea.Msg
	for lastAt, end := time.Now(), time.Now().Add(settleTime); ; lastAt = time.Now() {
		quiet, cancel := context.WithDeadline(ctx, end)
		msg, err := t.read(quiet)
		cancel()
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return ctx.Err()
		case err != nil:
			return err
		case msg != last || time.Since(lastAt) < repeatTime:
			end = time.Now().Add(settleTime)
		}
		last = msg
	}
}

// read returns the next key or piece of pasted text.
func (t *terminal) read(ctx context.Context) (tea.Msg, error) {
	for {
		if len(t.unread) == 0 {
			if err := t.fill(ctx); err != nil {
				return nil, err
			}
		}
		n, event := t.decoder.Decode(t.unread)
		t.unread = t.unread[max(n, 1):]
		switch event := event.(type) {
		case uv.PasteStartEvent:
			t.pasting = true
		case uv.PasteEndEvent:
			t.pasting = false
		case uv.KeyPressEvent:
			switch {
			case event.String() == "ctrl+c":
				return nil, Interrupted{syscall.SIGINT}
			case !t.pasting:
				return tea.KeyPressMsg(event), nil
			case event.Text == "":
				return tea.PasteMsg{Content: " "}, nil
			}
			return tea.PasteMsg{Content: event.Text}, nil
		}
	}
}

// fill waits for input. It leaves no read pending, which would take a key from
// the command. It uses select because macOS cannot poll a terminal.
func (t *terminal) fill(ctx context.Context) error {
	for {
		select {
		case sig := <-t.signals:
			return Interrupted{sig.(syscall.Signal)}
		case <-ctx.Done():
			return ctx.Err()
		default:
		}
		var ready unix.FdSet
		ready.Set(t.fd)
		timeout := unix.NsecToTimeval(int64(50 * time.Millisecond))
		n, err := unix.Select(t.fd+1, &ready, nil, nil, &timeout)
		timedOut := n == 0 && err == nil
		if timedOut || errors.Is(err, unix.EINTR) {
			continue
		}
		buf := make([]byte, 4096)
		if n, err = t.file.Read(buf); err != nil {
			return approve.ErrNobody
		}
		t.unread = buf[:n]
		return nil
	}
}
