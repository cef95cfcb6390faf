package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

var (
	mainAgent = plan.Caller{}
	reviewer  = plan.Caller{Agent: "review", Via: "build"}
)

// A noteWorld is one session in a project that denies deploy.
type noteWorld struct {
	*testing.T
	home string
}

func newNoteWorld(t *testing.T) noteWorld {
	w := noteWorld{t, t.TempDir()}
	rules := []byte(`{"permission": {"bash": {"deploy *": "deny"}}}`)
	if err := os.WriteFile(w.home+"/opencode.json", rules, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(w.home)
	return w
}

func (w noteWorld) getenv(name string) string { return map[string]string{"HOME": w.home}[name] }

// send leaves the note for a call, after making the earlier ones an hour older.
func (w noteWorld) send(caller plan.Caller, stamp, command string, approved bool) {
	files, _ := filepath.Glob(w.home + "/.local/state/planke/notes/*")
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil || os.Chtimes(file, time.Time{}, info.ModTime().Add(-time.Hour)) != nil {
			w.Fatal("cannot age", file)
		}
	}
	run := plan.Request{Session: "s", Start: w.home, Command: command, Callers: []plan.Caller{caller}, Approved: approved}
	if err := leaveNote(w.getenv, "s", command, note{Run: run, Thread: caller.Agent, Stamp: stamp}); err != nil {
		w.Fatal(err)
	}
}

func (w noteWorld) wantRun(approved bool, callers ...plan.Caller) {
	w.Helper()
	const command = "make"
	run, err := (&Host{Host: &spec.Claude}).Noted(w.getenv, "s", command)
	if err != nil || run.Command != command || run.Approved != approved || !slices.Equal(run.Callers, callers) {
		w.Errorf("got %+v, %v; want %v, approved %v", run, err, callers, approved)
	}
}

func TestAnOldNoteStillCounts(t *testing.T) {
	w := newNoteWorld(t)
	w.send(reviewer, "1", "make", false)
	w.send(mainAgent, "2", "make", true)
	w.wantRun(false, mainAgent, reviewer)
	w.wantRun(false, mainAgent, reviewer)

	dropNotes(w.getenv, "s", reviewer.Agent)
	w.wantRun(true, mainAgent)
	w.wantRun(false, mainAgent) // an approval is for one run
}

func TestACommandWithoutANoteMayBeAnySubagents(t *testing.T) {
	w := newNoteWorld(t)
	w.send(reviewer, "1", "make", false)
	w.send(reviewer, "2", "make", false)
	w.wantRun(false, reviewer)
	w.wantRun(false, reviewer)
	w.wantRun(false, mainAgent, reviewer)

	if _, err := (&Host{Host: &spec.Claude}).Noted(w.getenv, "s", "deploy web"); err == nil {
		t.Error("a denied command that no hook has seen may run")
	}
}

func TestANoteHoldsNoCommand(t *testing.T) {
	w := newNoteWorld(t)
	w.send(mainAgent, "1", "login hunter2", false)
	for _, n := range readNotes(w.getenv, "s", "") {
		if strings.Contains(n.stored.Words[0], "hunter2") {
			t.Errorf("the note is %s", n.stored.Words[0])
		}
	}
}

func TestLastLineWith(t *testing.T) {
	file := filepath.Join(t.TempDir(), "transcript")
	want := `{"pad":"` + strings.Repeat("x", 300<<10) + `","type":"turn"}`
	quoted := strings.Repeat(`{"output":"\"type\":\"turn\""}`+"\n", 1000)
	if err := os.WriteFile(file, []byte(`{"type":"turn"}`+"\n"+want+"\n"+quoted), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := LastLineWith(file, `"type":"turn"`); string(got) != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
	if got := LastLineWith(file, `"type":"other"`); got != nil {
		t.Errorf("got %q", got)
	}
}
