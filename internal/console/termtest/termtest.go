// Package termtest lets tests use a program as a person does: on a
// pseudo-terminal, by what its screen shows.
package termtest

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Patience is how long a test waits for something that takes a moment.
const Patience = time.Minute

// A Terminal has 80 columns and 24 rows.
type Terminal struct {
	t   *testing.T
	pty *os.File

	mu     sync.Mutex
	screen *vt.Emulator
	bells  int
}

// Start starts cmd on a new terminal. The caller has to wait for it.
func Start(t *testing.T, cmd *exec.Cmd) *Terminal {
	t.Helper()
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	term := &Terminal{t: t, pty: file, screen: vt.NewEmulator(80, 24)}
	term.screen.SetCallbacks(vt.Callbacks{Bell: func() { term.bells++ }})
	go func() { _, _ = io.Copy(term, file) }()
	go func() { _, _ = io.Copy(file, term.screen) }() // replies to queries
	return term
}

// Write draws on the screen.
func (t *Terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Write(p)
}

// Bells returns how often the bell has rung.
func (t *Terminal) Bells() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bells
}

// HangUp closes the terminal, as closing its window does.
func (t *Terminal) HangUp() { t.pty.Close() }

// Press types keys.
func (t *Terminal) Press(keys string) {
	t.t.Helper()
	if _, err := t.pty.WriteString(keys); err != nil {
		t.t.Fatal(err)
	}
}

// Shows waits until the screen holds each text, but none of those behind a "!",
// and returns it.
func (t *Terminal) Shows(texts ...string) string {
	t.t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(20 * time.Millisecond) {
		t.mu.Lock()
		screen, ok := t.screen.String(), true
		t.mu.Unlock()
		for _, text := range texts {
			text, absent := strings.CutPrefix(text, "!")
			ok = ok && strings.Contains(screen, text) != absent
		}
		if ok {
			return screen
		}
		if time.Now().After(deadline) {
			t.t.Fatalf("want %q on the screen:\n%s", texts, screen)
		}
	}
}

// Takes waits until the console has selected an ask that starts with command,
// and takes an answer to it.
func (t *Terminal) Takes(command string) {
	t.t.Helper()
	t.Shows("│ $ "+command, "o once", "! new ")
}
