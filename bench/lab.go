//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const peerVersion = "2.4.5" // of cc-safety-net

// A lab is the scratch folder with the programs to time.
type lab struct {
	dir, planke, empty string
}

func newLab() *lab {
	l := &lab{dir: must(os.MkdirTemp("", "planke-bench-"))}
	write(l.dir+"/main.go", "package main\n\nfunc main() {}\n")
	l.planke, l.empty = l.build("planke", "github.com/leitplanke/planke/cmd/planke"), l.build("empty", l.dir+"/main.go")
	return l
}

func (l *lab) close() { check(os.RemoveAll(l.dir)) }

// build compiles a program as a release does.
func (l *lab) build(name, source string) string {
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(l.dir, name), source)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(cmd.Run())
	return filepath.Join(l.dir, name)
}

// peer installs cc-safety-net and returns its path.
func (l *lab) peer() string {
	cmd := exec.Command("npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix", l.dir, "cc-safety-net@"+peerVersion)
	cmd.Stderr = os.Stderr
	check(cmd.Run())
	return l.dir + "/node_modules/.bin/cc-safety-net"
}

func write(name, content string) {
	check(os.MkdirAll(filepath.Dir(name), 0o700))
	check(os.WriteFile(name, []byte(content), 0o600))
}

// A world is a trusted project and a home.
type world struct {
	project, home string
	env           []string
	offline       bool
}

func (l *lab) world(rules, agents int) *world {
	dir := must(os.MkdirTemp(l.dir, ""))
	w := &world{project: dir + "/project", home: dir + "/home"}
	w.env = []string{"HOME=" + w.home, "PATH=" + os.Getenv("PATH"), "CLAUDE_PROJECT_DIR=" + w.project}
	var more strings.Builder
	for i := 10; i < rules; i++ {
		fmt.Fprintf(&more, "\"tool%d sub%d *\": %q,\n", i/10, i, []string{"allow", "allow", "ask", "deny"}[i%4])
	}
	write(w.project+"/opencode.json", `{"permission": {"webfetch": "ask", "bash": {"*": "ask",`+"\n"+more.String()+
		`"npm test*": "allow", "git status*": "allow", "git diff*": "allow", "echo *": "allow", "cat *": "allow", "tail *": "allow",
		"git push *": "deny", "rm *": "deny"}}}`)
	for i := range agents {
		write(fmt.Sprintf("%s/.opencode/agents/agent%d.md", w.project, i),
			"---\ndescription: An agent\nmode: subagent\npermission:\n  edit: deny\n  bash:\n    \"make *\": allow\n---\n"+strings.Repeat("A line of the prompt.\n", 100))
	}
	write(w.project+"/src/main.go", "package main\n")
	write(w.home+"/.keep", "")
	check(w.command("git", "init", "-q").Run())
	check(w.command(l.planke, "trust", "--yes").Run())
	return w
}

func (w *world) getenv(name string) string {
	for _, pair := range w.env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.project, w.env
	if w.offline {
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		}
	}
	return cmd
}

// process returns how to run a program whose output must hold want, and how to get its peak memory.
func (w *world) process(program string, args []string, stdin func(n int) string, want string) (run func(int), memory func() float64) {
	output := func(n int, program string, args ...string) []byte {
		cmd, input := w.command(program, args...), ""
		if stdin != nil {
			input = stdin(n)
		}
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.Output()
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			check(err)
		}
		return out
	}
	run = func(n int) {
		if out := output(n, program, args...); !bytes.Contains(out, []byte(want)) {
			log.Panicf("%s %.80q printed %.300q, not %q", program, args, out, want)
		}
	}
	return run, func() float64 {
		kib := output(-1, must(os.Executable()), append([]string{memoryFlag, program}, args...)...)
		return must(strconv.ParseFloat(string(kib), 64)) / 1024
	}
}

// A child's peak memory starts from its parent's, so a fresh, small process measures it.
const memoryFlag = "-peak-memory"

func reportMemory(args []string) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin = os.Stdin
	_ = cmd.Run() // its status is not the question
	fmt.Print(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}
