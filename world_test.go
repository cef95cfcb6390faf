package planke_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/leitplanke/planke"
)

// A world is a scratch folder with project, home and outside in it.
type world struct {
	testing.TB
	root, start string
	env         map[string]string
}

func newWorld(tb testing.TB, git bool) *world {
	tb.Helper()
	root, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	w := &world{TB: tb, root: root, start: root + "/project"}
	w.env = map[string]string{"HOME": root + "/home", "PATH": "/usr/bin:/bin"}
	for _, dir := range []string{".", "~/", "../outside"} {
		w.must(os.MkdirAll(w.path(dir), 0o755))
	}
	if git {
		w.write(".git/HEAD", "ref: refs/heads/main\n")
		w.must(os.Mkdir(w.path(".git/objects"), 0o755))
		w.must(os.Mkdir(w.path(".git/refs"), 0o755))
	}
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// fill replaces the names of the scratch folders.
func (w *world) fill(s string) string {
	return strings.NewReplacer("{{PROJECT}}", w.root+"/project", "{{HOME}}", w.root+"/home",
		"{{OUTSIDE}}", w.root+"/outside", "{{ROOT}}", w.root, "{{MOCK}}", "http://127.0.0.1:8099").Replace(s)
}

func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.root, "home", rest)
	}
	return filepath.Join(w.root, "project", name)
}

func (w *world) write(name, content string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *world) link(name, target string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.Symlink(target, w.path(name)))
}

func (w *world) load() (*planke.Policy, error) {
	return planke.LoadEnv(w.start, func(name string) string { return w.env[name] })
}

// policy returns the policy of a project that has these rules.
func (w *world) policy(config string) *planke.Policy {
	w.Helper()
	w.write("opencode.json", config)
	policy, err := w.load()
	w.must(err)
	return policy
}

func bash(command string) planke.Call {
	return planke.Call{Tool: "bash", Input: map[string]any{"command": command}}
}

// A recorded case is a line of testdata/cases or testdata/opencode-answers.jsonl.
type recorded struct {
	planke.Call
	ID, Cwd    string
	Config     json.RawMessage
	Files      map[string]json.RawMessage
	Links, Env map[string]string
	Git        *bool

	Want   []string
	Broken bool
	V1, V2 string
}

// eachCase runs test on each case of a file, with planke's decision.
func eachCase(t *testing.T, file string, test func(*testing.T, recorded, planke.Decision)) (count int) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var c recorded
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		count++
		id := c.ID
		t.Run(fmt.Sprint(filepath.Base(file), ":", count), func(t *testing.T) {
			w := newWorld(t, c.Git == nil || *c.Git)
			c = recorded{}
			w.must(json.Unmarshal([]byte(w.fill(line)), &c))
			c.ID = id
			test(t, c, w.decide(c))
		})
	}
	return count
}

func (w *world) decide(c recorded) planke.Decision {
	write := func(name string, content json.RawMessage) {
		text := string(content)
		if content[0] == '"' {
			w.must(json.Unmarshal(content, &text))
		}
		w.write(name, text)
	}
	if c.Config != nil {
		write("opencode.json", c.Config)
	}
	for name, content := range c.Files {
		write(name, content)
	}
	for name, target := range c.Links {
		w.link(name, target)
	}
	for name, value := range c.Env {
		w.env[name] = value
	}
	w.start = w.path(c.Cwd)
	w.must(os.MkdirAll(w.start, 0o755))
	policy, err := w.load()
	if err != nil {
		return planke.Decision{Error: err.Error()}
	}
	return policy.Decide(c.Call)
}
