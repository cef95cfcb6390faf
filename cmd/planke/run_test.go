package main

import (
	"strings"
	"syscall"
	"testing"
	"time"
)

func (d *desk) prompt(args ...string) *terminal {
	d.Helper()
	t := d.terminal("planke", append([]string{"run"}, args...)...)
	t.Shows("o once")
	return t
}

func TestRunOnce(t *testing.T) {
	d := newDesk(t)
	term := d.prompt("--session", "s", "deploy test; read -r line; echo \"read $line.\"; exit 7")
	term.Shows(`"deploy *"`, "opencode.json:6:7")
	term.Press("o")
	term.Shows("deployed test")
	term.Press("input\r")
	term.Shows("read input.")
	term.exits(7, "")
	d.run("s", "deploy test").exits(126, "deploy *")
}

func TestRunHearsAnImpatientAnswer(t *testing.T) {
	term := newDesk(t).terminal("planke", "run", "deploy test; read -r _")
	term.Shows("planke asks")
	for taps := 0; !strings.Contains(term.Shows(), "deployed test"); taps++ {
		if taps == 200 {
			t.Fatal("no key was taken")
		}
		term.Press("o")
		time.Sleep(150 * time.Millisecond)
	}
	term.Press("\r")
	term.exits(0, "")
}

func TestRunAlways(t *testing.T) {
	d := newDesk(t)
	term := d.prompt("--session", "s", "deploy test one")
	term.Press("a")
	term.Shows("always allow bash: deploy")
	term.Press("\x15\r") // an empty pattern is not taken
	term.Press("deploy *\r")
	term.Shows("deployed test one")
	term.exits(0, "")

	d.run("s", "deploy stage").exits(0, "deployed stage")
	d.run("s", "deploy prod").exits(126, "deploy prod *")
	d.run("other", "deploy stage").exits(126, "deploy *")
	d.detached("", "run", "--session", "s", "--agent", "review", "deploy stage").exits(126, "deploy *")
}

func TestRunAlwaysNeedsASession(t *testing.T) {
	term := newDesk(t).prompt("deploy test")
	term.Press("a")
	term.Shows("--session")
	term.Press("o")
	term.exits(0, "")
}

func TestRunReject(t *testing.T) {
	d := newDesk(t)
	term := d.prompt("deploy test")
	term.Press("rnot on a Friday\r")
	term.exits(126, "")
	term.Shows("planke: ", "rejected", "Friday", "!deployed")

	term = d.prompt("deploy test")
	term.Press("r\r")
	term.exits(126, "")
}

func TestRunIgnoresKeysNotMeantForIt(t *testing.T) {
	term := newDesk(t).terminal("planke", "run", "deploy test")
	term.Press("o\r")
	term.Shows("o once")
	term.Press("\x1b[200~go on\x1b[201~r\r")
	term.exits(126, "")
}

func TestRunTakesNoAnswerFromAWord(t *testing.T) {
	term := newDesk(t).prompt("deploy test")
	term.Press("logout\r\x03")
	term.exits(130, "")
}

func TestRunPromptsWithPipedInput(t *testing.T) {
	term := newDesk(t).terminal("sh", "-c", "echo o | planke run 'deploy test; tr o x' | tr a-z A-Z")
	term.Shows("o once", "!DEPLOYED")
	term.Press("o")
	term.Shows("DEPLOYED TEST\nX")
}

func TestRunPromptsTakeTurns(t *testing.T) {
	term := newDesk(t).terminal("sh", "-c",
		"planke run 'deploy one' >one & planke run 'deploy two' >two; wait; echo ran $(cat one two | wc -l).")
	if screen := term.Shows("o once"); strings.Count(screen, "planke asks") != 1 {
		t.Fatalf("want one prompt at a time:\n%s", screen)
	}
	term.Press("o")
	term.Shows("allowed once", "o once")
	term.Press("r\r")
	term.Shows("ran 1.")
}

func TestRunInterrupted(t *testing.T) {
	d := newDesk(t)
	term := d.terminal("sh", "-c",
		"before=$(stty -g); planke run 'deploy test'; echo status $?; [ $before = $(stty -g) ] && echo restored")
	term.Shows("o once")
	term.Press("\x03")
	term.Shows("status 130", "restored", "!deployed")

	term = d.prompt("deploy test")
	if err := term.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	term.exits(143, "")
}

func TestRunPassesSignalsOn(t *testing.T) {
	term := newDesk(t).terminal("planke", "run", "trap 'exit 9' TERM; echo ready; while sleep 0.05; do :; done")
	term.Shows("ready")
	if err := term.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	term.exits(9, "")
}

func TestRunShowsTextAsText(t *testing.T) {
	term := newDesk(t).prompt("deploy test '\x1b[2K\rls \u202e'")
	term.Shows(`$ deploy test '\x1b[2K\rls \u202e'`)
}
