package replay

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// Each want is "AGENT TOOL SUBJECT DIR ANSWER" for each call, and the lines skipped.
var readTests = []struct{ name, text, want string }{
	{
		"calls",
		"\ufeff" + `{"tool":"read","input":{"filePath":"a"},"agent":"r","dir":"/p"}` + "\r\n\nnot JSON\n[1]\n{}\n" +
			`{"command":"ls","cwd":"/q"}`,
		"r read a /p 0;  bash ls /q 0; 3",
	},
	{
		"log",
		`{"session":"s","tool":"bash","input":{"command":"a"},"action":"ask","outcome":"asked"}
		{"session":"s","tool":"bash","input":{"command":"a"},"action":"ask","outcome":"once"}
		{"session":"s","tool":"bash","input":{"command":"b"},"action":"ask","outcome":"rejected"}
		{"session":"s","tool":"bash","input":{"command":"c"},"action":"ask","outcome":"auto"}
		{"session":"s","tool":"bash","input":{"command":"d"},"action":"allow","outcome":"allowed","truncated":true}`,
		" bash a  1;  bash b  2;  bash c  0; 1",
	},
	{
		"Claude Code",
		`{"type":"user","cwd":"/p","message":{"content":"hello"}}
		{"type":"summary","summary":"x"}
		{"type":"assistant","cwd":"/p/sub","message":{"content":[` +
			`{"type":"tool_use","id":"1","name":"Bash","input":{"command":"a"}},` +
			`{"type":"tool_use","id":"2","name":"Read","input":{"file_path":"/p/f"}}]}}
		{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1"}]},` +
			`"permissionDecision":{"decision":"accept","source":"user_temporary"}}
		{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"2"}]},` +
			`"permissionDecision":{"decision":"accept","source":"hook"}}
		{"type":"assistant","message":{"content":[{"type":"tool_use","id":"3","name":"Bash","input":{"comm`,
		" bash a /p/sub 1;  read /p/f /p/sub 0; 1",
	},
	{
		"Codex",
		`{"type":"session_meta","payload":{"id":"s","cwd":"/p"}}
		{"type":"response_item","payload":{"type":"function_call","name":"exec_command",` +
			`"arguments":"{\"cmd\":\"a\"}","call_id":"1"}}
		{"type":"event_msg","payload":{"item":{"type":"CommandExecution","id":"1",` +
			`"command":["/bin/bash","-lc","a"],"cwd":"file:///p"}}}
		{"type":"event_msg","payload":{"item":{"type":"CommandExecution","id":"2",` +
			`"command":["/bin/bash","-lc","b"],"cwd":"file:///p/my%20sub"}}}`,
		" bash a /p 0;  bash b /p/my sub 0; 0",
	},
	{
		"OpenCode V1 and V2, and one that is cut short",
		`Exporting session: ses_1
		{
		  "info": {"directory": "/p"},
		  "messages": [{"info": {"agent": "plan"}, "parts": [{"type": "text"},
		    {"type": "tool", "tool": "bash", "state": {"input": {"command": "a"}}}]}]
		}
		{"info": {"location": {"directory": "/q"}}, "messages": [{"type": "user"},
		  {"agent": "build", "content": [{"type": "tool", "name": "write", "state": {"input": {"path": "f"}}}]}, {"agent`,
		"plan bash a /p 0; build write f /q 0; 1",
	},
}

func TestRead(t *testing.T) {
	for _, test := range readTests {
		got := ""
		r := Reader{Yield: func(r Record) {
			got += fmt.Sprint(r.Agent, " ", r.Tool, " ", r.Input[eval.SubjectField(r.Tool)], " ", r.Dir, " ", r.Answer, "; ")
		}}
		if err := r.Read(strings.NewReader(test.text)); err != nil || got+fmt.Sprint(r.Skipped) != test.want {
			t.Errorf("%s:\n got %s%d, %v\nwant %s", test.name, got, r.Skipped, err, test.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, test := range readTests {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := Reader{Yield: func(Record) {}}
		if err := r.Read(strings.NewReader(text)); err != nil {
			t.Errorf("bad lines are skipped, but: %v", err)
		}
	})
}

func newJudge(t testing.TB, user, project string) *Judge {
	dir := t.TempDir()
	for name, text := range map[string]string{"user.json": user, "opencode.json": project} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{"OPENCODE_CONFIG": "user.json"}
	j, err := NewJudge(config.Load(config.Options{Dir: dir, Getenv: func(name string) string { return env[name] }}))
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func TestSuggest(t *testing.T) {
	j := newJudge(t, `{"permission": {"bash": {"head *.key": "ask"}}}`, `{
		"permission": {"bash": {"*": "ask", "git log *": "ask", "rm *": "deny"}, "webfetch": "ask"},
		"agent": {"r": {"permission": {"bash": {"*": "ask"}}}}}`)
	for _, test := range []struct {
		command, agent string
		answers        []Answer
		want           string
	}{
		{command: "nl -ba f | sed -n 1p", want: `"nl *" 0, "sed -n *" 4`},
		{command: "cat f", agent: "r", want: `r "cat *" 4`},
		{command: "npm run build", answers: []Answer{Approved, Approved, Approved}, want: `"npm run build *" 3`},
		{command: "npm run build", answers: []Answer{Approved, Approved, Unanswered}},
		{command: "npm run build", answers: []Answer{Approved, Approved, Approved, Rejected}},
		{command: "cat f", answers: []Answer{Unanswered, Unanswered, Rejected}},
		{command: "cat f && make"},
		{command: "sed -i s/a/b/ f"},
		{command: "sudo cat f"},
		{command: "./cat f"},
		{command: "git log"},
		{command: "head f"},
		{command: "rm f", answers: []Answer{Approved, Approved, Approved}},
	} {
		if test.answers == nil {
			test.answers = make([]Answer, 4)
		}
		if got := suggest(j, test.command, test.agent, test.answers); got != test.want {
			t.Errorf("%s %v: got %s, want %s", test.command, test.answers, got, test.want)
		}
	}

	// However often it is approved, no rule may let the second command run.
	for approved, other := range map[string]string{
		"python x.py": "python -c 1", "python3 -m foo": "python3 -m bar", "node -e 1": "node -e 2", "bash x.sh": "bash -c id",
		"npx foo": "npx bar", "uv run foo": "uv run bar", "xargs foo": "xargs bar",
		"awk 1 f": "awk 2 f", "julia x.jl": "julia -e 1",
		"curl localhost": "curl example.com", "ssh a true": "ssh b true",
		"gh api user": "gh api repos", "docker run a": "docker run b",
	} {
		s := NewSuggester(j)
		for range 5 {
			s.Add(Record{Call: bash(approved, ""), Answer: Approved})
		}
		for _, got := range s.Suggest(10) {
			if got.Permission == rule.Bash && rule.Match(got.Pattern, other) {
				t.Errorf("approving %s gave %q", approved, got.Pattern)
			}
		}
	}
}

func TestSuggestFindOnlyWhereDeletingHasARule(t *testing.T) {
	for rules, want := range map[string]string{
		`"*": "ask"`: "", `"*": "ask", "rm *": "ask"`: `"find *" 4`, `"*": "ask", "rm *": "deny"`: `"find *" 4`,
	} {
		j := newJudge(t, "{}", `{"permission": {"bash": {`+rules+`}}}`)
		if got := suggest(j, "find src -name x", "", make([]Answer, 4)); got != want {
			t.Errorf("%s: got %s, want %s", rules, got, want)
		}
	}
}

func bash(command, agent string) eval.Call {
	return eval.Call{Tool: rule.Bash, Input: map[string]any{"command": command}, Agent: agent}
}

func suggest(j *Judge, command, agent string, answers []Answer) string {
	s := NewSuggester(j)
	for _, a := range answers {
		s.Add(Record{Call: bash(command, agent), Answer: a})
	}
	var got []string
	for _, c := range s.Suggest(10) {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %q %d", c.Agent, c.Pattern, c.Prompts)))
	}
	return strings.Join(got, ", ")
}

func TestTallyKeepsWhatIsCommon(t *testing.T) {
	counts := tally[int]{}
	for i := range 5 * maxKeys {
		counts.add(i + 1)
		counts.add(0)
	}
	if len(counts) > maxKeys || counts[0] != 5*maxKeys {
		t.Errorf("%d keys, and %d of the common one", len(counts), counts[0])
	}
}

// BenchmarkMillionCalls replays calls that all differ, and reports the memory
// that the process took from the system.
func BenchmarkMillionCalls(b *testing.B) {
	j := newJudge(b, "", `{"permission": {"bash": {"*": "ask", "npm run *": "allow",
		"git status*": "allow", "git push *": "deny", "rm *": "deny"}}}`)
	commands := []string{
		"cat src/f%d.go", "nl -ba f.py | sed -n '1,%dp'", "git status && npm run build%d",
		"tool%d --flag", "rm -rf out%d", "python3 -c 'print(%d)' 2>&1 | tail -5",
	}
	for b.Loop() {
		in, out := io.Pipe()
		go func() {
			defer out.Close()
			for thousand := range 1000 {
				var lines []byte
				for i := range 1000 {
					line := `{"tool":"bash","input":{"command":"` + commands[i%len(commands)] + `"}}` + "\n"
					lines = fmt.Appendf(lines, line, 1000*thousand+i)
				}
				_, _ = out.Write(lines) // the count below shows a failure
			}
		}()
		p := New(j, nil)
		yield, wait := Parallel(p.Add)
		err := (&Reader{Yield: yield}).Read(in)
		if wait(); err != nil || p.Summary(1).Calls != 1e6 {
			b.Fatal(p.Summary(1), err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "MB")
}
