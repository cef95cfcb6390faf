package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/text"
)

var scripts = map[string]bool{
	"job":                                 true,
	`cd sub && job 'a b' "c" >log 2>&1 &`: true,
	"job | head -1; echo done":            true,
	"kill -9 $(job)":                      true,
	"echo job":                            false,
	"job; other":                          false,
	"job | sh":                            false,
	"job | xargs other":                   false,
	"job $(other)":                        false,
	"job `other`":                         false,
	`job "$X"`:                            false,
	"job <(other)":                        false,
	"job >$(other)":                       false,
	"job <file":                           false,
	"job {fd}>file":                       false,
	"X=1 job":                             false,
	"PATH=.; job":                         false,
	"./job":                               false,
	"job() { other; }; job":               false,
	"kill $(other); job":                  false,
	"job; head $(echo .env)":              false,
	"job #\rother":                        false,
	"job '":                               false,
}

func TestOnly(t *testing.T) {
	for command, want := range scripts {
		if got := parseScript(command).only(func(words []string) bool { return words[0] == "job" }); got != want {
			t.Errorf("%q: got %v", command, got)
		}
	}
}

// Claude Code's script gives back the command that it was made from.
func FuzzClaudeCommand(f *testing.F) {
	for command := range scripts {
		f.Add(command)
	}
	f.Add("x' && pwd -P >| /other; eval 'y")
	f.Fuzz(func(t *testing.T, command string) {
		parseScript(command)
		quoted := "'" + strings.ReplaceAll(command, "'", `'"'"'`) + "'"
		got, report, ok := claudeCommand("source snapshot || true && eval " + quoted + " < /dev/null && pwd -P >| " + text.Quote("/a b/cwd"))
		if !ok || got != "" && !strings.ContainsAny(command, "\r\x00") && (got != command || report != "/a b/cwd") {
			t.Errorf("got %q, %q, %v", got, report, ok)
		}
	})
}

func TestExpectedCallers(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	note := func(session, command, agent string) {
		t.Helper()
		if err := Expect(os.Getenv, Request{Session: session, Start: "/app", Command: command, Callers: []Caller{{Agent: agent}}}); err != nil {
			t.Fatal(err)
		}
	}
	want := func(command, want string) {
		t.Helper()
		var agents []string
		for _, c := range expected("s", command).Callers {
			agents = append(agents, c.Agent)
		}
		slices.Sort(agents)
		if got := strings.Join(agents, " "); got != want {
			t.Errorf("%s: the callers are %q, want %q", command, got, want)
		}
	}
	note("other", "make", "plan")
	note("s", "make", "review")
	want("altered", "review")
	want("make", "review")
	note("s", "make", "build")
	want("make", "build")
	want("make", "")

	// Neither of two calls at once may get the other's freedom.
	note("s", "make", "review")
	note("s", "make", "build")
	want("make", "build review")
	want("make", "build review")
}
