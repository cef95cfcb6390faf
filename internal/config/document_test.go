package config

import (
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/rule"
)

func mustParse(t *testing.T, path, text string) *Document {
	t.Helper()
	d, err := Parse(path, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

var setTests = []struct{ old, want string }{
	{"{}", "{\n  \"h\": [\n    1\n  ]\n}"},
	{`{"a": 1}`, `{"a": 1, "h": [1]}`},
	{`{ "h": [0] }`, `{ "h": [0, 1] }`},
	{"{\n\t\"a\": 1 // one\n}\n", "{\n\t\"a\": 1, // one\n\t\"h\": [\n\t\t1\n\t]\n}\n"},
	{"\ufeff{\r\n \"h\": [\r\n  0,\r\n  // end\r\n ],\r\n}", "\ufeff{\r\n \"h\": [\r\n  0,\r\n  1,\r\n  // end\r\n ],\r\n}"},
	{`{"port": {env:PORT} /* x */}`, `{"port": {env:PORT}, "h": [1] /* x */}`},
}

func TestAppendAndRemove(t *testing.T) {
	for _, test := range setTests {
		d := mustParse(t, "a.json", test.old)
		if err := d.Append(1, "h"); err != nil || string(d.Bytes()) != test.want {
			t.Errorf("%q: got %q, %v; want %q", test.old, d.Bytes(), err, test.want)
		}
		var list []int
		if ok, err := d.Get(&list, "h"); !ok || err != nil {
			t.Fatalf("%q: Get = %v, %v", test.old, ok, err)
		}
		path := []string{"h", "1"}[:len(list)]
		if err := d.Remove(path...); err != nil || string(d.Bytes()) != test.old {
			t.Errorf("%q came back as %q, %v", test.old, d.Bytes(), err)
		}
	}
}

// FuzzEdit checks that what parses can be edited, and that comments stay.
func FuzzEdit(f *testing.F) {
	for _, test := range setTests {
		f.Add(test.want)
	}
	f.Add("// only a comment")
	f.Add("{\"h\" /*KEEP*/ : [ //KEEP\n]\n,\"b\":2}")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse("a.json", []byte(text))
		if err != nil || d.root.kind() != kindMap {
			return
		}
		comments := func() int {
			j := d.root.(*jsonNode).t
			return strings.Count(j.comments(0, len(j.src)), "KEEP")
		}
		want := comments()
		if err := d.Remove("h"); err != nil {
			t.Fatal(err)
		}
		if err := d.Set("v", "h", "k"); err != nil {
			t.Fatal(err)
		}
		var got string
		if _, err := d.Get(&got, "h", "k"); err != nil || got != "v" || comments() != want {
			t.Fatalf("got %q, %v in %q", got, err, d.Bytes())
		}
	})
}

func TestAddRule(t *testing.T) {
	for _, test := range []struct{ path, agent, permission, pattern, old, want string }{
		{old: "// c", want: "// c\n{\n  \"permission\": {\n    \"bash\": {\n      \"git *\": \"allow\"\n    }\n  }\n}\n"},
		{old: `{"permission": "ask"}`, want: `{"permission": {"*": "ask", "bash": {"git *": "allow"}}}`},
		{old: `{"permission": {"Bash": "ask"}}`, want: `{"permission": {"Bash": {"*": "ask", "git *": "allow"}}}`},
		{
			old:  `{"permission": {"bash": {"*": "ask", "ls": "allow", "git push *": "deny"}}}`,
			want: `{"permission": {"bash": {"*": "ask", "ls": "allow", "git *": "allow", "git push *": "deny"}}}`,
		},
		{old: `{"permission": {"bash": {"git *": "ask"}}}`, want: `{"permission": {"bash": {"git *": "allow"}}}`},
		{old: `{"permission": {"bash": {"git *": "allow"}}}`, want: `{"permission": {"bash": {"git *": "allow"}}}`},
		{old: `{"permission": {"bash": {"git *": "allow", "*": "ask"}}}`, want: `{"permission": {"bash": {"*": "ask", "git *": "allow"}}}`},
		{old: `{"permission": {"bash": {"g*": "deny"}}}`, want: "would lift this deny"},
		{old: `{"permission": {"bash": {}, "*": "ask"}}`, want: "would override"},
		{pattern: "{env:X}", old: "{}", want: "would expand"},
		{
			permission: "webfetch", pattern: "https://go.dev/*", old: `{"permission": {"webfetch": "ask"}}`,
			want: `{"permission": {"webfetch": "ask", "webfetch*": {"https://go.dev/*": "allow"}}}`,
		},
		{
			old:  "{\"permissions\": [\n  {\"action\": \"*\", \"resource\": \"*\", \"effect\": \"ask\"}\n]}",
			want: "\"ask\"},\n  {\"action\": \"shell\", \"resource\": \"git *\", \"effect\": \"allow\"}\n]}",
		},
		{agent: "a", old: `{"x": 1}`, want: `{"x": 1, "agent": {"a": {"permission": {"bash": {"git *": "allow"}}}}}`},
		{agent: "a", old: `{"agents": {"a": {"x": 1}}}`, want: `"action": "shell"`},
		{
			path: "a.md", old: "---\r\npermission:\r\n  bash: ask # careful\r\nmode: all\r\n---\r\nText",
			want: "---\r\npermission:\r\n  bash: # careful\r\n    \"*\": ask\r\n    \"git *\": allow\r\nmode: all\r\n---\r\nText",
		},
	} {
		r := rule.Rule{Permission: rule.Bash, Pattern: "git *", Action: rule.Allow}
		if test.permission != "" {
			r.Permission = test.permission
		}
		if test.pattern != "" {
			r.Pattern = test.pattern
		}
		d := mustParse(t, test.path, test.old)
		err := d.AddRule(test.agent, r, "")
		got := string(d.Bytes())
		if err != nil {
			if got != test.old {
				t.Errorf("%s: a failed edit left %s", test.old, got)
			}
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s\n got %s\nwant %s", test.old, got, test.want)
		}
	}
}
