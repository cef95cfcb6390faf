package config

import (
	"slices"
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
	{"\ufeff{\r\n \"h\": [\r\n  0,\r\n  // end\r\n ],\r\n}",
		"\ufeff{\r\n \"h\": [\r\n  0,\r\n  1,\r\n  // end\r\n ],\r\n}"},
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
	f.Add("{\n\"h\": 1,\r//KEEP\r\"b\": 2}\n")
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

// FuzzMove checks that a move changes the order of the members and nothing else.
func FuzzMove(f *testing.F) {
	f.Add("{ // KEEP\n/*KEEP*/\"a\":1 //KEEP\n,\"b\":{env:B},\n\n//KEEP\n\n\"c\":3/*KEEP*/}", uint8(2), uint8(0))
	f.Add("{\"a\":1,//KEEP\r\n \"b\":2, \"c\":3,}", uint8(0), uint8(2))
	f.Fuzz(func(t *testing.T, text string, from, to uint8) {
		d, err := Parse("a.json", []byte(text))
		if err != nil || int(max(from, to)) >= len(d.root.members()) {
			return
		}
		value := d.root.members()[from].value
		if value.kind() != kindScalar || isVariable(value) { // it is more than one rule
			return
		}
		state := func() (members []string, comments int) {
			for _, m := range d.root.members() {
				members = append(members, m.name+":"+m.value.text())
			}
			j := d.root.(*jsonNode).t
			return members, strings.Count(j.comments(0, len(j.src)), "KEEP")
		}
		want, wantComments := state()
		moved, members := want[from], d.root.members()
		want = slices.Insert(slices.Delete(want, int(from), int(from)+1), int(to), moved)
		err = d.Apply([]Edit{{Op: Move, Pos: members[from].key.pos(), Past: members[to].key.pos()}})
		if got, comments := state(); err != nil || !slices.Equal(got, want) || comments != wantComments {
			t.Fatalf("got %q, %v", d.Bytes(), err)
		}
	})
}

func TestOverlaps(t *testing.T) {
	patterns := []string{""}
	for i := 0; len(patterns[i]) < 3; i++ {
		for _, c := range `ab *?/\` {
			patterns = append(patterns, patterns[i]+string(c))
		}
	}
	overlaps := NewOverlaps(patterns, strings.Clone)
	for _, a := range patterns {
		near := overlaps.Near(a)
		for i, b := range patterns {
			if _, found := slices.BinarySearch(near, i); !found && rule.Overlap(a, b) {
				t.Fatalf("%q overlaps %q, but is not near it", b, a)
			}
		}
	}
	if near := overlaps.Near("aba"); len(near) > len(patterns)/2 {
		t.Errorf("%d of %d patterns are near", len(near), len(patterns))
	}
}

// TestAddRules checks that each of many rules gets its own place and its own error.
func TestAddRules(t *testing.T) {
	d := mustParse(t, "a.json",
		`{"permission": {"bash": {"*": "ask", "b x": "deny", "c *": "ask", "d*": "deny", "e": "ask"}}}`)
	var rules []rule.Rule
	for _, pattern := range []string{"a", "c x", "b *", "a", "d x", "c y", "{env:X}", "e", "f"} {
		rules = append(rules, rule.Rule{Permission: rule.Bash, Pattern: pattern, Action: rule.Allow})
	}
	for i, err := range d.AddRules("", rules, "") {
		if (err != nil) != (i == 4 || i == 6) {
			t.Errorf("%q: %v", rules[i].Pattern, err)
		}
	}
	// So many do not go on one line.
	want := strings.ReplaceAll(`{
  "permission": {
    "bash": {
      "*": "ask", "a": "allow", "b *": "allow", "f": "allow", "b x": "deny", "c *": "ask", `+
		`"c x": "allow", "c y": "allow", "d*": "deny", "e": "allow"
    }
  }
}`, ", ", ",\n      ")
	if got := string(d.Bytes()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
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
		{old: `{"permission": {"bash": {"git *": "allow", "*": "ask"}}}`,
			want: `{"permission": {"bash": {"*": "ask", "git *": "allow"}}}`},
		{old: `{"permission": {"bash": {"g*": "deny"}}}`, want: "would lift this deny"},
		{path: "a.json", old: `{"permissions": [{"action": "shell", "resource": "g*", "effect": "deny"}]}`,
			want: "a.json:1:29: a rule for"},
		{old: `{"permission": {"bash": {}, "*": "ask"}}`, want: "would override"},
		{old: `{"permission": {env:P}}`, want: "comes from {env:P}"},
		{old: `{"permission": {"bash": {env:P}}}`, want: "comes from {env:P}"},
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
			want: "---\r\npermission:\r\n  bash: # careful\r\n    \"*\": ask\r\n    \"git *\": allow\r\n" +
				"mode: all\r\n---\r\nText",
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
		err := d.AddRules(test.agent, []rule.Rule{r}, "")[0]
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
