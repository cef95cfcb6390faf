package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func (d *desk) console() *terminal {
	d.Helper()
	t := d.terminal("planke", "console")
	t.Shows("Nothing is waiting")
	return t
}

func TestConsoleOnceAndReject(t *testing.T) {
	d := newDesk(t)
	console := d.console()
	run := d.run("s", "deploy one")
	console.Takes("deploy one")
	console.Shows("~/shop", "run/build", `"deploy *"`, "opencode.json:6:7")
	console.Press("o")
	run.exits(0, "deployed one")

	run = d.run("s", "deploy two")
	console.Takes("deploy two")
	console.Press("ruse a branch\r")
	run.exits(126, "use a branch")
	console.Shows("✓ once", "✗ rejected")

	console.Press("q")
	console.exits(0, "")
	if n := console.Bells(); n != 2 {
		t.Errorf("%d bells for two asks", n)
	}
}

func TestConsoleAlwaysAndRevoke(t *testing.T) {
	d := newDesk(t)
	console := d.console()
	first := d.run("s", "deploy test one")
	console.Shows("Asks 1")
	covered, other := d.run("s", "deploy test two"), d.run("other", "deploy test three")
	console.Shows("Asks 3")
	console.Takes("deploy test one")
	console.Press("a\r")
	first.exits(0, "deployed test one")
	covered.exits(0, "deployed test two")

	console.Takes("deploy test three")
	console.Press("r\r")
	other.exits(126, "")
	d.run("s", "deploy test four").exits(0, "deployed test four")
	d.run("s", "deploy prod").exits(126, "deploy prod *")

	console.Shows("Grants 1")
	console.Press("3x")
	console.Shows("revoked", "!Grants 1")
	d.run("s", "deploy test five")
	console.Shows("Asks 1")
}

func TestConsoleSaves(t *testing.T) {
	d := newDesk(t)
	d.detached("", "trust", "--yes").exits(0, "")
	console := d.console()
	run := d.run("s", "deploy test")
	console.Takes("deploy test")
	console.Press("a\x15deploy *\t\r")
	run.exits(0, "deployed test")
	console.Shows("saved 1 rule in ~/shop/opencode.json")

	d.run("other", "deploy stage").exits(0, "deployed stage")
	d.run("other", "deploy prod").exits(126, "deploy prod *")
	rules, err := os.ReadFile(filepath.Join(d.project, "opencode.json"))
	if err != nil || !strings.Contains(string(rules), "// Deploying needs a person.") {
		t.Errorf("the comment is lost: %v\n%s", err, rules)
	}
}

func TestConsoleAuto(t *testing.T) {
	d := newDesk(t)
	console := d.console()
	waiting := d.run("s", "deploy one")
	console.Shows("Asks 1", "auto off")
	console.Press("\x10auto\r")
	console.Shows("AUTO MODE is on for shop")
	waiting.exits(0, "deployed one")
	d.run("other", "deploy two").exits(0, "deployed two")
	d.run("other", "deploy prod").exits(126, "deploy prod *")

	console.Press("\x10off\r")
	console.Shows("auto off", "!AUTO MODE")
	d.run("s", "deploy three")
	console.Takes("deploy three")
}

func TestConsoleDies(t *testing.T) {
	d := newDesk(t)
	console := d.console()
	payload, err := json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "session_id": "c", "cwd": d.project, "permission_mode": "default",
		"tool_name": "Bash", "tool_input": map[string]any{"command": "deploy three"},
	})
	if err != nil {
		t.Fatal(err)
	}
	alone, attended := d.run("s", "deploy one"), d.terminal("planke", "run", "deploy two")
	hook := d.detached(string(payload), "hook", "claude")
	console.Shows("Asks 3")
	attended.Shows("waiting for an answer in the console")
	console.kill()

	alone.exits(126, "deploy *")
	hook.exits(0, `"permissionDecision":"ask"`)
	attended.Shows("o once")
	attended.Press("o")
	attended.Shows("deployed two")
	d.console() // takes the dead one's place
}

func TestConsoleLosesItsTerminal(t *testing.T) {
	d := newDesk(t)
	console := d.terminal("sh", "-c", "trap '' HUP; exec planke console")
	console.Shows("Nothing is waiting")
	run := d.run("s", "deploy one")
	console.Shows("Asks 1")
	console.HangUp()
	run.exits(126, "deploy *")
}

func TestCallerDies(t *testing.T) {
	d := newDesk(t)
	console := d.console()
	run := d.run("s", "deploy one")
	console.Takes("deploy one")
	run.kill()
	console.Shows("Nothing is waiting", "!deploy one")
}

func TestOneConsole(t *testing.T) {
	d := newDesk(t)
	d.console()
	second := d.terminal("planke", "console")
	second.Shows("a console is open already")
	second.exits(2, "")
}

func TestConsoleAnswersFifty(t *testing.T) {
	d := newDesk(t)
	console := d.console()
	runs := map[string]*process{}
	for i := range 50 {
		job := fmt.Sprintf("job%02d", i)
		runs[job] = d.run("s", "deploy "+job)
	}
	selected := regexp.MustCompile(`│ \$ deploy (job\d\d)`)
	last := "nothing"
	for left := 50; left > 0; left-- {
		screen := console.Shows(fmt.Sprintf("Asks %d ", left), "│ $ deploy job", "!│ $ deploy "+last, "! new ")
		job := selected.FindStringSubmatch(screen)[1]
		if left%5 == 0 {
			console.Press("o")
			runs[job].exits(0, "deployed "+job)
		} else {
			console.Press("rnot " + job + "\r")
			runs[job].exits(126, "not "+job)
		}
		last = job
	}
	console.Shows("Nothing is waiting")
}

func TestConsoleUndoes(t *testing.T) {
	d := newDesk(t)
	d.write("shop/notes.md", "mine\n")
	console := d.console()
	d.run("s", "rm notes.md").exits(0, "")
	console.Shows("rm notes.md")
	console.Press("c")
	console.Shows("Changes of call 1", "notes.md")
	console.Press("u")
	console.Shows("undone")
	d.run("s", "cat notes.md").exits(0, "mine")
}
