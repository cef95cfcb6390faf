package starter

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/author/expect"
	"github.com/leitplanke/planke/internal/author/lint"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/host/claude"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFolder(t *testing.T, files map[string]string) (load func() *config.Config) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	env := map[string]string{"HOME": "/home/dev", "OPENCODE_CONFIG": "user.json"}
	return func() *config.Config {
		getenv := func(name string) string { return env[name] }
		return config.Load(config.Options{Dir: dir, Root: git.Root(dir), Getenv: getenv})
	}
}

// apply adds the groups, checks that doing so again changes nothing, and runs
// lines of a planke.test.
func apply(t *testing.T, load func() *config.Config, groups []Group, lines string) {
	t.Helper()
	change, _, err := Apply(load(), groups)
	check(t, err)
	check(t, change.Apply())
	if again, _, err := Apply(load(), groups); err != nil || string(again.New) != string(change.New) {
		t.Errorf("a second run gives %v and\n%s", err, again.New)
	}
	all, err := expect.Parse("test", []byte(lines))
	check(t, err)
	for _, e := range all {
		if d, err := expect.Decide(eval.New(load()), e); err != nil || d.Action != e.Action {
			t.Errorf("want %s, got %v %v %v", &e, d.Action, d.Reasons, err)
		}
	}
}

func lintsClean(t *testing.T, cfg *config.Config, expected ...lint.Code) {
	t.Helper()
	for _, f := range lint.Check(cfg, func(*config.File) bool { return true }) {
		if !slices.Contains(expected, f.Code) {
			t.Errorf("%s: %s", f.Pos, f.Message)
		}
	}
}

func TestEveryStack(t *testing.T) {
	for markers, lines := range map[string]string{
		"README": "ask bash npm test",
		"package.json": "allow bash CI=1 npm test\nallow bash npm run lint\n" +
			"ask bash npm run deploy\ndeny bash npm publish",
		"package.json pnpm-lock.yaml": "allow bash pnpm lint\nask bash pnpm add x",
		"package.json yarn.lock":      "allow bash yarn build",
		"package.json bun.lock":       "allow bash bun test",
		"composer.json artisan":       "allow bash ./vendor/bin/phpunit\nallow bash php artisan test\nask bash php -r 1",
		"composer.json symfony.lock":  "allow bash php bin/console lint:twig\nallow bash bin/console debug:twig",
		"pyproject.toml uv.lock": "allow bash uv run pytest -x\nallow bash python -m pytest\n" +
			"ask bash uv run x.py\ndeny bash uv publish",
		"wp-config.php .ddev":  "allow bash wp plugin list\nask bash wp plugin delete a\nask bash ddev wp plugin list",
		"Gemfile bin/rails":    "allow bash bin/rails test\nallow bash bundle install\nask bash bin/rails db:migrate",
		"manage.py uv.lock":    "allow bash uv run python manage.py check\nask bash python manage.py migrate",
		"setup.py poetry.lock": "allow bash poetry run mypy .",
		"go.mod Cargo.toml Makefile": "allow bash go test ./...\nallow bash cargo test\nallow bash make test\n" +
			"ask bash make test deploy\nask bash go run .",
	} {
		files := map[string]string{".opencode/agents/review.md": ReviewAgent}
		for name := range strings.FieldsSeq(markers) {
			files[name] = ""
		}
		load := newFolder(t, files)
		groups, _ := Defaults(load())
		apply(t, load, groups, lines+`
			allow bash ls -la | head > /tmp/list
			ask bash find . -exec deploy {} +
			deny bash find . -delete
			deny bash git -C . push
			ask bash cat /etc/passwd
			[review]
			deny bash git diff > out`)
		lintsClean(t, load())
	}
}

func TestExistingRulesStand(t *testing.T) {
	for existing, lines := range map[string]string{
		`{"permission": {"bash": {"git push*": "ask", "rm -r build": "allow", "cat *.key": "deny", "l*": "ask"}}}`: `
			ask bash git push
			allow bash rm -r build
			deny bash rm x
			deny bash cat a.key
			allow bash cat a
			ask bash ls
			ask bash other`,
		`{"permission": {"bash": "deny"}}`: "deny bash ls",
		`{"permission": "allow"}`: "allow bash other\n" +
			"deny bash git push",
		`{"permission": {"bash": {"git *": "allow"}}}`: "" +
			"allow bash git commit\ndeny bash git push",
		`{"permissions": [{"action": "shell", "resource": "deploy *", "effect": "deny"}]}`: "deny bash deploy\n" +
			"allow bash ls\nask bash other\ndeny bash rm x",
	} {
		load := newFolder(t, map[string]string{
			"opencode.json": existing, "user.json": `{"permission": {"bash": {"tail *.log": "deny"}}}`,
		})
		groups, _ := Defaults(load())
		apply(t, load, groups, lines+"\ndeny bash tail a.log")
	}
}

func TestFromClaude(t *testing.T) {
	load := newFolder(t, map[string]string{
		".claude/settings.json": `{"permissions": {
			"allow": ["Bash(git:*)", "Bash(git push origin dev)", "Edit(docs/**)", "Edit(src/*.ts)",
				"Read(~/notes/**)", "WebFetch(domain:go.dev)", "mcp__db", "NotebookEdit"],
			"ask": ["Bash(git commit *)", "Bash(* --amend *)"],
			"deny": ["Bash(git push:*)", "Read(*.pem)", "Read(./secrets)", "Read(~/.ssh/**)",
				"Edit(/docs/legal/**)", "mcp__db__drop", "Agent(Explore)"]}}`,
		".claude/settings.local.json": `{"permissions": {"allow": ["Bash(make *)"], ` +
			`"additionalDirectories": ["/srv/shared"]}}`,
	})
	converted, left, err := claude.New().Convert(load().Dir)
	check(t, err)
	groups := Ungrouped(converted)
	apply(t, load, groups, `
		allow bash git status
		allow bash make x
		ask bash git commit -m x
		ask bash git x --amend
		deny bash git push origin dev
		deny bash git push --amend x
		ask bash other
		allow edit docs/a/b.md
		deny edit docs/legal/a.md
		ask edit src/deep/a.ts
		deny read a/b.pem
		deny read secrets/a
		deny read ~/.ssh/id
		allow read ~/notes/a
		allow read /srv/shared/a
		allow webfetch https://go.dev/doc
		ask webfetch https://go.dev.example.com/
		allow db_query
		deny db_drop
		deny task explore`)
	lintsClean(t, load(), lint.AllowsDestructive) // for the user's own git *
	for _, want := range []string{"src/*.ts", "NotebookEdit", "origin dev"} {
		if got := strings.Join(left, "\n"); len(left) != 3 || !strings.Contains(got, want) {
			t.Errorf("%s is not among what was not carried over:\n%s", want, got)
		}
	}
}
