//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/leitplanke/planke"
)

// An input is a project's size and a command that its rules allow.
type input struct {
	name          string
	rules, agents int
	command       string // a number is added to its end
	fullLog       bool
}

const usual = "CI=1 npm test 2>&1 | tail -n 20 # "

func inputs() []input {
	document := func(size int) string {
		return "cat > notes.md <<'EOF'\n" + strings.Repeat("a line of some notes\n", size/21) + "EOF\n# "
	}
	return []input{
		{"usual", 10, 1, usual, false},
		{"10-byte command", 10, 1, "echo ", false},
		{"full log", 10, 1, usual, true},
		{"100 rules", 100, 1, usual, false},
		{"1,000 rules", 1000, 1, usual, false},
		{"10,000 rules", 10_000, 1, usual, false},
		{"20 agent files", 10, 20, usual, false},
		{"200 agent files", 10, 200, usual, false},
		{"100 kB here-document", 10, 1, document(100_000), false},
		{"1 MB here-document", 10, 1, document(1_000_000), false},
		{"100 kB of commands", 10, 1, strings.Repeat("git status --short\n", 5000) + "# ", false},
		{"1 MB of commands", 10, 1, strings.Repeat("git status --short\n", 50_000) + "# ", false},
	}
}

func (l *lab) worldFor(in input) *world {
	w := l.world(in.rules, in.agents)
	if in.fullLog {
		for _, name := range []string{"log", "log.1", "log.2", "log.3"} {
			write(w.home+"/.local/state/planke/"+name+".jsonl", strings.Repeat(`{"v":1}`+"\n", 1_000_000))
		}
	}
	return w
}

// payload returns the function that fills a command and its number into a form.
func payload(form, command string) func(int) string {
	quoted := must(json.Marshal(command))
	before, after, _ := strings.Cut(form, "COMMAND")
	before += string(quoted[:len(quoted)-1])
	return func(n int) string { return fmt.Sprint(before, n, `"`, after, "\n") }
}

func hookPayload(host, project, command string) func(int) string {
	form := `{"hook_event_name":"PreToolUse","session_id":"s","cwd":"` + project + `","tool_name":"Bash","tool_input":{"command":COMMAND}}`
	switch host {
	case "gemini":
		form = strings.NewReplacer("PreToolUse", "BeforeTool", "Bash", "run_shell_command").Replace(form)
	case "copilot":
		form = `{"sessionId":"s","cwd":"` + project + `","toolName":"bash","toolArgs":{"command":COMMAND}}`
	}
	return payload(form, command)
}

const callForm = `{"tool":"bash","input":{"command":COMMAND}}`

type prepared = func() (func(int), func() float64)

func (l *lab) trials() (trials []trial) {
	add := func(name, input string, prepare prepared) { trials = append(trials, trial{name, input, prepare}) }
	add("empty Go program", "", func() (func(int), func() float64) { return l.world(0, 0).process(l.empty, nil, nil, "") })
	add("cc-safety-net "+peerVersion, "a deny", func() (func(int), func() float64) {
		w := l.world(0, 0)
		w.offline = true
		return w.process(l.peer(), []string{"hook", "--coding-cli"}, hookPayload("claude", w.project, "git reset --hard HEAD~"), "deny")
	})
	for _, host := range []string{"claude", "codex", "gemini", "copilot"} {
		add("`hook "+host+"`", "a deny", l.hook(host, input{rules: 10, agents: 1, command: "git -C . push origin topic"}, "deny"))
	}
	for _, in := range inputs() {
		add("`hook claude`", in.name, l.hook("claude", in, `"allow"`))
	}
	for _, in := range inputs() {
		add("OpenCode round trip", in.name, func() (func(int), func() float64) { return l.roundTrip(in), nil })
	}
	for _, in := range inputs() {
		if !in.fullLog {
			add("library", in.name, func() (func(int), func() float64) { return l.library(in), nil })
		}
	}
	for _, rules := range []int{10, 1000, 10_000} {
		name := fmt.Sprint(rules, " rules")
		add("`check`", name, l.subcommand(rules, "allow", "check", usual))
		add("`run`", name, l.subcommand(rules, "done", "run", "echo done"))
		add("`lint`", name, l.subcommand(rules, "", "lint"))
	}
	for _, calls := range []int{10_000, 100_000} {
		add("`check --jsonl`", fmt.Sprint(calls, " calls"), l.stream(calls, "check", "--jsonl"))
		add("`replay`", fmt.Sprint(calls, " calls"), l.stream(calls, "replay", "--from", "calls.jsonl"))
	}
	return trials
}

func (l *lab) hook(host string, in input, want string) prepared {
	return func() (func(int), func() float64) {
		w := l.worldFor(in)
		if strings.HasPrefix(in.command, "cat >") {
			want = "" // an edit that no specific rule allows is left to the host
		}
		return w.process(l.planke, []string{"hook", host}, hookPayload(host, w.project, in.command), want)
	}
}

func (l *lab) subcommand(rules int, want string, args ...string) prepared {
	return func() (func(int), func() float64) { return l.world(rules, 1).process(l.planke, args, nil, want) }
}

func (l *lab) stream(calls int, args ...string) prepared {
	return func() (func(int), func() float64) {
		w, line := l.world(10, 1), payload(callForm, usual)
		var lines strings.Builder
		for n := range calls {
			lines.WriteString(line(n))
		}
		write(w.project+"/calls.jsonl", lines.String())
		return w.process(l.planke, args, func(int) string { return lines.String() }, "")
	}
}

func (l *lab) library(in input) func(int) {
	w := l.worldFor(in)
	policy := must(planke.LoadEnv(w.project, w.getenv))
	return func(int) {
		if d := policy.Decide(planke.Call{Tool: "bash", Input: map[string]any{"command": in.command}}); d.Action != planke.Allow {
			log.Panicf("the library decides %+v", d)
		}
	}
}

// roundTrip talks to the process that OpenCode's plugin keeps, which ends with this one.
func (l *lab) roundTrip(in input) func(int) {
	w := l.worldFor(in)
	cmd := w.command(l.planke, "hook", "opencode")
	requests, replies := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
	cmd.Stderr = os.Stderr
	check(cmd.Start())
	request := payload(`{"protocol":1,"op":"decide","version":2,"directory":"`+w.project+`","sessions":["s"],"tool":"shell","input":{"command":COMMAND}}`, in.command)
	return func(n int) {
		must(requests.Write([]byte(request(n))))
		if reply := must(replies.ReadString('\n')); !strings.Contains(reply, `"allow"`) {
			log.Panicf("the round trip gives %s", reply)
		}
	}
}
