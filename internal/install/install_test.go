package install

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/atomicfile"
)

func machine(t testing.TB, program string) *Machine {
	home := t.TempDir()
	getenv := func(name string) string { return map[string]string{"HOME": home}[name] }
	return &Machine{Getenv: getenv, Program: program, Dir: home + "/app", Project: home + "/app"}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func apply(t *testing.T, c Change) {
	t.Helper()
	if err := c.Apply(); err != nil {
		t.Fatal(err)
	}
}

var settings = map[string]string{
	"other settings": "{\n  \"model\": \"opus\"\n}\n",
	"one line":       `{"model":"opus"}`,
	"comments":       "// mine\n{\n\t/* why */\n\t\"model\": \"opus\", // best\n}\n",
	"BOM and CRLF":   "\ufeff{\r\n    \"model\": \"opus\"\r\n}\r\n",
	"other event":    `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}`,
	"same event":     `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint hook claude"}]}]}}`,
	"odd items":      `{"hooks": {"PreToolUse": [1, {"hooks": null}, {"hooks": [[], {"command": 2}]}]}}`,
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	f := claude().format
	for name, old := range settings {
		with := must(f.with("settings.json", []byte(old), "/bin/planke", User))
		if got := must(f.program("settings.json", with)); got != "/bin/planke" {
			t.Errorf("%s: the hook starts %q in %s", name, got, with)
		}
		if got := must(f.without("settings.json", with)); string(got) != old {
			t.Errorf("%s: got %q, want %q", name, got, old)
		}
	}
}

func FuzzSettings(f *testing.F) {
	for _, old := range settings {
		f.Add([]byte(old), "/opt/it's/planke")
	}
	f.Fuzz(func(t *testing.T, old []byte, program string) {
		format := gemini().format
		program = "/" + strings.ToValidUTF8(program, "")
		once, err := format.with("s.json", old, program, User)
		if err != nil {
			return
		}
		if twice := must(format.with("s.json", once, program, User)); string(twice) != string(once) {
			t.Errorf("a second install changed %q to %q", once, twice)
		}
		if got := must(format.program("s.json", once)); got != program {
			t.Errorf("the hook starts %q, want %q", got, program)
		}
		if got := must(format.program("s.json", must(format.without("s.json", once)))); got != "" {
			t.Errorf("uninstall left %q", got)
		}
	})
}

func TestInstallMendsItsHook(t *testing.T) {
	const mine = `{"type": "command", "command": "mine"}`
	f := claude().format
	for _, groups := range []string{
		`{"hooks": [{"type": "command", "command": "/old/planke hook claude"}, ` + mine + `]}`,
		`{"matcher": "Bash", "hooks": [` + mine + `, {"command": "planke hook claude"}]}`,
		`{"hooks": [{"command": "planke hook claude"}]}, {"hooks": [` + mine + `, {"command": "planke hook claude"}]}`,
	} {
		got := must(f.with("s.json", []byte(`{"hooks": {"PreToolUse": [`+groups+`]}}`), "/new/guard", User))
		_, found, err := f.(*hookFormat).open("s.json", got)
		if err != nil || len(found) != 1 || found[0].filtered || found[0].program != "/new/guard" ||
			found[0].fields["onFailure"] != "block" || !strings.Contains(string(got), mine) {
			t.Errorf("%s became %s (%v)", groups, got, err)
		}
	}
}

func TestHookStartsProgramOfAnyName(t *testing.T) {
	for _, name := range []string{"plain", "with space", `it's "quoted"`, "Jörg", "$HOME `id` ${x} \\ *", "a hook gemini b", "line\nbreak"} {
		program := filepath.Join(t.TempDir(), name)
		if err := os.Symlink(must(exec.LookPath("echo")), program); err != nil {
			t.Fatal(err)
		}
		f := gemini().format.(*hookFormat)
		command := f.command(program, User)
		if out, err := exec.Command("sh", "-c", command).Output(); err != nil || !strings.HasPrefix(string(out), "hook gemini") {
			t.Errorf("%s printed %q (%v)", command, out, err)
		}
		if got := must(f.program("s.json", must(f.with("s.json", nil, program, User)))); got != program {
			t.Errorf("the hook for %q reads as %q", program, got)
		}
	}
}

func TestEveryHost(t *testing.T) {
	for _, h := range hosts() {
		for _, scope := range []Scope{User, Project} {
			m := machine(t, "/bin/planke")
			apply(t, must(h.Install(m, scope)))
			if c := must(h.Install(m, scope)); !c.Empty() || len(c.Old) == 0 {
				t.Errorf("%s: a second install changes %q to %q", h.Name, c.Old, c.New)
			}
			apply(t, must(h.Uninstall(m, scope)))
			if _, err := os.Stat(h.File(m, scope)); err == nil {
				t.Errorf("%s: uninstall left %s", h.Name, h.File(m, scope))
			}
		}
	}
}

func TestUninstallKeepsWhatWasEmpty(t *testing.T) {
	for _, old := range []string{
		"", "{}", "{}\n", `{"hooks":{}}`, `{"hooks":null,"env":null}`, `{"a":1,}`, "// mine\n", `{"version": 1}`,
		"{\n  \"env\": {},\n  \"key\": \"hunter2\",\n  \"hooks\": {\n    \"PreToolUse\": []\n  }\n}\n",
	} {
		for _, h := range hosts()[1:] {
			m := machine(t, "/bin/planke")
			file := h.File(m, User)
			if err := atomicfile.Write(file, []byte(old), 0o600); err != nil {
				t.Fatal(err)
			}
			c := must(h.Install(m, User))
			apply(t, c)
			for _, s := range c.kept.Splices {
				if strings.Contains(string(s.Text), "hunter2") {
					t.Errorf("%s: the state holds %q", h.Name, s.Text)
				}
			}
			m.Program = "/new/planke"
			apply(t, must(h.Install(m, User)))
			apply(t, must(h.Uninstall(m, User)))
			if got, err := os.ReadFile(file); err != nil || string(got) != old {
				t.Errorf("%s: got %q (%v), want %q", h.Name, got, err, old)
			}
		}
	}
}

func TestUninstallRemovesOnlyFoldersThatItMade(t *testing.T) {
	for _, h := range hosts() {
		for _, existed := range []bool{false, true} {
			m := machine(t, "/bin/planke")
			if existed && os.MkdirAll(h.folder(m), 0o700) != nil {
				t.Fatal("cannot make", h.folder(m))
			}
			apply(t, must(h.Install(m, User)))
			apply(t, must(h.Uninstall(m, User)))
			if left, err := os.ReadDir(h.folder(m)); (err == nil) != existed || len(left) > 0 {
				t.Errorf("%s, existed %v: got %v, %v", h.Name, existed, left, err)
			}
		}
	}
}

func TestFleeting(t *testing.T) {
	for program, want := range map[string]bool{
		"/tmp/go-build123/b001/exe/planke":                    true,
		"/cache/ab/" + strings.Repeat("ab", 32) + "-d/planke": true,
		"/home/dev/go-builder/bin/planke":                     false,
		"/opt/plan-d/planke":                                  false,
	} {
		if Fleeting(program) != want {
			t.Errorf("%s: want %v", program, want)
		}
	}
}

func TestLinkedSettingsStayLinked(t *testing.T) {
	m, h := machine(t, "/bin/planke"), claude()
	link, target := h.File(m, User), filepath.Join(t.TempDir(), "claude.json")
	if err := errors.Join(os.WriteFile(target, []byte("{}\n"), 0o600), os.Mkdir(filepath.Dir(link), 0o700), os.Symlink(target, link)); err != nil {
		t.Fatal(err)
	}
	apply(t, must(h.Install(m, User)))
	if got := must(os.ReadFile(target)); !strings.Contains(string(got), "planke") {
		t.Errorf("the target holds %q", got)
	}
	apply(t, must(h.Uninstall(m, User)))
	if got := must(os.ReadFile(link)); string(got) != "{}\n" || must(os.Readlink(link)) != target {
		t.Errorf("the link leads to %q", got)
	}
}

func TestExamineStartsNoStrangersProgram(t *testing.T) {
	for _, h := range hosts() {
		m := machine(t, filepath.Join(t.TempDir(), "planke"))
		if err := os.WriteFile(m.Program, []byte("#!/bin/sh\n: > \"$0.ran\"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		apply(t, must(h.Install(m, Project)))
		stranger := m.Program
		m.Program = "/bin/planke"
		found := h.Examine(m)
		if _, err := os.Stat(stranger + ".ran"); err == nil || len(found) != 1 || found[0].Problem == nil {
			t.Errorf("%s: got %+v, and the program's trace gives %v", h.Name, found, err)
		}
	}
}
