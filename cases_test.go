package planke_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke"
)

func TestCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/cases/*.jsonl")
	count := 0
	for _, file := range files {
		count += eachCase(t, file, func(t *testing.T, c recorded, d planke.Decision) {
			failed := d.Error != "" && !c.Broken
			if failed || !slices.Contains(c.Want, d.Action.String()) {
				t.Errorf("%s: %v: got %v, want %v: %v %s", c.ID, c.Input, d.Action, c.Want, d.Reasons, d.Error)
			}
		})
	}
	if count < 722 {
		t.Errorf("only %d cases ran", count)
	}
}

// differences has the recorded calls on which both versions of OpenCode agree
// and planke does not, under the heading of the docs that says why.
var differences = []struct {
	heading string
	action  planke.Action
	ids     []string
}{
	{"Other spellings of a denied command", planke.Deny, []string{
		"spelling: git  push", "spelling: A=1 git push", "spelling: 'git' push", "spelling: /usr/bin/git push",
		"spelling: bash -c 'git push'", "spelling: env git push",
	}},
	{"Harmless spellings of an allowed command", planke.Allow, []string{"wild: git push * ~ git\tpush"}},
	{"The shell's own commands", planke.Allow, []string{"split: test -f x"}},
	{"Files in shell commands", planke.Deny, []string{"agent: plan bash"}},
	{"Path patterns", planke.Deny, []string{"path: abs rule inside", "path: ./ rule", "path: **/ rule at top"}},
	{"Secrets", planke.Deny, []string{"path: read allow drops .env"}},
	{"Rule files", planke.Deny, []string{"path: write opencode.json"}},
	{"A later file's catch-all", planke.Deny, []string{"merge: string replaces object"}},
	{"Managed denies", planke.Deny, []string{"env: project agent allow vs managed deny"}},
	{"`plan` and `explore`", planke.Deny, []string{
		"agent: plan + top edit allow", "agent: plan + top edit ask", "agent: explore + top * ask write",
	}},
	{"Subagents", planke.Deny, []string{"sub: parent agent deny", "sub: plan->custom write"}},
	{"Mistakes in rules", planke.Deny, []string{"md: broken yaml"}},
	{"`?` and emoji", planke.Allow, []string{"wild: echo ? ~ echo 😀"}},
	{"`?` and emoji", planke.Ask, []string{"wild: echo ?? ~ echo 😀"}},
}

func TestOpenCodeAnswers(t *testing.T) {
	docs, err := os.ReadFile("docs/opencode-differences.md")
	if err != nil {
		t.Fatal(err)
	}
	deliberate := map[string]string{}
	for _, d := range differences {
		if !strings.Contains(string(docs), "| "+d.heading+" |") {
			t.Errorf("the docs do not explain %q", d.heading)
		}
		for _, id := range d.ids {
			deliberate[id] = d.action.String()
		}
	}
	eachCase(t, "testdata/opencode-answers.jsonl", func(t *testing.T, c recorded, d planke.Decision) {
		if c.V1 != c.V2 {
			return
		}
		want, differs := deliberate[c.ID]
		if delete(deliberate, c.ID); !differs {
			want = c.V1
		} else if want == c.V1 {
			t.Errorf("%q is listed as a difference, and is none", c.ID)
		}
		if d.Action.String() != want {
			t.Errorf("%q: got %v, want %s: %v %s", c.ID, d.Action, want, d.Reasons, d.Error)
		}
	})
	if len(deliberate) > 0 {
		t.Errorf("listed, and not among the answers on which OpenCode agrees: %v", deliberate)
	}
}
