package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/state"
)

// A hookWorld is a user with rules, in a trusted project with more.
type hookWorld struct{ home, project string }

func newHookWorld(t testing.TB) hookWorld {
	home := t.TempDir()
	w := hookWorld{home, filepath.Join(home, "app")}
	for name, text := range map[string]string{
		"app/.git/HEAD": "",
		"empty/main.go": "package main\n\nfunc main() {}\n",
		".config/opencode/opencode.json": `{"permission": {
			"bash": {"*": "ask", "ls *": "allow", "cat *": "allow",
				"git status *": "allow", "git diff *": "allow", "sudo *": "deny"}}}`,
		"app/opencode.json": `{"permission": {
			"bash": {"npm test *": "allow", "npm run *": "allow", "tail *": "allow", "git push *": "deny", "rm -rf *": "deny"},
			"edit": {"package-lock.json": "deny", "migrations/*": "ask"}, "webfetch": "ask"}}`,
	} {
		path := filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	if err := live.Trust(w.project, w.getenv); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w hookWorld) getenv(name string) string { return map[string]string{"HOME": w.home}[name] }

// hook returns a process that is given Claude Code's payload for a command.
func (w hookWorld) hook(program, command string) *exec.Cmd {
	cmd := exec.Command(program, "hook", "claude")
	cmd.Env = []string{"HOME=" + w.home, "CLAUDE_PROJECT_DIR=" + w.project, "PATH=/usr/bin:/bin"}
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"a54c31d6","cwd":%q,"permission_mode":"default",`+
		`"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":%q},"tool_use_id":"1"}`,
		w.project, command))
	return cmd
}

// Identical calls show a lost update: all but two of them must meet the doom loop.
func TestParallelHooks(t *testing.T) {
	const calls = 200
	w := newHookWorld(t)
	var wg sync.WaitGroup
	for range calls {
		wg.Go(func() {
			if out, err := w.hook("planke", "git status").CombinedOutput(); err != nil || !bytes.HasPrefix(out, []byte("{")) {
				t.Errorf("got %s, %v", out, err)
			}
		})
	}
	wg.Wait()
	outcomes := map[string]int{}
	for e, err := range state.Open(w.getenv).Entries() {
		if err != nil {
			t.Fatal(err)
		}
		outcomes[string(e.Outcome)]++
	}
	if outcomes["allowed"] != 2 || outcomes["asked"] != calls-2 {
		t.Errorf("the log has %v", outcomes)
	}
}

func TestHookRepliesBeforeTheHostGivesUp(t *testing.T) {
	t.Parallel()
	never, open, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer never.Close()
	defer open.Close()
	cmd := newHookWorld(t).hook("planke", "")
	cmd.Args, cmd.Stdin = append(cmd.Args, "--timeout", "1"), never
	if out, err := cmd.Output(); err != nil || !bytes.Contains(out, []byte(`"deny"`)) {
		t.Errorf("got %s, %v", out, err)
	}
}

// BenchmarkHook runs a whole hook process and an empty Go program by turns, and
// reports the ratio of their median times.
func BenchmarkHook(b *testing.B) {
	w := newHookWorld(b)
	build := func(name, source string) string {
		program := filepath.Join(w.home, name+".bin")
		cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, source)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
		return program
	}
	programs := []string{build("empty", filepath.Join(w.home, "empty", "main.go")), build("planke", ".")}
	for _, bench := range []struct{ name, command, want string }{
		{"allow", "CI=1 npm test -- -t case%d 2>&1 | tail -n 20", `"allow"`},
		{"ask", "make target%d", `"ask"`},
		{"deny", "git -C . push origin topic%d", `"deny"`},
	} {
		b.Run(bench.name, func(b *testing.B) {
			var times [2][]time.Duration
			for i := 0; b.Loop(); i++ {
				for p, program := range programs {
					cmd := w.hook(program, fmt.Sprintf(bench.command, i))
					start := time.Now()
					out, err := cmd.Output()
					times[p] = append(times[p], time.Since(start))
					if err != nil || p == 1 && !bytes.Contains(out, []byte(bench.want)) {
						b.Fatalf("got %s, %v", out, err)
					}
				}
			}
			median := func(p int) float64 {
				slices.Sort(times[p])
				return float64(times[p][len(times[p])/2])
			}
			b.ReportMetric(median(1), "ns/op")
			b.ReportMetric(median(0), "ns/empty")
			b.ReportMetric(median(1)/median(0), "x-empty")
		})
	}
}
