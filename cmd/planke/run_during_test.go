package main

import (
	"os"
	"testing"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/sandbox"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// newSafeDesk returns a desk in safe mode whose script reset.sh starts dropdb,
// which is a stub.
func newSafeDesk(t *testing.T) *desk {
	if !sandbox.Containment(live.New(func(string) string { return "" }), plan.Request{Start: t.TempDir()}).Commands {
		t.Skip("the sandbox cannot judge the programs that a command starts here")
	}
	d := newDesk(t)
	d.write("shop/reset.sh", "echo before; dropdb shop; echo status $?\n")
	if err := os.Symlink("/bin/echo", d.home+"/bin/dropdb"); err != nil {
		t.Fatal(err)
	}
	d.detached("", "auto", "safe").exits(0, "Safe mode is on")
	return d
}

func TestAskDuringAtTheTerminal(t *testing.T) {
	d := newSafeDesk(t)
	term := d.prompt("--session", "s", "sh reset.sh")
	term.Shows("before", "This is running", "? bash dropdb shop")
	term.Press("o")
	term.Shows("status 0")
	term.exits(0, "")

	d.run("s", "sh reset.sh").exits(0, "status 126")
	d.detached("", "log").exits(0, "↳ bash dropdb shop")
}

func TestAskDuringInTheConsole(t *testing.T) {
	d := newSafeDesk(t)
	console := d.console()
	waiting := d.run("s", "sh reset.sh")
	console.Takes("sh reset.sh")
	console.Shows("? bash dropdb shop")
	console.Press("a\r")
	waiting.exits(0, "status 0")
	d.run("s", "sh reset.sh; true").exits(0, "status 0")
}
