//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The peers, from npm.
const (
	peerVersion    = "2.4.5" // of cc-safety-net
	codexVersion   = "0.177.4"
	runtimeVersion = "0.0.78" // of sandbox-runtime
)

// A lab is the scratch folder with the programs to time.
type lab struct {
	dir, planke, empty string
}

func labIn(dir string) *lab { return &lab{dir, dir + "/planke", dir + "/empty"} }

// bin returns the path of a peer's program. Codex's own is timed without the
// Node script that npm puts in front of it.
func (l *lab) bin(name string) string {
	if native, _ := filepath.Glob(l.dir + "/node_modules/@openai/*/vendor/*/*/" + name); len(native) > 0 {
		return native[0]
	}
	return l.dir + "/node_modules/.bin/" + name
}

// install builds planke and the empty program as a release is built, and fetches
// the peers and the packages of a web app.
func (l *lab) install() {
	write(l.dir+"/main.go", "package main\n\nfunc main() {}\n")
	write(l.dir+"/app/package.json", webApp)
	build := []string{"go", "build", "-trimpath", "-ldflags=-s -w", "-o"}
	fetch := []string{"npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix"}
	for _, args := range [][]string{
		append(build, l.planke, "github.com/leitplanke/planke/cmd/planke"),
		append(build, l.empty, l.dir+"/main.go"),
		append(fetch, l.dir, "cc-safety-net@"+peerVersion, "@openai/codex@"+codexVersion,
			"@anthropic-ai/sandbox-runtime@"+runtimeVersion),
		append(fetch, l.dir+"/app", "--cache", l.dir+"/npm", "--omit-lockfile-registry-resolved=false"),
	} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		check(cmd.Run())
	}
	registry := must(exec.Command("npm", "config", "get", "registry").Output())
	write(l.dir+"/app/.npmrc", "registry="+string(registry)) // by which the cache is keyed
}

// offline runs this program again, with no network but loopback.
func offline(args ...string) {
	const script = `ip link set lo up && exec setpriv --ambient-caps=-all --inh-caps=-all "$@"`
	cmd := exec.Command("sh", append([]string{"-c", script, "sh", must(os.Executable())}, args...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
		UidMappings: []syscall.SysProcIDMap{{ContainerID: userID, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: userID, HostID: os.Getgid(), Size: 1}},
	}
	check(cmd.Run())
}

// userID is who the timed programs run as: an ordinary user, also if root starts them.
const userID = 1000

func write(name, content string) {
	check(os.MkdirAll(filepath.Dir(name), 0o700))
	check(os.WriteFile(name, []byte(content), 0o600))
}

// A world is a trusted project and a home.
type world struct {
	project, home string
	env           []string
}

func (l *lab) world(rules, agents int) *world {
	dir := must(os.MkdirTemp(l.dir, ""))
	w := &world{project: dir + "/project", home: dir + "/home"}
	w.env = []string{"HOME=" + w.home, "PATH=" + os.Getenv("PATH"), "CLAUDE_PROJECT_DIR=" + w.project}
	w.env = append(w.env, "CLAUDE_CODE_SHELL_PREFIX="+l.planke) // as install has it, for the sandbox
	var more strings.Builder
	for i := 10; i < rules; i++ {
		fmt.Fprintf(&more, "\"tool%d sub%d *\": %q,\n", i/10, i, []string{"allow", "allow", "ask", "deny"}[i%4])
	}
	write(w.project+"/opencode.json", `{"permission": {"webfetch": "ask", "bash": {"*": "ask",`+"\n"+more.String()+
		`"npm test*": "allow", "git status*": "allow", "git diff*": "allow", "echo *": "allow",
		"cat *": "allow", "tail *": "allow", "git push *": "deny", "rm *": "deny"}}}`)
	for i := range agents {
		write(fmt.Sprintf("%s/.opencode/agents/agent%d.md", w.project, i),
			"---\ndescription: An agent\nmode: subagent\npermission:\n  edit: deny\n  bash:\n    \"make *\": allow\n---\n"+
				strings.Repeat("A line of the prompt.\n", 100))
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
	return cmd
}

// process returns the trial of a program whose output must hold want. The
// program reads and writes files, so that only its own life is timed.
func (w *world) process(program string, args []string, stdin func(n int) string, want string) trial {
	in, out := must(os.CreateTemp(w.home, "")), must(os.CreateTemp(w.home, ""))
	output := func(n int, program string, args ...string) ([]byte, time.Duration) {
		check(errors.Join(in.Truncate(0), out.Truncate(0)))
		if stdin != nil {
			must(in.WriteAt([]byte(stdin(n)), 0))
		}
		must(in.Seek(0, io.SeekStart))
		must(out.Seek(0, io.SeekStart))
		cmd := w.command(program, args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out
		took := timed(func() {
			err := cmd.Run()
			if _, exited := errors.AsType[*exec.ExitError](err); !exited {
				check(err)
			}
		})
		return must(os.ReadFile(out.Name())), took
	}
	return trial{
		run: func(n int) time.Duration {
			out, took := output(n, program, args...)
			if !bytes.Contains(out, []byte(want)) {
				log.Panicf("%s %.80q printed %.300q, not %q", program, args, out, want)
			}
			return took
		},
		memory: func() float64 {
			kib, _ := output(-1, must(os.Executable()), append([]string{memoryFlag, program}, args...)...)
			return must(strconv.ParseFloat(string(kib), 64)) / 1024
		},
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
