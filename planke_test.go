package planke_test

import (
	"encoding/json"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/leitplanke/planke"
)

func everyday(tb testing.TB) *planke.Policy {
	w := newWorld(tb, true)
	rules, err := os.ReadFile("examples/everyday/opencode.json")
	w.must(err)
	w.write("src/main.go", "")
	return w.policy(string(rules))
}

// caseCommands returns the commands of a JSON Lines file, in the form of the cases or with "command" alone.
func caseCommands(tb testing.TB, file string) (commands []string) {
	data, err := os.ReadFile(file)
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var c struct {
			Command string
			Input   struct{ Command string }
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			tb.Fatal(err)
		}
		if command := c.Command + c.Input.Command; command != "" {
			commands = append(commands, command)
		}
	}
	return commands
}

func TestZeroValuesDeny(t *testing.T) {
	var policy *planke.Policy
	if d := policy.Decide(bash("ls")); d.Action != planke.Deny || (planke.Decision{}).Action != planke.Deny {
		t.Errorf("got %v", d.Action)
	}
}

func TestLoadUsesTheEnvironment(t *testing.T) {
	w := newWorld(t, true)
	t.Setenv("HOME", w.env["HOME"])
	t.Setenv("OPENCODE_PERMISSION", `{"bash": {"make *": "deny"}}`)
	policy, err := planke.Load(w.start)
	w.must(err)
	if d := policy.Decide(bash("make")); d.Action != planke.Deny || d.Error != "" {
		t.Errorf("got %+v", d)
	}
}

func TestBadCalls(t *testing.T) {
	policy := everyday(t)
	for want, call := range map[string]planke.Call{
		`no "tool"`:     {},
		`no "command"`:  {Tool: "bash", Input: map[string]any{"COMMAND": "ls"}},
		"not a string":  {Tool: "read", Input: map[string]any{"filePath": 1}},
		"names no file": {Tool: "patch", Input: map[string]any{"patchText": "x"}},
	} {
		if d := policy.Decide(call); d.Action != planke.Deny || !strings.Contains(d.Error, want) {
			t.Errorf("%+v: got %+v, want a deny with %q", call, d, want)
		}
	}
}

func TestAlways(t *testing.T) {
	policy := newWorld(t, true).policy(`{"permission": "ask"}`)
	for command, want := range map[string]string{
		"git -C . status -s":             "git status *",
		"CI=1 timeout 5 npm run build x": "npm run build *",
		"sudo git stash pop -q":          "sudo git stash pop *",
		"python3 tool.py a":              "python3 tool.py a *",
		"python3 -c 'print(1)'":          "python3 -c print(1)",
		"bash":                           "",
		"LD_PRELOAD=x ls":                "LD_PRELOAD=... ls *",
		"T=secret; mytool $T":            "",
		"$X":                             "",
	} {
		reason := policy.Decide(bash(command)).Reasons[0]
		if reason.Always != want || strings.Contains(reason.String(), "secret") {
			t.Errorf("%s: got %q for %v, want %q", command, reason.Always, reason, want)
		}
		if want != "" {
			allowed := newWorld(t, true).policy(`{"permission": {"bash": {"*": "ask", "` + want + `": "allow"}}}`)
			if d := allowed.Decide(bash(command)); d.Action != planke.Allow {
				t.Errorf("%s: still %v with %q allowed", command, d.Reasons, want)
			}
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	commands := caseCommands(t, "testdata/cases/shell.jsonl")
	alone, shared := everyday(t), everyday(t)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for _, command := range commands {
				if got, want := shared.Decide(bash(command)).Action, alone.Decide(bash(command)).Action; got != want {
					t.Errorf("%q: got %v, want %v", command, got, want)
				}
			}
		})
	}
	wg.Wait()
}

// FuzzDecide checks that no command makes planke fail, and that none gets a denied one before it allowed.
func FuzzDecide(f *testing.F) {
	for _, file := range []string{"shell", "files"} {
		for _, command := range caseCommands(f, "testdata/cases/"+file+".jsonl") {
			f.Add(command)
		}
	}
	w := newWorld(f, true)
	for _, name := range []string{"variables", "made", "listings"} { // the last one's rules hold
		archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
		w.must(err)
		w.unpack(archive)
		for line := range strings.Lines(string(archive.Comment)) {
			if _, call := parseCall(line); call.Tool == "bash" {
				f.Add(call.Input["command"].(string))
			}
		}
	}
	w.write(".opencode/opencode.json", limitRules)
	w.write(".opencode/agents/asks.md", "---\npermission:\n  bash: ask\n---\n")
	policy, err := w.load()
	w.must(err)
	f.Fuzz(func(t *testing.T, command string) {
		if d := policy.Decide(bash("rm -fr x\n" + command)); d.Action == planke.Allow || d.Error != "" {
			t.Errorf("got %+v", d)
		}
		call := bash(command)
		call.Agent = "asks" // which has to offer a pattern
		if d := policy.Decide(call); d.Error != "" {
			t.Errorf("as an ask: %s", d.Error)
		}
	})
}

// BenchmarkDecide times one decision under the everyday rules, on average over
// the commands in the JSON Lines file PLANKE_COMMANDS, or else over the cases.
func BenchmarkDecide(b *testing.B) {
	file := os.Getenv("PLANKE_COMMANDS")
	if file == "" {
		file = "testdata/cases/reports.jsonl"
	}
	var calls []planke.Call
	for _, command := range caseCommands(b, file) {
		calls = append(calls, bash(command))
	}
	policy := everyday(b)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		policy.Decide(calls[i%len(calls)])
	}
}
