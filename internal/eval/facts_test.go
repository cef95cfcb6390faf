package eval

import (
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/rule"
)

func TestFacts(t *testing.T) {
	policy := newProject(t, "{}").policy()
	for command, want := range map[string]string{
		"git status && cat a | grep b 2>/dev/null": "reads files closed",
		"f() { ls; }; timeout 5 sh -c pwd; f":      "reads files closed",
		"find . -name '*.go' | xargs grep x":       "reads files closed",
		"ls > out":                                 "files closed",
		"mkdir a && cp b a":                        "files closed",
		"CI=1 python3 -c 'print(1)' | head":        "inline closed",
		"uv run python -c 'print(1)'":              "inline closed",
		"node -e 1 && npm test":                    "inline",
		"python3 tool.py":                          "",
		"npx vitest":                               "",
		"./ls":                                     "",
		"LD_PRELOAD=x ls":                          "",
		"find . -exec mytool {} +":                 "",
		"source env.sh":                            "",
		"ls; $X":                                   "",
	} {
		f := policy.Decide(bash(command)).Facts
		facts := map[string]bool{
			"reads": f.ReadsOnly, "files": f.ChangesOnlyFiles, "inline": f.Inline, "closed": f.ReadsOrInline,
		}
		for name, got := range facts {
			if got != strings.Contains(want, name) {
				t.Errorf("%s: %s is %v", command, name, got)
			}
		}
	}
	f := policy.Decide(bash("curl https://A.example.com/x; ssh me@b.example.com ls; curl a.example.com")).Facts
	if !slices.Equal(f.Hosts, []string{"a.example.com", "b.example.com"}) {
		t.Errorf("the hosts are %q", f.Hosts)
	}
}

func TestChosen(t *testing.T) {
	policy := newProject(t, `{"permission": {"bash": {"gh *": "allow", "npm run *": "allow", "npm run deploy *": "allow",
		"npx *": "allow", "npx vercel *": "allow", "node *": "allow", "node deploy.js *": "allow", "ssh *": "allow",
		"yarn *": "allow", "cat *": "allow"}}}`).policy()
	for command, want := range map[string]bool{
		"gh pr merge 1":                        true,
		"CI=1 timeout 9 gh pr list | wc":       true,
		"npm run deploy":                       true,
		"npx vercel --prod":                    true,
		"node deploy.js":                       true,
		"ssh host systemctl restart x":         true,
		"npm run db:reset":                     false,
		"npm --needsNoRule run db:reset":       false,
		"yarn deploy":                          false,
		"npx netlify deploy":                   false,
		"node other.js":                        false,
		"node -e 'fetch(1)'":                   false,
		"gh pr list && make":                   false,
		"gh pr list; $X":                       false,
		"sh -c 'ssh host; npx netlify status'": false,
		"cat a":                                false,
		"docker ps":                            false,
	} {
		if got := policy.Decide(bash(command)).Facts.Chosen; got != want {
			t.Errorf("%s: chosen is %v", command, got)
		}
	}
	for _, command := range []string{"docker compose down -v", "npx netlify deploy --prod", "npm run db:reset"} {
		commands := policy.Decide(bash(command)).Facts.Commands
		always := commands[len(commands)-1].Ask("").Always
		if !policy.DecideIn(bash(command), grant(rule.Bash, always)).Facts.Chosen {
			t.Errorf("%s is not chosen by a grant of %q", command, always)
		}
	}
}

func TestStakes(t *testing.T) {
	p := newProject(t, `{"permission": {"bash": "ask"}}`,
		"src/a.js", "", "src/b.js", "", "lib/c.js", "", "lib/d.js", "", ".gitignore", "dist\nuploads\n",
		"package.json", `{"scripts": {"db:reset": "prisma migrate reset", "pretest": "tsc", "test": "vitest"}}`,
		"web/package.json", `{"scripts": {"test": "jest"}}`,
		"composer.json", `{"scripts": {"fresh": ["@php artisan migrate:fresh", "@php artisan db:seed"]}}`)
	p.write("lib/d.js", "staged")
	p.git("add", "lib/d.js")
	p.write("src/a.js", "new", "lib/c.js", "new", "notes.md", "", "dist/a.js", "", "uploads/a.png", "")
	policy := p.policy()
	for command, want := range map[string]string{
		"git checkout .":          "it discards the changes in lib/c.js, src/a.js",
		"git restore src":         "it discards the changes in src/a.js",
		"git restore src/b.js":    "",
		"git checkout HEAD lib":   "it discards the changes in lib/c.js, lib/d.js",
		"git reset --hard":        "it discards the changes in lib/c.js, lib/d.js, src/a.js",
		"git clean -fd":           "git cannot restore notes.md",
		"git clean -fdx":          "git cannot restore notes.md, uploads/a.png",
		"rm -rf src dist uploads": "git cannot restore src/a.js, uploads/a.png",
		"sudo rm notes.md":        "git cannot restore notes.md",
		"rm -rf dist":             "",
		"git stash drop":          "it discards work or data",
		"gh pr merge 1":           "undo cannot take it back",
		"npm install -g x":        "it changes the setup outside the project",
		"git branch -a":           "",
		"npm run db:reset":        "it runs `prisma migrate reset`",
		"cd src && npm test":      "it runs `tsc`, then `vitest`",
		"npm --prefix web test":   "it runs `jest`",
		"pnpm --filter web test":  "",
		"composer run fresh":      "it runs `@php artisan migrate:fresh`, then `@php artisan db:seed`",
	} {
		d := policy.Decide(bash(command))
		i := slices.IndexFunc(d.Checks, func(r Reason) bool { return r.Permission == rule.Bash })
		if got := d.Checks[i].Stake; got != want || d.Action != rule.Ask || !strings.Contains(d.Message(), want) {
			t.Errorf("%s: got %q in %s", command, got, d.Message())
		}
	}
}

func TestAnAskAboutEditsHasTheStake(t *testing.T) {
	p := newProject(t, `{"permission": {"edit": "ask"}}`, "a.js", "")
	p.write("a.js", "new")
	d := p.policy().Decide(bash("git reset --hard"))
	if !strings.HasSuffix(d.Message(), "it discards the changes in a.js.") {
		t.Errorf("got %s", d.Message())
	}
	granted := grant(rule.Edit, d.Reasons[0].Always)
	for command, want := range map[string]rule.Action{"git pull": rule.Allow, "rm a.js": rule.Ask} {
		if d := p.policy().DecideIn(bash(command), granted); d.Action != want {
			t.Errorf("%s, after always: got %v", command, d.Checks)
		}
	}
}

func TestAlwaysTakesInNothingDestructive(t *testing.T) {
	policy := newProject(t, `{"permission": {"bash": "ask"}}`, "src/a.js", "").policy()
	for approved, other := range map[string]string{
		"git checkout -b x":        "git checkout .",
		"git checkout main":        "git checkout .",
		"git switch main":          "git switch --discard-changes main",
		"git restore --staged src": "git restore src",
		"git stash":                "git stash drop",
		"git reset HEAD src":       "git reset --hard",
		"git branch -a":            "git branch -D x",
		"git push":                 "git push --force",
		"rm -r dist":               "rm -r dist src",
		"find . -name x":           "find src -delete",
		"npx supabase db diff":     "npx supabase db reset",
		"docker compose down":      "docker compose down -v",
		"php artisan migrate":      "php artisan migrate:fresh",
		"command -v node":          "command rm -r src",
	} {
		d := policy.Decide(bash(approved))
		if d.Action == rule.Allow {
			continue
		}
		granted := grant(rule.Bash, d.Reasons[0].Always)
		if policy.DecideIn(bash(approved), granted).Action != rule.Allow {
			t.Errorf("%q does not allow %s", d.Reasons[0].Always, approved)
		}
		if policy.DecideIn(bash(other), granted).Action == rule.Allow {
			t.Errorf("%q, offered for %s, allows %s", d.Reasons[0].Always, approved, other)
		}
	}
}

func TestIndirect(t *testing.T) {
	p := newProject(t, "{}", "package.json", `{"scripts": {"ship": "npm run build && vercel --prod",
		"build": "tsc", "loop": "npm run loop"}}`)
	for command, want := range map[string]string{
		"npm run ship":            "npm vercel tsc",
		"mytool -- gh pr merge 1": "gh",
		"mytool ssh":              "",
		"ls":                      "",
		"npm run loop":            strings.TrimSpace(strings.Repeat("npm ", maxIndirect+1)),
	} {
		var names []string
		for _, c := range p.policy().Decide(bash(command)).Facts.Indirect() {
			names = append(names, c.Names[0])
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
