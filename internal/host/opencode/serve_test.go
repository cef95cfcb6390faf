package opencode

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
)

type object = map[string]any

const rules = `{"permission": {
	"bash": {"*": "ask", "git *": "allow", "git push *": "deny", "npm test *": "allow", "tail *": "allow"},
	"edit": {"*.sql": "ask"}, "task": {"deployer": "deny"}, "skill": {"release": "deny"}, "db_*": "ask"
}}`

// A peer is the other end of the process.
type peer struct {
	testing.TB
	home, dir string
	in        io.Writer
	out       *bufio.Reader
	lastID    int
}

func newPeer(tb testing.TB) *peer {
	home, err := os.MkdirTemp("", "") // short enough for the console's socket
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { os.RemoveAll(home) })
	p := &peer{TB: tb, home: home, dir: filepath.Join(home, "app")}
	p.check(os.MkdirAll(filepath.Join(p.dir, ".git"), 0o700))
	p.check(os.WriteFile(filepath.Join(p.dir, ".git", "HEAD"), []byte("ref: refs/heads/main\n"), 0o600))
	p.check(os.WriteFile(filepath.Join(p.dir, "opencode.json"), []byte(rules), 0o600))
	p.check(live.Trust(p.dir, p.getenv))
	return p
}

func (p *peer) getenv(name string) string { return map[string]string{"HOME": p.home}[name] }

func (p *peer) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func startServing(t *testing.T) *peer {
	p := newPeer(t)
	requests, in := io.Pipe()
	out, verdicts := io.Pipe()
	p.in, p.out = in, bufio.NewReader(out)
	ended := make(chan error)
	go func() { ended <- serve(t.Context(), live.New(p.getenv), requests, verdicts) }()
	t.Cleanup(func() {
		in.Close()
		out.Close()
		p.check(<-ended)
	})
	return p
}

func (p *peer) send(request object) {
	request["protocol"] = protocol
	p.check(json.NewEncoder(p.in).Encode(request))
}

// begin sends a call of V2 in session s, with the given fields changed.
func (p *peer) begin(tool string, input any, changes object) int {
	p.lastID++
	request := object{
		"op": "decide", "id": p.lastID, "version": 2, "directory": p.dir, "sessions": []string{"s"},
		"agent": "build", "tool": tool, "input": input, "canPrompt": true,
	}
	for key, value := range changes {
		request[key] = value
	}
	p.send(request)
	return p.lastID
}

func (p *peer) receive() (v verdict) {
	line, err := p.out.ReadBytes('\n')
	p.check(err)
	p.check(json.Unmarshal(line, &v))
	return v
}

func (p *peer) want(action rule.Action, tool string, input any, changes object) verdict {
	p.Helper()
	id := p.begin(tool, input, changes)
	v := p.receive()
	if v.ID != id || v.Action != action || (v.Message == "") != (action == rule.Allow) {
		p.Errorf("%s %v %v: got %+v, want %v", tool, input, changes, v, action)
	}
	return v
}

func command(s string) object { return object{"command": s} }

func TestTools(t *testing.T) {
	const patch = "*** Begin Patch\n*** Add File: a.sql\n+1\n*** End Patch"
	p := startServing(t)
	for i, c := range []struct {
		version int
		tool    string
		input   any
		want    rule.Action
		covers  string
	}{
		{1, "bash", command("git -C . push"), rule.Deny, "*"},
		{2, "shell", command("git -C . push"), rule.Deny, "*"},
		{2, "shell", command("CI=1 npm test"), rule.Allow, "*"},
		{2, "shell", object{"command": "git status", "workdir": "/etc"}, rule.Ask, "*"},
		{1, "read", object{"filePath": ".env", "path": "README"}, rule.Deny, "*"},
		{2, "read", object{"filePath": "README", "path": ".env"}, rule.Deny, "*"},
		{2, "read", object{"path": "README"}, rule.Allow, "*"},
		{2, "read", object{"filePath": "README"}, rule.Deny, "*"},
		{2, "write", object{"path": "a.sql"}, rule.Ask, "*"},
		{1, "apply_patch", object{"patchText": patch}, rule.Ask, "*"},
		{2, "patch", object{"patchText": patch}, rule.Ask, "*"},
		{1, "task", object{"subagent_type": "deployer"}, rule.Deny, "*"},
		{2, "subagent", object{"agent": "deployer"}, rule.Deny, "*"},
		{2, "subagent", object{"agent": "general"}, rule.Allow, "*"},
		{2, "skill", object{"id": "release"}, rule.Deny, "*"},
		{1, "db_query", object{}, rule.Ask, "db_query"},
		{1, "weather", nil, rule.Allow, "weather"},
		{2, "execute", object{"code": "1"}, rule.Allow, ""},
		{2, "shell", "git push", rule.Deny, "*"},
		{2, "shell", object{"command": 1}, rule.Deny, "*"},
	} {
		v := p.want(c.want, c.tool, c.input, object{"version": c.version, "sessions": []string{strconv.Itoa(i)}})
		if v.Covers != c.covers {
			t.Errorf("%s covers %q, want %q", c.tool, v.Covers, c.covers)
		}
	}
}

func TestPrompt(t *testing.T) {
	p := startServing(t)
	v := p.want(rule.Ask, "shell", command("git log > a.sql && npm run build"), nil)
	got, want := []any{v.Permission, v.Subjects}, []any{"shell", []string{"npm run build"}}
	if !reflect.DeepEqual(got, want) || len(v.Always) != 2 {
		t.Errorf("got %+v, want %q and two patterns", v, want)
	}
	refused := p.want(rule.Deny, "db_query", nil, object{"canPrompt": false})
	if !strings.Contains(refused.Message, "planke grants add") {
		t.Errorf("a refusal does not say how to grant it: %s", refused.Message)
	}
}

func TestAlways(t *testing.T) {
	p := startServing(t)
	for i, reply := range []string{"once", "reject", "nonsense", "always"} {
		v := p.want(rule.Ask, "shell", command(fmt.Sprint("npm run build ", i)), nil)
		p.send(object{"op": "answer", "id": v.ID, "reply": reply})
	}
	build := command("npm run build")
	p.want(rule.Allow, "shell", build, nil)
	p.want(rule.Allow, "shell", build, object{"sessions": []string{"child", "s"}})
	p.want(rule.Ask, "shell", build, object{"sessions": []string{"other"}})
	p.want(rule.Ask, "shell", build, object{"agent": "plan"})
}

func TestRulesChange(t *testing.T) {
	p := startServing(t)
	p.want(rule.Allow, "shell", command("npm test"), nil)
	p.check(os.WriteFile(filepath.Join(p.dir, "opencode.json"), []byte(`{"permission": "deny"}`), 0o600))
	p.want(rule.Deny, "shell", command("npm test"), nil)
}

func TestConsoleHoldsUpNoOtherCall(t *testing.T) {
	p := startServing(t)
	console, err := approve.Listen(place.State(p.getenv))
	p.check(err)
	defer console.Close()
	answered, dropped := p.begin("shell", command("make"), nil), p.begin("shell", command("ninja"), nil)
	p.want(rule.Allow, "shell", command("npm test"), nil)
	for len(console.Waiting()) < 2 {
		<-console.Changed()
	}

	p.send(object{"op": "drop", "id": dropped})
	if v := p.receive(); v.ID != dropped || v.Action != rule.Deny {
		t.Errorf("a dropped call got %+v", v)
	}
	for _, w := range console.Waiting() {
		console.Answer(w, approve.Answer{Reply: approve.Once})
	}
	if v := p.receive(); v.ID != answered || v.Action != rule.Allow {
		t.Errorf("an approved call got %+v", v)
	}
}

func TestBadInputEndsTheProcess(t *testing.T) {
	guard := live.New(newPeer(t).getenv)
	for input, want := range map[string]string{
		"not JSON\n":                            "malformed",
		`{"protocol":0,"op":"open"}`:            "planke install opencode",
		`{"protocol":1,"op":"dance"}`:           "unknown op",
		strings.Repeat(" ", host.MaxPayload+10): "larger than 32 MiB",
	} {
		var out bytes.Buffer
		err := serve(t.Context(), guard, strings.NewReader(input), &out)
		if err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("%.30q: got %v and %q, want an error with %q", input, err, &out, want)
		}
	}
}

func FuzzServe(f *testing.F) {
	f.Add(`{"protocol":1,"op":"decide"}`)
	f.Add(`{"protocol":1,"op":"decide","directory":"/","sessions":[],"tool":"read","version":2}` + "\n" +
		`{"protocol":1,"op":"answer"}`)
	p := newPeer(f)
	f.Setenv("XDG_STATE_HOME", p.home) // for the sandbox's shell
	guard := live.New(p.getenv)
	f.Fuzz(func(t *testing.T, input string) {
		var out bytes.Buffer
		_ = serve(t.Context(), guard, strings.NewReader(input), &out)
		for line := range bytes.Lines(out.Bytes()) {
			if err := json.Unmarshal(line, new(verdict)); err != nil || bytes.Contains(line, []byte("internal error")) {
				t.Errorf("bad verdict %q: %v", line, err)
			}
		}
	})
}

func TestPluginIsOneModule(t *testing.T) {
	const program = `/home/jörg/it's "here"\planke`
	source := string(plugin(host.Entry{Program: program}))
	if got, _ := (pluginFile{}).Find("", []byte(source)); got.Program != program {
		t.Errorf("the plugin starts %q, want %q", got.Program, program)
	}
	if strings.Count(source, "\nexport ") != 1 || strings.Contains(source, `"./`) {
		t.Error("the plugin has more than its default export, or imports a file")
	}
	intact, older := pluginFile{}.Intact, withChecksum([]byte("an older release\n"))
	if !intact([]byte(source)) || !intact(older) || intact([]byte("{"+source)) || intact(nil) {
		t.Error("Intact does not tell planke's plugins from damaged ones")
	}
	for _, shared := range []string{fmt.Sprintf("const protocol = %d\n", protocol), strconv.Quote(v1Mark)} {
		if !strings.Contains(source, shared) {
			t.Errorf("the plugin lacks %s", shared)
		}
	}
}

// BenchmarkRoundTrip times a call through the pipes of the real process: check
// for changed files, decide, count, log and reply.
func BenchmarkRoundTrip(b *testing.B) {
	p := newPeer(b)
	program := filepath.Join(p.home, "planke")
	if out, err := exec.Command("go", "build", "-o", program, "../../cmd/planke").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	cmd := exec.CommandContext(b.Context(), program, "hook", "opencode")
	cmd.Env = []string{"HOME=" + p.home}
	in, err := cmd.StdinPipe()
	p.check(err)
	out, err := cmd.StdoutPipe()
	p.check(err)
	p.check(cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() })
	p.in, p.out = in, bufio.NewReader(out)

	for _, c := range []struct{ name, tool, field, format, content string }{
		{"command", "shell", "command", "git log -%d", ""},
		{"pipeline", "shell", "command", "cd . && CI=1 npm test 2>&1 | tail -%d", ""},
		{"read", "read", "path", "src/%d.go", ""},
		{"write100kB", "write", "path", "src/%d.go", strings.Repeat("some text\n", 10_000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			var times []time.Duration
			for p.TB = b; b.Loop(); {
				start := time.Now()
				input := object{c.field: fmt.Sprintf(c.format, p.lastID), "content": c.content}
				p.want(rule.Allow, c.tool, input, object{"sandbox": true})
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "median-ns/op")
		})
	}
}
