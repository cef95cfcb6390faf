package lint

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

func all(*config.File) bool { return true }

// load returns the config of a project with one file, an agent's if the text
// begins with front matter.
func load(t testing.TB, dir, text string) *config.Config {
	t.Helper()
	path := filepath.Join(dir, "rules.json")
	if strings.Contains(text, "---") {
		path = filepath.Join(dir, "agent.md")
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"HOME": "/home/dev", "TOKEN": "hunter2", "RULES": `{"hunter2:*": "deny", "*": "ask"}`}
	return config.Load(config.Options{Dir: dir, Instead: path, Getenv: func(name string) string { return env[name] }})
}

func mended(t *testing.T, dir, text string) string {
	t.Helper()
	if changes, _ := Mend(load(t, dir, text), all); len(changes) > 0 {
		return string(changes[0].New)
	}
	return text
}

func permission(s string) string { return `{"permission": {` + s + `}}` }
func bash(s string) string       { return permission(`"bash": {` + s + `}`) }

func TestCheck(t *testing.T) {
	dir := t.TempDir()
	for _, folder := range []string{"vendored", ".env"} {
		if err := os.Mkdir(filepath.Join(dir, folder), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct{ text, codes, mended string }{
		{text: bash(`"*": "ask", "go *": "allow", "go run *": "deny", "npm run test:*": "allow", "rm -rf /": "deny"`)},
		{text: bash(`"*": "ask", "pwd": "allow", "rm -rf dist": "allow", "cat*": "allow", "echo*": "allow"`)},
		{text: bash(`"npm install *": "deny", "npm i": "deny"`)},
		{text: bash(`"a": "allow", "a *": "allow", "python *": "allow"`)},
		{text: `{"tools": {"bash": true}, "permission": {"write": "deny", "*": "deny", "github_*": "ask"}}`},
		{
			text: permission(`"read": {"*.env.example": "allow", "~/x/*": "allow", "*": "allow"},
				"external_directory": {"~/x/**": "allow"}`),
		},
		{text: bash(`"*": "ask", "git branch": "allow", "git diff*": "allow"`)},
		{text: bash(`"*": "ask", "/bin/bash x.sh": "allow", "python3.12 -m pytest *": "allow", "./env.sh *": "allow"`)},
		{bash(`"*": "ask", "/bin/bash *": "allow"`), "warning allows-everything", ""},
		{bash(`"*": "ask", "python3.12 *": "allow"`), "warning allows-everything", ""},
		{bash(`"*": "ask", ".venv/bin/python*": "allow"`), "warning allows-everything", ""},
		{permission(`"webfetch*": {"domain:example.com": "deny"}`), "error claude-pattern", ""},
		{bash(`"a": "maybe"`), "error broken", ""},

		{bash(`"a push *": "deny", "a *": "allow"`), "error shadowed", bash(`"a *": "allow", "a push *": "deny"`)},
		{bash(`"git log *": "allow", "git *": "deny"`), "error shadowed", ""},
		{bash(`"a *": "deny", "a": "ask", "a ?*": "ask", "a ": "ask"`), "error shadowed", ""},
		{`{"tools": {"bash": false}, "permission": {"bash": "ask"}}`, "error shadowed", ""},
		{
			bash(`"git push *": "deny", "git *": "allow", "*": "ask"`),
			"error catch-all-last",
			bash(`"*": "ask", "git *": "allow", "git push *": "deny"`),
		},
		{bash(`"* --force": "deny", "git *": "allow", "*": "ask"`), "error catch-all-last", ""},
		{permission(`"bash": "deny", "*": "ask"`), "error catch-all-last", permission(`"*": "ask", "bash": "deny"`)},
		{
			"---\npermission:\n  bash:\n    ls *: allow # look\n    '*': ask # the rest\n---\n", "error catch-all-last",
			"---\npermission:\n  bash:\n    '*': ask # the rest\n    ls *: allow # look\n---\n",
		},

		{bash(`"*": "ask", "git status": "allow"`), "warning misses-arguments", ""},
		{bash(`"git push": "deny"`), "warning misses-arguments", bash(`"git push *": "deny"`)},
		{bash(`"*": "ask", "ls*": "allow"`), "warning overshoots", bash(`"*": "ask", "ls *": "allow"`)},
		{
			bash(`"*": "ask", "env *": "allow", "python*": "allow"`),
			"warning allows-everything, warning allows-everything",
			"",
		},
		{bash(`"*": "ask", "git stash *": "allow"`), "warning allows-destructive", ""},
		{bash(`"*": "ask", "docker compose*": "allow"`), "warning allows-destructive", ""},
		{text: bash(`"git stash *": "allow", "git stash drop *": "ask", "git stash clear *": "deny"`)},
		{text: bash(`"*": "ask", "git reset --hard *": "allow", "git branch --show-current*": "allow"`)},
		{text: bash(`"rm *": "deny", "find *": "allow"`)},
		{
			`{"permission": {"bash": {"{env:TOKEN} *": "deny"}}, "agent": {"a": {"permission": {"bash": "ask"}}}}`,
			"warning lifts-deny",
			"",
		},
		{
			text: `{"permission": {"bash": {"rm *": "deny"}},
				"agent": {"a": {"permission": {"bash": {"*": "ask", "rm *": "deny"}}}}}`,
		},

		{
			permission(`"bsah": "deny", "web_fetch": "ask"`),
			"error unknown-permission, error unknown-permission",
			permission(`"bash": "deny", "webfetch": "ask"`),
		},
		{`{"permision": {"bash": "ask"}}`, "error broken", permission(`"bash": "ask"`)},
		{`{"permision": {"bash": "ask"}, "permission": {"edit": "ask"}}`, "error broken", ""},
		{"---\npermision:\n  edit: deny\n---\n", "error broken", "---\npermission:\n  edit: deny\n---\n"},
		{"# Review\n\n---\npermission:\n  edit: deny\n---\n", "error broken", ""},
		{"```md\n---\npermission:\n  edit: deny\n---\n```\n", "error broken", ""},
		{
			`{"bash": "deny", "permission": {"git push *": "deny", "bash": {"edit": "deny"}}}`,
			"error misplaced-key, error misplaced-key, error misplaced-key",
			"",
		},
		{
			bash(`"Bash(rm:*)": "deny", "git push:*": "deny"`),
			"error claude-pattern, error claude-pattern",
			bash(`"rm *": "deny", "git push *": "deny"`),
		},
		{permission(`"Bash(rm:*)": "deny"`), "error claude-pattern", ""},
		{bash(`"a *": "deny", "a *": "ask"`), "error duplicate-key", ""},
		{bash(`"a *": "ask", /* again */ "a *": "ask"`), "warning duplicate-key", bash(`"a *": "ask" /* again */`)},
		{permission(`"edit": {"vendored": "deny"}`), "warning misses-files", permission(`"edit": {"vendored/*": "deny"}`)},
		{permission(`"edit": {"/vendored/*": "ask"}`), "warning misses-files", permission(`"edit": {"vendored/*": "ask"}`)},
		{permission(`"edit": {"*": "deny", "vendored": "allow"}`), "warning misses-files", ""},
		{
			permission(`"edit": {"*.{lock,sum}": "deny", "!README.md": "deny"}`),
			"warning misses-files, warning misses-files",
			"",
		},
		{
			text: permission(`"read": {"vendored": "deny", "vendored/**": "deny", ".env": "deny",
				"LICENSE": "deny", "{{name}}/*": "deny"}`),
		},
		{permission(`"read": {"~/notes/*": "allow"}`), "warning outside-path", ""},
		{permission(`"doom_loop": "allow", "read": {"*.env": "allow"}`), "warning guard-off, warning guard-off", ""},
		{permission(`"read": {".dev.vars": "allow"}`), "warning guard-off", ""},

		{permission(`"write": "deny"`), "warning opencode-ignores", ""},
		{permission(`"edit": {"~/shared/*": "deny"}`), "warning opencode-ignores", ""},
		{permission(`"edit": {"./a": "deny"}`), "warning opencode-ignores", permission(`"edit": {"a": "deny"}`)},
		{permission(`"Shell": "DENY"`), "warning opencode-ignores, warning opencode-rejects", permission(`"bash": "deny"`)},
		{
			permission(`"webfetch": {"https://a/*": "ask"}`),
			"warning opencode-rejects",
			permission(`"webfetch*": {"https://a/*": "ask"}`),
		},
		{`{"permissions": {"bash": "ask"}}`, "warning opencode-rejects", permission(`"bash": "ask"`)},
		{
			`{"permissions": [{"action": "bash", "resource": "rm", "effect": "deny"}]}`,
			"warning opencode-rejects, warning opencode-ignores, warning misses-arguments",
			`{"permissions": [{"action": "shell", "resource": "rm *", "effect": "deny"}]}`,
		},
	} {
		var codes []string
		for _, f := range Check(load(t, dir, test.text), all) {
			codes = append(codes, fmt.Sprint(f.Severity, " ", f.Code))
			if strings.Contains(f.Message+f.Fix, "hunter2") {
				t.Errorf("%s: a message shows a variable's value: %s", test.text, f.Message)
			}
		}
		if got := strings.Join(codes, ", "); got != test.codes {
			t.Errorf("%s\n got %s\nwant %s", test.text, got, test.codes)
		}
		if test.mended == "" {
			test.mended = test.text
		}
		if got := mended(t, dir, test.text); got != test.mended {
			t.Errorf("%s\nmended to %s\n     want %s", test.text, got, test.mended)
		}
	}
}

// TestRelativeHint checks that the rule proposed for OpenCode V1 matches from
// this project, wherever it lies.
func TestRelativeHint(t *testing.T) {
	hints := map[string]string{"/home/dev/projects/app": "../shared/**", "/srv/app": "../*projects/shared/**"}
	for dir, want := range hints {
		check := func(rules string) []Finding {
			cfg := load(t, t.TempDir(), permission(`"edit": {"~/projects/shared/**": "deny"`+rules+"}"))
			cfg.Root = dir
			return Check(cfg, all)
		}
		if findings := check(""); len(findings) != 1 || !strings.HasSuffix(findings[0].Fix, `"`+want+`"`) {
			t.Errorf("%s: got %+v, want the hint %s", dir, findings, want)
		}
		if findings := check(`, "` + want + `": "deny"`); len(findings) > 0 {
			t.Errorf("%s: the hint leaves %+v", dir, findings)
		}
	}
}

// TestHintDoesNotWiden checks that the rule proposed for an allow takes in no other folder.
func TestHintDoesNotWiden(t *testing.T) {
	cfg := load(t, t.TempDir(), permission(`"external_directory": "allow", "edit": {"*": "deny", "/tmp/**": "allow"}`))
	cfg.Root = "/srv/app"
	if findings := Check(cfg, all); len(findings) != 1 || !strings.HasSuffix(findings[0].Fix, `"../../tmp/**"`) {
		t.Errorf("got %+v", findings)
	}
}

// TestMoves checks that a rule takes its own text and comments along, and no others.
func TestMoves(t *testing.T) {
	const agent = "---\npermission:\n  bash:\n"
	for _, test := range []struct{ text, want string }{
		{
			bash(" // top\n\t// look\n\t'ls *': 'allow',\n\t// the rest,\n\t/* too */\n\t'*' : 'ask' // beside\n"),
			bash(" // top\n\t// the rest,\n\t/* too */\n\t'*' : 'ask', // beside\n\t// look\n\t'ls *': 'allow'\n"),
		},
		{
			bash("\n // git\n\n // never\n 'git push *': 'deny',\n 'git tag *': 'ask',\n" +
				" 'git *': 'allow', // else\n\n 'a *': 'ask',\n // end\n"),
			bash("\n // git\n\n 'git *': 'allow', // else\n // never\n 'git push *': 'deny',\n" +
				" 'git tag *': 'ask',\n\n 'a *': 'ask',\n // end\n"),
		},
		{bash("\n 'ls *': 'allow',\n\n '*': 'ask'\n"), bash("\n '*': 'ask',\n 'ls *': 'allow'\n")},
		{bash("'ls *': 'allow', '*': 'ask' // all\n"), bash("'*': 'ask', // all\n'ls *': 'allow'\n")},
		{"{'permission': {'bash': {env:RULES}, 'edit': 'Deny'}}", "{'permission': {'bash': {env:RULES}, 'edit': 'deny'}}"},
		{"{'permission': {'edit': 'deny', '*': {env:RULES}}}", "{'permission': {'edit': 'deny', '*': {env:RULES}}}"},
		{
			bash("'{env:TOKEN} push *': 'deny', '{env:TOKEN} *': 'allow'"),
			bash("'{env:TOKEN} *': 'allow', '{env:TOKEN} push *': 'deny'"),
		},
		{
			agent + "    # git\n\n    # never\n    git push *: deny\n    git *: allow # else\n  # files\n  edit: ask\n---\n",
			agent + "    # git\n\n    git *: allow # else\n    # never\n    git push *: deny\n  # files\n  edit: ask\n---\n",
		},
		{
			agent + "    ls *: allow\n    # cat *: allow\n  # the rest\n  '*': ask\n---\n",
			"---\npermission:\n  # the rest\n  '*': ask\n  bash:\n    ls *: allow\n    # cat *: allow\n---\n",
		},
	} {
		for _, nl := range []string{"\n", "\r\n"} {
			spell := strings.NewReplacer("'", `"`, "\n", nl).Replace
			if got := mended(t, t.TempDir(), spell(test.text)); got != spell(test.want) {
				t.Errorf("%s\nmended to\n%s\nwant\n%s", spell(test.text), got, spell(test.want))
			}
		}
	}
}

// manyMistakes returns rules of which n need new words and then a move across all the others.
func manyMistakes(n int) string {
	var denies, allows []string
	for i := range n {
		denies = append(denies, fmt.Sprintf("\n\"t%d push:*\": \"deny\"", i))
		allows = append(allows, fmt.Sprintf("\n\"t%d *\": \"allow\"", i))
	}
	return bash(strings.Join(append(denies, allows...), ","))
}

func TestManyMends(t *testing.T) {
	if _, left := Mend(load(t, t.TempDir(), manyMistakes(10*maxRounds)), all); len(left) > 0 {
		t.Errorf("%d findings are left, such as %+v", len(left), left[0])
	}
}

func BenchmarkMend(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n, " mistakes"), func(b *testing.B) {
			cfg := load(b, b.TempDir(), manyMistakes(n))
			for b.Loop() {
				Mend(cfg, all)
			}
		})
	}
}

// TestShadowerAgainstBruteForce tries every subject of up to six characters. A
// rule that is reported never has its way, and one that is not has its way for
// some subject, or has a later rule with its own action to thank.
func TestShadowerAgainstBruteForce(t *testing.T) {
	subjects := []string{""}
	for i := 0; len(subjects[i]) < 6; i++ {
		subjects = append(subjects, subjects[i]+"a", subjects[i]+" ", subjects[i]+"z")
	}
	random := rand.New(rand.NewPCG(3, 4))
	reported := 0
	for range 4000 {
		rules := make([]rule.Rule, 2+random.IntN(3))
		for i := range rules {
			rules[i] = rule.Rule{Permission: rule.Bash, Action: rule.Action(random.IntN(3)), Pos: rule.Pos{File: "f", Line: i}}
			for range random.IntN(4) {
				rules[i].Pattern += string("a *?*"[random.IntN(5)])
			}
		}
		r, x := &rules[0], newIndex(rules)
		decides, hasItsWay := false, false
		for _, s := range subjects {
			if rule.Match(r.Pattern, s) {
				winner := r
				for i := range rules {
					if rule.Match(rules[i].Pattern, s) {
						winner = &rules[i]
					}
				}
				decides, hasItsWay = decides || winner == r, hasItsWay || winner.Action == r.Action
			}
		}
		got := x.shadower(0) != nil
		if falseAlarm, missed := got && decides, !got && !hasItsWay; falseAlarm || missed {
			t.Errorf("%v: shadowed = %v", rules, got)
		}
		if got {
			reported++
		}
	}
	if reported < 400 {
		t.Errorf("only %d of 4000 rules were shadowed", reported)
	}
}

// TestMendProperties checks on random files that mending twice is mending once,
// that every comment stays, and that the file still loads.
func TestMendProperties(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	changed := 0
	for n := range 450 {
		var comments []string
		comment := func(forms ...string) string {
			if random.IntN(3) > 0 {
				return ""
			}
			comments = append(comments, fmt.Sprintf("note%d.", len(comments)))
			return fmt.Sprintf(pick(forms...), comments[len(comments)-1])
		}
		gap := func() string {
			return comment(" /* %s */ ", " // %s\n", "\n// %s\n", "/*\n%s\n*/") + pick("", " ", "\n  ")
		}
		var members []string
		for range 1 + random.IntN(6) {
			pattern := pick("*", "*", "git *", "git push *", "git push", "ls*", "rm", "rm:*",
				"Bash(ls:*)", "* --force", "git log *")
			action := pick("allow", "ask", "deny", "Deny")
			switch n % 3 {
			case 0:
				members = append(members, fmt.Sprintf("%s%q%s:%s%q%s", gap(), pattern, gap(), gap(), action, gap()))
			case 1:
				members = append(members, fmt.Sprintf(`%s{"action": %q,%s"resource": %q, "effect": %q}%s`,
					gap(), pick("shell", "bash"), gap(), pattern, action, gap()))
			default:
				members = append(members, fmt.Sprintf("%s    %q: %s%s\n",
					comment("    # %s\n"), pattern, action, comment(" # %s")))
			}
		}
		key, list := pick("bash", "Bash", "bsah"), strings.Join(members, ",")+pick("", ",")
		text := []string{
			permission(fmt.Sprintf("%q: {%s}", key, list)),
			`{"permissions": [` + list + `]}`,
			"---\npermission:\n  " + key + ":\n" + strings.Join(members, "") + "---\n",
		}[n%3]
		if random.IntN(4) == 0 {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}

		once := mended(t, dir, text)
		if once != text {
			changed++
		}
		if twice := mended(t, dir, once); twice != once {
			t.Fatalf("%s\nbecame\n%s\nand then\n%s", text, once, twice)
		}
		if i := slices.IndexFunc(comments, func(c string) bool { return strings.Count(once, c) != 1 }); i >= 0 {
			t.Fatalf("%s\nlost %s in\n%s", text, comments[i], once)
		}
		if slices.ContainsFunc(Check(load(t, dir, once), all), func(f Finding) bool { return f.Code == Broken }) {
			t.Fatalf("%s\nbroke as\n%s", text, once)
		}
	}
	if changed < 150 {
		t.Errorf("only %d of 450 files were mended", changed)
	}
}

func manyRules(n int) string {
	rules := []string{`"*": "ask"`}
	for i := range n - 1 {
		pattern := fmt.Sprintf([]string{"tool%d *", "tool%d run", "* --flag%d ?*", "tool%d*"}[i%4], i)
		rules = append(rules, fmt.Sprintf("\n%q: %q", pattern, rule.Action(i%3)))
	}
	return strings.Join(rules, ",")
}

func TestManyRules(t *testing.T) {
	text := bash(`"git push *": "deny",` + manyRules(10_000) + `, "git *": "allow"`)
	findings := Check(load(t, t.TempDir(), text), all)
	if len(findings) == 0 || findings[0].Code != Shadowed || findings[0].Pos.Line != 1 {
		t.Errorf("got %+v", findings[:min(1, len(findings))])
	}
}

func TestIndex(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(parts ...string) (s string) {
		for range random.IntN(5) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
	permissions := []string{"bash", "b*", "*", "read"}
	rules := make([]rule.Rule, 500)
	for i := range rules {
		rules[i] = rule.Rule{Permission: permissions[i%4], Pattern: text("a", "ä", "long word", " *", "*", "?", "/", `\`)}
	}
	x := newIndex(rules)
	for range 500 {
		subject := text("a", "ä", "long word", " ", "/", `\`)
		var want []*rule.Rule
		for i, r := range rules {
			if applies(r.Permission, rule.Bash) && rule.Match(r.Pattern, subject) {
				want = append(want, &rules[i])
			}
		}
		if got := x.matching(rule.Bash, subject); !slices.Equal(got, want) {
			t.Fatalf("%q: %d rules match, want %d", subject, len(got), len(want))
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n, " rules"), func(b *testing.B) {
			dir, text := b.TempDir(), bash(manyRules(n))
			for b.Loop() {
				if len(Check(load(b, dir, text), all)) == 0 {
					b.Fatal("no findings")
				}
			}
		})
	}
}
