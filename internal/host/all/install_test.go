package all

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/state"
)

func machine(t testing.TB, program string) *host.Machine {
	home := place.Resolve(t.TempDir())
	getenv := func(name string) string { return map[string]string{"HOME": home}[name] }
	return &host.Machine{Place: place.Find(home+"/app", getenv), Getenv: getenv, Program: program}
}

// scratchHosts returns the hosts, with their managed settings in a folder of the test's.
func scratchHosts(t *testing.T) []*host.Host {
	hosts := Hosts()
	for _, h := range hosts {
		original, dir := *h.Host, filepath.Join(t.TempDir(), "managed")
		h.LinuxDir, h.MacDir = dir, dir
		t.Cleanup(func() { *h.Host = original })
	}
	return hosts
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := atomicfile.Write(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

func apply(t *testing.T, changes []host.Change) {
	t.Helper()
	for _, c := range changes {
		if err := c.Apply(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryHostInSpecIsListed(t *testing.T) {
	if !slices.EqualFunc(Hosts(), spec.All(), func(h *host.Host, s *spec.Host) bool { return h.Host == s }) {
		t.Errorf("the hosts %q are not those of package spec", Names())
	}
}

func TestEachFileThatInstallWritesIsGuarded(t *testing.T) {
	m := machine(t, "/bin/planke")
	write(t, m.Project+"/.git/HEAD", "")
	write(t, m.Home+"/.config/opencode/opencode.json", `{"permission": {"edit": "allow", "external_directory": "allow"}}`)
	policy := live.New(m.Getenv).Rules(m.Start).Policies("", "")[0]
	for _, h := range Hosts() {
		for _, scope := range host.Scopes() {
			for _, f := range must(h.Files(m, scope)) {
				d := policy.Decide(eval.Call{Tool: rule.Write, Input: host.Object{"filePath": f.Path}})
				if d.Action != rule.Deny || !slices.ContainsFunc(d.Reasons, func(r eval.Reason) bool { return r.Guarded() }) {
					t.Errorf("%s: writing %s gives %v: %s", h.Name, f.Path, d.Action, d.Message())
				}
			}
		}
	}
}

func TestInstallTwiceAndUninstall(t *testing.T) {
	for _, h := range scratchHosts(t) {
		for _, scope := range host.Scopes() {
			m := machine(t, "/bin/planke")
			apply(t, must(h.Install(m, scope)))
			for _, c := range must(h.Install(m, scope)) {
				if !c.Empty() || len(c.Old) == 0 {
					t.Errorf("%s: a second install changes %q to %q", h.Name, c.Old, c.New)
				}
			}
			apply(t, must(h.Uninstall(m, scope)))
			for _, f := range must(h.Files(m, scope)) {
				if _, err := os.Stat(f.Path); err == nil {
					t.Errorf("%s: uninstall left %s", h.Name, f.Path)
				}
			}
		}
	}
}

var settings = []string{
	"{\n  \"model\": \"opus\"\n}\n",
	`{"model":"opus"}`,
	"// mine\n{\n\t/* why */\n\t\"model\": \"opus\", // best\n}\n",
	"\ufeff{\r\n    \"model\": \"opus\"\r\n}\r\n",
	`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}`,
	`{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint hook claude"}]}]}}`,
	`{"hooks": {"PreToolUse": [1, {"hooks": null}, {"hooks": [[], {"command": 2}]}]}}`,
	"", "{}", "{}\n", `{"hooks":{}}`, `{"hooks":null,"env":null}`, `{"a":1,}`, "// mine\n", `{"version": 1}`,
	"{\n  \"env\": {},\n  \"key\": \"hunter2\",\n  \"hooks\": {\n    \"PreToolUse\": []\n  }\n}\n",
	`{"hooks": {"PostToolUse": [], "Stop": [{"hooks": [{"command": "say hunter2"}]}], "PreToolUse": []}}`,
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	for _, old := range settings {
		for _, h := range Hosts() {
			m := machine(t, "/bin/planke")
			file := h.File(m, host.User)
			if filepath.Ext(file) != ".json" {
				continue
			}
			write(t, file, old)
			apply(t, must(h.Install(m, host.User)))
			m.Program = "/new/planke"
			apply(t, must(h.Install(m, host.User)))
			for _, s := range must(state.Open(m.Getenv).Install(file)).Splices {
				if strings.Contains(string(s.Text), "hunter2") {
					t.Errorf("%s: the state holds %q", h.Name, s.Text)
				}
			}
			apply(t, must(h.Uninstall(m, host.User)))
			if got, err := os.ReadFile(file); err != nil || string(got) != old {
				t.Errorf("%s: got %q (%v), want %q", h.Name, got, err, old)
			}
		}
	}
}

func TestCodexRequirementsKeepWhatIsThere(t *testing.T) {
	h := scratchHosts(t)[slices.Index(Names(), "codex")]
	for old, fits := range map[string]bool{
		`allowed_sandbox_modes = ["read-only"]`: true,
		"[features]\nhooks=true\n":              true,
		"[features]\napps = false\n":            false,
	} {
		m := machine(t, "/bin/planke")
		file := h.File(m, host.System)
		write(t, file, old)
		changes, err := h.Install(m, host.System)
		if (err == nil) != fits {
			t.Errorf("%q gives %v", old, err)
		} else if fits && strings.Count(string(changes[0].New), "[features]") != 1 {
			t.Errorf("%q becomes %q", old, changes[0].New)
		}
		apply(t, changes)
		apply(t, must(h.Uninstall(m, host.System)))
		if got := must(os.ReadFile(file)); string(got) != old {
			t.Errorf("got %q, want %q", got, old)
		}
	}
}

// beforeHook returns the part of a host's settings that is its main hook.
func beforeHook(name string) (host.Format, host.Part) {
	format := must(Named(name)).Setup.Format(host.User)
	return format, format.Parts()[0]
}

func FuzzSettings(f *testing.F) {
	for _, old := range settings {
		f.Add([]byte(old), "/opt/it's/planke")
	}
	f.Fuzz(func(t *testing.T, old []byte, program string) {
		format, part := beforeHook("gemini")
		e := host.Entry{Program: "/" + strings.ToValidUTF8(program, ""), Results: true, Name: "planke"}
		once, err := part.With("s.json", old, e)
		if err != nil {
			return
		}
		if twice := must(part.With("s.json", once, e)); string(twice) != string(once) {
			t.Errorf("a second install changed %q to %q", once, twice)
		}
		if got := must(format.Find("s.json", once)); got != e {
			t.Errorf("the hook reads as %+v, want %+v", got, e)
		}
		if got := must(format.Find("s.json", must(part.Without("s.json", once)))); got.Program != "" {
			t.Errorf("uninstall left %+v", got)
		}
	})
}

func TestInstallMendsItsHook(t *testing.T) {
	const mine = `{"type": "command", "command": "mine"}`
	_, part := beforeHook("claude")
	for _, groups := range []string{
		`{"hooks": [{"type": "command", "command": "/old/planke hook claude"}, ` + mine + `]}`,
		`{"matcher": "Bash", "hooks": [` + mine + `, {"command": "planke hook claude"}]}`,
		`{"hooks": [{"command": "planke hook claude"}]}, {"hooks": [` + mine + `, {"command": "planke hook claude"}]}`,
	} {
		old := []byte(`{"hooks": {"PreToolUse": [` + groups + `]}}`)
		got := string(must(part.With("s.json", old, host.Entry{Program: "/new/guard"})))
		_, afterMine, _ := strings.Cut(got, mine)
		stillFiltered := strings.Contains(got, "matcher") && !strings.HasPrefix(afterMine, "]}")
		if strings.Count(got, " hook claude") != 1 || !strings.Contains(got, "/new/guard") ||
			!strings.Contains(got, "onFailure") || !strings.Contains(got, mine) || stillFiltered {
			t.Errorf("%s became %s", groups, got)
		}
	}
}

func TestHookStartsProgramOfAnyName(t *testing.T) {
	for _, name := range []string{
		"plain", "with space", `it's "quoted"`, "Jörg", "$HOME `id` ${x} \\ *", "a hook gemini b", "line\nbreak",
	} {
		e := host.Entry{Program: filepath.Join(t.TempDir(), name), Sandbox: true}
		if err := os.Symlink(must(exec.LookPath("echo")), e.Program); err != nil {
			t.Fatal(err)
		}
		hook := host.HookCommand{Host: "gemini"}
		out, err := exec.Command("sh", "-c", hook.Text(e)).Output()
		if err != nil || !strings.HasPrefix(string(out), "hook gemini") {
			t.Errorf("%s printed %q (%v)", hook.Text(e), out, err)
		}
		if got := hook.Entry(hook.Text(e)); got != e {
			t.Errorf("the hook for %+v reads as %+v", e, got)
		}
	}
}

func TestUninstallRemovesOnlyFoldersThatItMade(t *testing.T) {
	for _, h := range Hosts() {
		for _, existed := range []bool{false, true} {
			m := machine(t, "/bin/planke")
			dir := h.UserDir(m.Getenv)
			if existed && os.MkdirAll(dir, 0o700) != nil {
				t.Fatal("cannot make", dir)
			}
			apply(t, must(h.Install(m, host.User)))
			apply(t, must(h.Uninstall(m, host.User)))
			if left, err := os.ReadDir(dir); (err == nil) != existed || len(left) > 0 {
				t.Errorf("%s, existed %v: got %v, %v", h.Name, existed, left, err)
			}
		}
	}
}

func TestTemporary(t *testing.T) {
	for program, want := range map[string]bool{
		"/tmp/go-build123/b001/exe/planke":                    true,
		"/cache/ab/" + strings.Repeat("ab", 32) + "-d/planke": true,
		"/home/dev/go-builder/bin/planke":                     false,
		"/opt/plan-d/planke":                                  false,
	} {
		if host.Temporary(program) != want {
			t.Errorf("%s: want %v", program, want)
		}
	}
}

func TestLinkedSettingsStayLinked(t *testing.T) {
	m, h := machine(t, "/bin/planke"), must(Named("claude"))
	link, target := h.File(m, host.User), filepath.Join(t.TempDir(), "claude.json")
	write(t, target, "{}\n")
	if os.Mkdir(filepath.Dir(link), 0o700) != nil || os.Symlink(target, link) != nil {
		t.Fatal("cannot make", link)
	}
	apply(t, must(h.Install(m, host.User)))
	if got := must(os.ReadFile(target)); !strings.Contains(string(got), "planke") {
		t.Errorf("the target holds %q", got)
	}
	apply(t, must(h.Uninstall(m, host.User)))
	if got := must(os.ReadFile(link)); string(got) != "{}\n" || must(os.Readlink(link)) != target {
		t.Errorf("the link leads to %q", got)
	}
}

func TestExamineStartsNoStrangersProgram(t *testing.T) {
	for _, h := range scratchHosts(t) {
		m := machine(t, filepath.Join(t.TempDir(), "planke"))
		write(t, m.Program, "#!/bin/sh\n: > \"$0.ran\"\n")
		apply(t, must(h.Install(m, host.Project)))
		stranger := m.Program
		m.Program = "/bin/planke"
		found := h.Examine(m)
		if _, err := os.Stat(stranger + ".ran"); err == nil || len(found) != 1 || found[0].Problem == nil {
			t.Errorf("%s: got %+v, and the program's trace gives %v", h.Name, found, err)
		}
	}
}
