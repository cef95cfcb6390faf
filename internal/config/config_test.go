package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"golang.org/x/sys/unix"
)

// A tree is a scratch folder with a home and a project in it.
type tree struct {
	testing.TB
	root string
	env  map[string]string
}

func newTree(t testing.TB, files map[string]string) *tree {
	root := resolved(t.TempDir())
	tr := &tree{t, root, map[string]string{"HOME": root + "/home"}}
	for name, text := range files {
		tr.write(name, text)
	}
	return tr
}

func (tr *tree) check(err error) {
	tr.Helper()
	if err != nil {
		tr.Fatal(err)
	}
}

func (tr *tree) write(name, text string) {
	path := filepath.Join(tr.root, name)
	tr.check(os.MkdirAll(filepath.Dir(path), 0o755))
	tr.check(os.WriteFile(path, []byte(text), 0o644))
}

func (tr *tree) load(dir string) *Config {
	return Load(Options{Dir: filepath.Join(tr.root, dir), Getenv: func(name string) string { return tr.env[name] }})
}

// show prints files as "PERMISSION PATTERN ACTION, ...", or as their error.
func (tr *tree) show(files []*File) string {
	var parts []string
	for _, f := range files {
		if f.Err != nil {
			parts = append(parts, strings.TrimPrefix(f.Err.Error(), tr.root+"/"))
		}
		for _, r := range f.Rules {
			parts = append(parts, fmt.Sprint(r.Permission, " ", r.Pattern, " ", r.Action))
		}
		for _, r := range f.Policies {
			parts = append(parts, fmt.Sprint("policy ", r.Permission, " ", r.Pattern, " ", r.Action))
		}
	}
	return strings.Join(parts, ", ")
}

func (tr *tree) agent(c *Config, name string) string {
	files, _ := c.Agent(name)
	return tr.show(files)
}

func utf16LE(s string) string {
	var b []byte
	for _, u := range utf16.Encode([]rune("\ufeff" + s)) {
		b = append(b, byte(u), byte(u>>8))
	}
	return string(b)
}

func bash(rules string) string { return `{"permission": {"bash": ` + rules + `}}` }

// A want that begins with a colon is the start of an error, after the file's name.
var jsonTests = []struct{ text, want string }{
	{"", ""},
	{"// nothing", ""},
	{`{"permission": null, "mode": "x"}`, ""},
	{`{"permission": "ask"}`, "* * ask"},
	{"\ufeff{/* a */\"permission\": {\"Shell \": {\"a\": \" DENY\",},},} // b", "bash a deny"},
	{utf16LE(bash(`{"ä": "ask"}`)), "bash ä ask"},
	{"{\u00a0\"permission\": {\"Git_Hub\": \"ask\", \"subagent\": \"deny\"}}", "Git_Hub * ask, task * deny"},
	{bash(`{"a": "ask", "b": "ask", "a": "deny", "10": "ask", "2": "ask", "01": "ask"}`),
		"bash 2 ask, bash 10 ask, bash a deny, bash b ask, bash 01 ask"},
	{bash(`{"a\\b \"//\"": "ask"}`), `bash a\b "//" ask`},
	{`{"permissions": [{"action": "shell", "resource": "a", "effect": "ask"}], ` +
		`"permission": {"read": "deny"}, "tools": {"x": true}}`, "x * allow, read * deny, bash a ask"},
	{`{"permissions": {"bash": "ask"}}`, "bash * ask"},
	{`{"policies": [{"action": "tool.use", "resource": "shell:a:b *", "effect": "deny"}, ` +
		`{"action": "provider.use", "resource": "x", "effect": "deny"}]}`, "policy bash a:b * deny"},
	{`{"tools": {"write": false}}`, "edit * deny"},
	{`{"tools": {"*": false, "write": true}}`, "* * deny, edit * allow"},
	{`{"tools": {"edit": false, "write": true}}`, "edit * deny"},
	{`{"tools": {"write": false, "edit": true}}`, "write * deny, edit * deny, edit * allow"},

	{`{"provider": {"key": "{file:absent}", "port": {env:PORT}}, "tools": {"x": {env:OFF}}}`, "x * deny"},
	{bash(`{"{env:TOOL} *": "{file:action}"}`), "bash helm * ask"},
	{bash(`{"{env:UNSET}/*": "allow", "{env:UNSET}rm *": "deny"}`), "bash rm * deny"},
	{bash(`{"{env:UNSET} *": "deny"}`), ":1:26: {env:UNSET} is empty"},
	{bash(`"{env:UNSET}"`), ":1:17: {env:UNSET} is empty"},
	{bash(`"{env:TOOL}"`), `:1:25: unknown action "{env:TOOL}"`},
	{`{"permission": {env:RULES}}`, "bash * ask, bash rm * deny, edit * deny"},
	{`{"permissions": {env:LIST}}`, "bash rm * deny"},
	{`{"permissions": {"bash": {env:PATTERNS}}}`, "bash rm * deny"},
	{`{"permission": {"*": "ask", "bash": {env:PATTERNS}, "edit": {env:ACTION}, "read": {"a": {env:ACTION}}}}`,
		"* * ask, bash rm * deny, edit * deny, read a deny"},
	{`{"permission": {env:UNSET}}`, ":1:16: {env:UNSET} is empty"},
	{bash(`{env:RULES}`), ":1:25: {env:RULES} holds no valid rules"},
	{bash(`{env:SELF}`), ":1:25: {env:SELF} holds no valid rules"},
	{`{"permission": "{env:RULES}"}`, `:1:16: unknown action "{env:RULES}"`},
	{bash(`"{file:absent}"`), ":1:17: this rule's {file:} does not exist"},

	{bash("{\n\t\"ä\": \"never\"}"), `:2:7: unknown action "never"; write "allow"`},
	{bash(`["make"]`), `:1:25: "bash" holds a list`},
	{bash(`{"a": {"b": "ask"}}`), ":1:31: found a map in place of an action"},
	{bash("{\"\xe4\": \"deny\"}"), ":1:26: this pattern is not valid UTF-8"},
	{`{"permissions": {"allow": ["Bash(ls)"]}}`, `:1:27: "allow" holds a list; this is Claude Code's format`},
	{`{"permissions": [{"action": "shell", "effect": "deny"}]}`, `:1:18: this rule has no "resource"`},
	{`{"tools": {"bash": "ask"}}`, `:1:20: unknown action "ask"; write true or false`},
	{`{"lsp": {"go": {"disabled": true}}, "tool": "x"}`, ""},
	{`{"permision": {"bash": "deny"}}`, `:1:2: OpenCode reads no rules under "permision"; write "permission"`},
	{`{"permission": {"edit": "ask"}, "doom_loop": "deny"}`, "edit * ask"},
	{`{"bash": {"rm *": "deny"}}`, `:1:2: OpenCode reads no rules for "bash" here`},
	{`[]`, ":1:1: the file holds a list"},
	{"{\"a\": 1\n \"b\": 2}", `:2:2: invalid JSON: unexpected '"'; put a comma before it`},
	{`{"a": }`, ":1:7: invalid JSON: unexpected '}'; remove it, or add the value"},
	{`{"a": [,]}`, ":1:8: invalid JSON: unexpected ','; remove it"},
	{`{"a": 1,}}`, ":1:10: invalid JSON: text follows the closing brace"},
	{`{"a": {}`, ":1:9: invalid JSON: the file ends too early"},
	{`{“a”: 1}`, ":1:2: invalid JSON: unexpected '“'; use straight double quotes"},
	{`{"key": secret}`, ":1:9: invalid JSON: unexpected 's'; put keys and text in double quotes"},
	{`{"C:\Users": 1}`, ":1:2: invalid JSON: this string holds"},
	{"{\n<<<<<<< HEAD\n}", ":2:1: a merge conflict"},
	{"```json\n{}\n```", ":1:1: invalid JSON: this line is a Markdown fence"},
	{`{"a": [{"b": 1, {"b": 2}]}`, ":1:17: invalid JSON: unexpected '{'; put a key before it, or close"},
	{"{ /* open", ":1:3: invalid JSON: this comment is never closed"},
	{strings.Repeat("[", 1<<20), ":1:101: values nest deeper than the limit"},
	{strings.Repeat(" ", maxSize+1), ":1:1: the file is larger than the limit"},
}

func TestJSON(t *testing.T) {
	tr := newTree(t, map[string]string{"action": "ask\n"})
	tr.env["TOOL"], tr.env["OFF"] = "helm", "false"
	tr.env["RULES"] = `{"bash": {"*": "ask", "rm *": "deny"}, "edit": "deny"}`
	tr.env["LIST"] = `[{"action": "shell", "resource": "rm *", "effect": "deny"}]`
	tr.env["PATTERNS"], tr.env["ACTION"], tr.env["SELF"] = `{"rm *": "deny"}`, `"deny"`, "{env:SELF}"
	for _, test := range jsonTests {
		tr.write("opencode.json", test.text)
		if got := tr.show(tr.load(".").Files); !shows(got, "opencode.json", test.want) {
			t.Errorf("%.200s\n got %s\nwant %s", test.text, got, test.want)
		}
	}
}

func shows(got, file, want string) bool {
	if strings.HasPrefix(want, ":") {
		return strings.HasPrefix(got, file+want)
	}
	return got == want
}

var markdownTests = []struct{ text, want string }{
	{"Only a prompt.\nTools:\n- use grep\nEdit: nothing\n", ""},
	{"You write agents.\nBe brief.\nBe exact.\nAn example:\n\nIt reads.\n---\npermission: deny\n---\n", ""},
	{"---\nmode: all\n---\nAn example follows.\n```\npermission:\n  edit: deny\n```\n", ""},
	{"---\nmodel: [broken\n---\nText.\n", ""},
	{"---\ndescription: Helps\nRead:\nthe docs\npermissionMode: plan\nemission: low\n---\n", ""},
	{"# Review\n\n---\nmode: all\npermission:\n  edit: deny\n---\n", ":5:1: these rules are not in the front matter"},
	{"<!--\na\nb\nc\nd\n-->\n---\ntools:\n  bash: false\n---\n", ":8:1: these rules are not in"},
	{"Here it is.\r\n```markdown\r\n---\r\npermission:\r\n  bash:\r\n    a: deny\r\n---\r\n```",
		":4:1: these rules are not"},
	{"mode: all\npermission: deny", ":2:1: these rules are not in"},
	{"----\npermissions:\n- action: edit\n----\n", ":2:1: these rules are not in"},
	{"---\nmode: all\n---\npermission:\n  edit: deny\n---\n", ":4:1: these rules are not in"},
	{"---\ndescription: x\npermision:\n  edit: deny\n---\n", `:3:1: OpenCode reads no rules under "permision"; write`},
	{"---\nPermissiions: deny\n---\n", `:2:1: OpenCode reads no rules under "Permissiions"`},
	{"---\ntool:\n  write: false\n---\n", `:2:1: OpenCode reads no rules under "tool"; write "tools"`},
	{"---\ndescription: x\nedit: deny\n---\n", `:3:1: OpenCode reads no rules for "edit" here`},
	{"---\nbash:\n  '*': deny\n---\n", `:2:1: OpenCode reads no rules for "bash" here`},
	{"---\npermission:\n<<<<<<< HEAD\n  edit: deny\n=======\n>>>>>>> b\n---\n", ":3:1: a merge conflict"},
	{"<<<<<<< HEAD\n---\npermission: deny\n---\n=======\n>>>>>>> b\n", ":1:1: a merge conflict"},
	{"\ufeff\r\n--- \r\npermission:\r\n  Edit: deny # why\r\n  bash: {'*': ask}\r\n---", "edit * deny, bash * ask"},
	{"---\rpermission:\r  edit: deny\r---\r", "edit * deny"},
	{utf16LE("---\npermission: ask\n---\n"), "* * ask"},
	{"---\ndescription: Reviews: \"all\n<example>\nuser: hi: there\n  *x\n</example>\npermission:\n" +
		"  edit: deny\n---\n", "edit * deny"},
	{"---\ndescription: |\n  permission:\n    edit: allow\nhint: [a] [b]\ntools:\n  bash: false\n---\n", "bash * deny"},
	{"---\nbase: &base\n  a: deny\npermission:\n  bash:\n    <<: *base\n    b: ask\n  read: *base\n---\n",
		"bash a deny, bash b ask, read a deny"},
	{"---\npermissions:\n- action: shell\n  resource: '*'\n  effect: deny\n---\n", "bash * deny"},
	{"---\npermission:\n  edit: deny\n", "edit * deny"},
	{"---\npermission:\n  edit: deny\nReview it.\nThanks.", ":1:1: the front matter is never closed"},
	{"---\npermission:\n  bash:\n    *: deny\n---\n",
		`:4:5: invalid YAML: a key cannot begin with *; put it in quotes, as "*"`},
	{"---\npermission:\n\tedit: deny\n---\n", ":3:1: invalid YAML: this line is indented with a tab"},
	{"---\ndescription: x\n  permission:\n    edit: deny\n---\n", ":3:3: invalid YAML: a key stands inside"},
	{"---\npermission:\n  edit:deny\n---\n", `:3:3: unknown action "edit:deny"`},
	{"---\npermission:\nedit: deny\n---\n", `:2:1: "permission" is empty`},
	{"---\npermission:\n  bash:\n---\n", ":3:8: found nothing in place of an action"},
	{"---\ntools: Read, Grep\n---\n", `:2:8: "tools" holds a single value`},
}

func TestMarkdown(t *testing.T) {
	tr := newTree(t, nil)
	for _, test := range markdownTests {
		tr.write(".opencode/agents/a.md", test.text)
		c := tr.load(".")
		if got := tr.agent(c, "a"); !shows(got, ".opencode/agents/a.md", test.want) {
			t.Errorf("%s\n got %s\nwant %s", test.text, got, test.want)
		}
		if got := tr.agent(c, "build"); got != "" {
			t.Errorf("%s\nanother agent got %s", test.text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range slices.Concat(jsonTests, markdownTests) {
		if len(test.text) < 1000 {
			f.Add([]byte(test.text))
		}
	}
	c := newTree(f, nil).load(".")
	f.Fuzz(func(t *testing.T, data []byte) {
		if strings.Contains(string(Decode(data)), "file") { // it could name any file of this machine
			return
		}
		s, agent := source{path: "/a.json"}, &File{Path: "/a.md"}
		c.parse(&s, data)
		agent.Err = agent.addMarkdown(data)
		c.resolve(agent, nil)
		for _, f := range append(s.loaded(), agent) {
			if f.Err == nil || Conflicted(f.Err) {
				continue
			}
			if e, ok := errors.AsType[*Error](f.Err); !ok || e.Pos.Line < 1 || e.Fix == "" || len(f.Rules) > 0 {
				t.Errorf("error %v with %d rules", f.Err, len(f.Rules))
			}
		}
	})
}

func TestLayers(t *testing.T) {
	order := []string{
		"home/.config/opencode/config.json", "home/.config/opencode/opencode.json", "home/.config/opencode/opencode.jsonc",
		"home/.opencode/opencode.json", "named.json", "dir/opencode.json",
		"opencode.json", "home/app/opencode.json", "home/app/opencode.jsonc", "home/app/web/opencode.json",
		"home/app/.opencode/opencode.json", "home/app/web/.opencode/opencode.jsonc",
		"OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION", "managed/opencode.json",
	}
	tr := newTree(t, nil)
	for _, name := range order {
		tr.write(name, "{}")
	}
	tr.check(os.Symlink("home/app/web", tr.root+"/link"))
	tr.env["OPENCODE_CONFIG"], tr.env["OPENCODE_CONFIG_DIR"] = tr.root+"/named.json", tr.root+"/dir"
	tr.env["OPENCODE_CONFIG_CONTENT"], tr.env["OPENCODE_PERMISSION"] = "{}", `{"bash": "ask"}`
	tr.env["OPENCODE_TEST_MANAGED_CONFIG_DIR"] = tr.root + "/managed"
	want := func(order []string, scopes string) {
		t.Helper()
		var got []string
		gotScopes := ""
		for _, f := range tr.load("link").Files {
			got, gotScopes = append(got, strings.TrimPrefix(f.Path, tr.root+"/")), gotScopes+"UPM"[f.Scope:f.Scope+1]
		}
		if !slices.Equal(got, order) || gotScopes != scopes {
			t.Errorf("got %q, %s", got, gotScopes)
		}
	}
	want(order, "UUUUUUPPPPPPUUM")
	tr.env["OPENCODE_DISABLE_PROJECT_CONFIG"], tr.env["XDG_CONFIG_HOME"] = "true", tr.root+"/xdg"
	want(slices.Concat(order[3:6], order[12:]), "UUUUUM")

	for _, path := range []string{"/xdg/opencode/opencode.jsonc", "/dir/agents", "/named.json"} {
		if !slices.Contains(tr.load(".").Guarded(), tr.root+path) {
			t.Errorf("%s is not guarded", path)
		}
	}
}

func TestAgents(t *testing.T) {
	md := func(key string) string { return "---\npermission:\n  " + key + ": ask\n---\n" }
	tr := newTree(t, map[string]string{
		"home/.config/opencode/agents/r.md": md("user"),
		"app/opencode.json": `{"mode": {"r": {"tools": {"mode": true}}}, ` +
			`"agent": {"r": {"permission": {"json": "ask"}}, "bad": {"permission": 1}}}`,
		"app/.opencode/agent/team/x.md": "---\nname: \"r\"\npermission:\n  named: ask\n---\n",
		"app/.opencode/modes/r.md":      md("modes"),
	})
	tr.check(os.Symlink(".", tr.root+"/app/.opencode/agent/loop"))
	tr.check(unix.Mkfifo(tr.root+"/app/.opencode/agent/fifo.md", 0o644))
	c := tr.load("app")
	for name, want := range map[string]string{
		"r":      "user * ask, json * ask, mode * allow, named * ask, modes * ask",
		"team/x": "named * ask",
		"bad":    `app/opencode.json:1:114: unknown action "1"`,
		"fifo":   "app/.opencode/agent/fifo.md:1:1: this is not a regular file",
	} {
		if got := tr.agent(c, name); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
	if got := tr.show(c.Files); got != "" {
		t.Errorf("a broken agent broke its file: %s", got)
	}
}

func TestVariableStaysUnshown(t *testing.T) {
	tr := newTree(t, map[string]string{"app/opencode.json": `{"permission": {env:P}}`})
	tr.env["P"] = `{"bash": {"*": "ask", "secret *": "deny"}}`
	c := tr.load("app")
	if rules := c.Files[0].Rules; rules[0].Shown() != "*" || rules[1].Shown() != "{env:P}" {
		t.Errorf("shown as %q and %q", rules[0].Shown(), rules[1].Shown())
	}
	data, err := json.Marshal(c.Snapshot())
	var trusted Snapshot
	if err != nil || json.Unmarshal(data, &trusted) != nil || strings.Contains(string(data), "secret") {
		t.Fatalf("%s, %v", data, err)
	}
	if got := tr.show(c.WithProject(trusted).Files); got != "bash * ask, bash secret * deny" {
		t.Errorf("the trusted rules are %s", got)
	}
	if got := trusted.Lines(tr.root); got[0] != "app/opencode.json: takes permission from {env:P}" {
		t.Errorf("the lines are %q", got)
	}
}

func TestSnapshot(t *testing.T) {
	tr := newTree(t, map[string]string{
		"home/.config/opencode/opencode.json": bash(`"ask"`),
		"app/opencode.json": `{"key": "secret", "permission": {"bash": {"{env:A}": "deny", ` +
			`"{file:p}": "allow"}}}`,
		"app/p":                     "secret",
		"app/.opencode/agents/r.md": "---\npermission: deny\n---\nsecret",
		"app/web/opencode.json":     bash(`{"web": "allow"}`),
	})
	tr.env["A"] = "secret"
	data, err := json.Marshal(tr.load("app").Update(tr.load("app/web").Snapshot()))
	var trusted Snapshot
	if err != nil || json.Unmarshal(data, &trusted) != nil || strings.Contains(string(data), "secret") {
		t.Fatalf("%s, %v", data, err)
	}
	want := func(dir, agent string, matches bool, rules string) {
		t.Helper()
		c := tr.load(dir)
		old := c.WithProject(trusted)
		got := tr.show(old.Files) + "; " + tr.agent(old, agent)
		if c.MatchesTrusted(trusted, agent) != matches || !strings.Contains(got, rules) {
			t.Errorf("Matches = %v, trusted rules %s", !matches, got)
		}
	}
	tr.write("app/opencode.json", "// moved\n"+bash(`{"{env:A}": "deny", "{file:p}": "allow"}`))
	want("app", "r", true, "bash * ask, bash secret deny, bash secret allow; * * deny")
	want("app/web", "build", true, "bash web allow; ")
	tr.check(os.RemoveAll(tr.root + "/app/.opencode"))
	want("app", "build", true, "allow; ")
	want("app", "r", false, "; * * deny")
	tr.write("app/p", "*")
	want("app", "build", false, "changed after it was trusted")
	if got := tr.show(tr.load("app").WithProject(Snapshot{}).Files); got != "bash * ask" {
		t.Errorf("the zero snapshot leaves %s", got)
	}
}

func TestNameAmongManyAgents(t *testing.T) {
	tr := newTree(t, map[string]string{".opencode/agents/main.md": "---\nname: build\npermission:\n  bash: deny\n---\n"})
	for i := range 100 {
		tr.write(fmt.Sprintf(".opencode/agents/a%d.md", i), "---\npermission: allow\n---\n")
	}
	if got := tr.agent(tr.load("."), "build"); got != "bash * deny" {
		t.Errorf("build has %q", got)
	}
}

func TestConflictKeepsOurSide(t *testing.T) {
	sides := func(ours, theirs string) string {
		return "\n<<<<<<< HEAD\n" + ours + "\n||||||| base\nold\n=======\n" + theirs + "\n>>>>>>> topic\n"
	}
	tr := newTree(t, map[string]string{
		"opencode.json":         bash("{" + sides(`"a": "deny"`, `"a": "allow"`) + "}"),
		"planke.json":           `{"sandbox": {` + sides(`"dotenv": "hidden"`, `"level": "none"`) + "}}",
		".opencode/agents/r.md": "---\npermission:" + sides("  edit: deny", "  edit: allow") + "---\n",
		"sub/opencode.json":     bash("{" + sides(`"a"`, `"a": "allow"`) + "}"),
	})
	c := tr.load("sub")
	blocks, err := c.Agent("r")
	for _, f := range []*File{c.Files[0], blocks[0]} {
		if !Conflicted(f.Err) || len(f.Rules) != 1 || f.Rules[0].Action.String() != "deny" {
			t.Errorf("%s has %v and the error %v", f.Path, f.Rules, f.Err)
		}
	}
	if !Conflicted(err) || c.Files[1].Err == nil || Conflicted(c.Files[1].Err) {
		t.Errorf("the agent's error is %v, and that of a broken side %v", err, c.Files[1].Err)
	}
	if settings, err := c.Settings(Snapshot{}); err != nil || !settings.HidesDotenv() || !Conflicted(c.SettingsErr()) {
		t.Errorf("the settings are %v, %v", settings, err)
	}
}

func TestStraySpacesInCommand(t *testing.T) {
	tr := newTree(t, map[string]string{"opencode.json": bash("{\" git\u00a0push\u00a0*\": \"deny\"}")})
	if got := tr.show(tr.load(".").Files); got != "bash git push * deny" {
		t.Errorf("got %q", got)
	}
}

func TestStale(t *testing.T) {
	tr := newTree(t, map[string]string{
		"opencode.json": bash(`"{file:p}"`), "p": "ask", ".opencode/agents/a.md": "---\n---\n",
	})
	for i := range 16 { // which are looked up from their folder
		tr.write(fmt.Sprintf(".opencode/modes/%d.md", i), "")
	}
	for _, name := range []string{
		"p", "opencode.jsonc", ".opencode/modes/7.md", ".opencode/agents/a.md", ".opencode/agents/b.md",
		"home/.opencode/opencode.json",
	} {
		var c *Config
		for try := 0; c == nil || c.Stale(); try++ { // until the last write has settled
			if try == 300 {
				t.Fatal("stale although nothing changes")
			}
			time.Sleep(10 * time.Millisecond)
			c = tr.load(".")
			tr.agent(c, "build")
		}
		if tr.write(name, "ask"); !c.Stale() {
			t.Errorf("a change to %s went unnoticed", name)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, agents := range []int{0, 200} {
		b.Run(fmt.Sprint(agents, " agents"), func(b *testing.B) {
			tr := newTree(b, map[string]string{"opencode.json": bash(`{"*": "ask", "npm run *": "allow", "npm test*": "allow",
				"git status*": "allow", "git diff*": "allow", "git log*": "allow", "git push *": "deny", "rm *": "deny"}`)})
			for i := range agents {
				tr.write(fmt.Sprintf(".opencode/agents/a%d.md", i),
					"---\ndescription: Reviews\npermission:\n  edit: deny\n---\n"+strings.Repeat("Text.\n", 1000))
			}
			b.ReportAllocs()
			for b.Loop() {
				_, err := tr.load(".").Agent("build")
				tr.check(err)
			}
		})
	}
}
