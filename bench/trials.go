//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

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
		{"a word that looks like a key", 10, 1, "echo 7Kq2Lw9Xd4Rt6Bn1 # ", false},
		{"10-byte command", 10, 1, "echo ", false},
		{"a log at its size limit", 10, 1, usual, true},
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

func claudeForm(project, tool, input string) string {
	return `{"hook_event_name":"PreToolUse","session_id":"s","cwd":"` + project +
		`","tool_name":"` + tool + `","tool_input":` + input + `}`
}

func hookPayload(host, project, command string) func(int) string {
	form := claudeForm(project, "Bash", `{"command":COMMAND}`)
	switch host {
	case "gemini":
		form = strings.NewReplacer("PreToolUse", "BeforeTool", "Bash", "run_shell_command").Replace(form)
	case "copilot":
		form = `{"sessionId":"s","cwd":"` + project + `","toolName":"bash","toolArgs":{"command":COMMAND}}`
	}
	return payload(form, command)
}

const callForm = `{"tool":"bash","input":{"command":COMMAND}}`

func (l *lab) rows() (rows []row) {
	add := func(name, input string, prepare func() trial) { rows = append(rows, row{name, input, prepare}) }
	add("empty Go program", "", l.emptyProgram)
	add("cc-safety-net "+peerVersion, "a deny", l.peerDeny)
	for _, host := range []string{"claude", "codex", "gemini", "copilot"} {
		add("`hook "+host+"`", "a deny", func() trial { return l.deny(host) })
	}
	for _, use := range [][2]string{
		{"Read", `{"file_path":"src/main.go","pages":COMMAND}`},
		{"Edit", `{"file_path":"src/main.go","old_string":"main","new_string":COMMAND}`},
		{"Grep", `{"pattern":COMMAND}`},
	} {
		add("`hook claude`", "the "+use[0]+" tool", func() trial {
			w := l.world(10, 1)
			return w.process(l.planke, []string{"hook", "claude"}, payload(claudeForm(w.project, use[0], use[1]), ""), "")
		})
	}
	for _, in := range inputs() {
		add("`hook claude`", in.name, func() trial { return l.hook("claude", in, `"allow"`) })
	}
	for _, in := range inputs() {
		add("OpenCode round trip", in.name, func() trial { return l.roundTrip(in) })
	}
	for _, in := range inputs() {
		if !in.fullLog {
			add("library", in.name, func() trial { return l.library(in) })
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
	return rows
}

func (l *lab) emptyProgram() trial { return l.world(0, 0).process(l.empty, nil, nil, "") }

// denied is a command that planke's rules and cc-safety-net both deny.
const denied = "git -C . push --force origin topic # "

func (l *lab) deny(host string) trial {
	return l.hook(host, input{rules: 10, agents: 1, command: denied}, "deny")
}

func (l *lab) peerDeny() trial {
	w := l.world(0, 0)
	payload := hookPayload("claude", w.project, denied)
	return w.process(l.bin("cc-safety-net"), []string{"hook", "--coding-cli"}, payload, "deny")
}

func (l *lab) hook(host string, in input, want string) trial {
	w := l.worldFor(in)
	if strings.HasPrefix(in.command, "cat >") {
		want = "" // an edit that no specific rule allows is left to the host
	}
	return w.process(l.planke, []string{"hook", host}, hookPayload(host, w.project, in.command), want)
}

func (l *lab) subcommand(rules int, want string, args ...string) func() trial {
	return func() trial { return l.world(rules, 1).process(l.planke, args, nil, want) }
}

func (l *lab) stream(calls int, args ...string) func() trial {
	return func() trial {
		w, line := l.world(10, 1), payload(callForm, usual)
		var lines strings.Builder
		for n := range calls {
			lines.WriteString(line(n))
		}
		write(w.project+"/calls.jsonl", lines.String())
		return w.process(l.planke, args, func(int) string { return lines.String() }, "")
	}
}

func (l *lab) library(in input) trial {
	w := l.worldFor(in)
	policy := must(planke.LoadEnv(w.project, w.getenv))
	return trial{run: func(int) time.Duration {
		return timed(func() {
			call := planke.Call{Tool: "bash", Input: map[string]any{"command": in.command}}
			if d := policy.Decide(call); d.Action != planke.Allow {
				log.Panicf("the library decides %+v", d)
			}
		})
	}}
}

// roundTrip talks to the process that OpenCode's plugin keeps, which ends with this one.
func (l *lab) roundTrip(in input) trial {
	w := l.worldFor(in)
	cmd := w.command(l.planke, "hook", "opencode")
	requests, replies := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
	cmd.Stderr = os.Stderr
	check(cmd.Start())
	request := payload(`{"protocol":1,"op":"decide","version":2,"sandbox":true,"directory":"`+w.project+
		`","sessions":["s"],"tool":"shell","input":{"command":COMMAND}}`, in.command)
	return trial{run: func(n int) time.Duration {
		line := []byte(request(n))
		return timed(func() {
			must(requests.Write(line))
			if reply := must(replies.ReadString('\n')); !strings.Contains(reply, `"allow"`) {
				log.Panicf("the round trip gives %s", reply)
			}
		})
	}}
}
