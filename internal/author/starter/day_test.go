package starter

import (
	"os"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/author/expect"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// webProject returns a site with a back end, after init.
func webProject(t *testing.T) *config.Config {
	load := newFolder(t, map[string]string{
		"package.json": `{
			"scripts": {
				"dev": "astro dev", "build": "rm -rf dist && astro build", "preview": "astro preview", "lint": "eslint .",
				"format": "prettier -w .", "test": "vitest run", "test:unit": "vitest run src", "test:e2e": "cypress run",
				"deploy": "node deploy.js", "db:reset": "prisma migrate reset", "e2e": "npm run db:reset && cypress run",
				"check": "run-s lint 'sync:*'", "sync:images": "rsync -a host:images .", "start:prod": "node server.js",
				"watch": "tsc -w", "postwatch": "netlify deploy", "lint *": "x", "coverage": "npm run coverage"
			},
			"dependencies": {"astro": "5"},
			"devDependencies": {"typescript": "5", "eslint": "9", "prettier": "3", "vitest": "3", "cypress": "14"}
		}`,
		"composer.json": `{
			"require-dev": {"laravel/pint": "1", "larastan/larastan": "3"},
			"scripts": {"test": ["@php artisan test"], "dev": ["@fresh"], "fresh": "@php artisan migrate:fresh"}
		}`,
		".git/HEAD": "", "artisan": "", "compose.yaml": "", ".github/a": "",
		".gitignore": "dist\nnode_modules\n.env\n", ".env": "A=b",
		"dist/a": "", "src/pages/index.astro": "", "coverage/mine.txt": "", ".opencode/agents/review.md": ReviewAgent,
	})
	groups, _ := Defaults(load())
	apply(t, load, groups, "")
	return load()
}

func TestDayOfWebWork(t *testing.T) {
	policy := eval.New(webProject(t))
	day, err := os.ReadFile("testdata/day.txt")
	check(t, err)
	commands := strings.Split(strings.TrimSpace(string(day)), "\n")[1:]
	var stopped []string
	for _, command := range commands {
		d, err := expect.Decide(policy, expect.Expectation{Permission: rule.Bash, Subject: command})
		if check(t, err); d.Action != rule.Allow {
			stopped = append(stopped, d.Action.String()+": "+command)
		}
	}
	t.Logf("%d of %d commands stop:\n%s", len(stopped), len(commands), strings.Join(stopped, "\n"))
	if len(stopped)*10 > len(commands) {
		t.Error("that is more than one in ten")
	}
}

func TestHarmIsNotAllowed(t *testing.T) {
	policy := eval.New(webProject(t))
	for _, command := range split(`npm run deploy,npm run db:reset,npm run e2e,npm run check,npm run start:prod
npm run watch,composer dev,npm install left-pad,npx vercel --prod,npx astro add react,php artisan migrate:fresh
git checkout .,git checkout -b a -f,git switch -f main,git switch -C main,git restore .,git stash drop
git branch -D a,git branch --delete --force a,git branch -f main HEAD~3,git branch -M main,git clean -fd
rm -rf dist src,rm -rf src dist,rm -r src dist/a,git branch -C a main
rm -rf $(ls) dist,rm -rf $X dist/a,rm -f dist/a src/pages/index.astro,rm -rf * dist
rm -rf dist/../src,rm -rf coverage,rm -rf distribution,find . -delete,docker compose down -v
curl https://example.com/localhost,curl localhost https://example.com,cp .env a,sed -i d opencode.json
awk 'BEGIN { system("x") }',mv src /srv,gh pr merge 1,git fetch --upload-pack=x,git config --get a -f .env`) {
		d, err := expect.Decide(policy, expect.Expectation{Permission: rule.Bash, Subject: command})
		if check(t, err); d.Action == rule.Allow {
			t.Errorf("%s is allowed", command)
		}
	}
}

func TestResultIsShortAndQuiet(t *testing.T) {
	cfg := webProject(t)
	lintsClean(t, cfg)
	if n := len(cfg.Files[len(cfg.Files)-1].Rules); n > 150 {
		t.Errorf("there are %d rules", n)
	}
	text, err := Expectations(cfg, true)
	check(t, err)
	all, err := expect.Parse("planke.test", text)
	check(t, err)
	results, unreached, err := expect.Run(cfg, all)
	check(t, err)
	for _, r := range results {
		if !r.Met() {
			t.Errorf("%s is not met", r.String())
		}
	}
	for _, r := range unreached {
		t.Errorf("no line reaches %s %q", r.Permission, r.Pattern)
	}
}

func TestDeployHasItsOwnAsk(t *testing.T) {
	policy := eval.New(webProject(t))
	for command, want := range map[string]bool{
		"npm run deploy": true, "npm run start:prod": false,
	} {
		d, err := expect.Decide(policy, expect.Expectation{Permission: rule.Bash, Subject: command})
		if check(t, err); d.Action != rule.Ask || d.Reasons[0].Specific != want {
			t.Errorf("%s: got %+v, want an ask for which Specific is %v", command, d.Reasons, want)
		}
	}
}
