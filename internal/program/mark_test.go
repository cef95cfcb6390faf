package program

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/unknown"
)

// describeMarks names the marks of a command, without those that another implies.
func describeMarks(inv *Invocation) string {
	shown := inv.Traits & marks
	if inv.Has(ReadsOnly) {
		shown &^= ChangesOnlyFiles
	}
	if inv.Has(Irreversible) {
		shown &^= Destructive
	}
	var names []string
	for _, t := range traitNames {
		if shown&t.trait != 0 {
			names = append(names, t.name)
		}
	}
	return strings.Join(names, " ")
}

func TestMarks(t *testing.T) {
	data, err := os.ReadFile("testdata/marks.txt")
	if err != nil {
		t.Fatal(err)
	}
	want := ""
	for line := range strings.Lines(string(data)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			want = strings.Trim(line, "[]")
		default:
			if got := describeMarks(Running(split(t, line))); got != want {
				t.Errorf("%s: got [%s], want [%s]", line, got, want)
			}
		}
	}
}

func TestRunning(t *testing.T) {
	for argv, want := range map[string]string{
		"node|/usr/lib/node_modules/npm/bin/npm-cli.js|ci": "npm ci from npm",
		"npm ci|||":   "npm ci from npm",
		"npm publish": "npm publish from ",
		"node|.yarn/releases/yarn-4.1.0.cjs|add|a":                  "yarn add a from npm",
		"node|/h/.cache/node/corepack/v1/pnpm/9.0.0/bin/pnpm.cjs|i": "pnpm i from npm",
		"/usr/bin/python3|-m|pip|install|a":                         "pip install a from pypi",
		"python3|/usr/bin/pip3|install|a":                           "pip install a from pypi",
		"php|/opt/composer.phar|install":                            "composer install from composer",
		"java|-cp|a.jar|org.gradle.wrapper.GradleWrapperMain|build": "gradle build from maven",
		"git|-C|a|fetch":     "git -C a fetch from git",
		"npm|dist-tag|add|a": "npm dist-tag add a from ",
		"node|/l/node_modules/corepack/dist/pnpm.js|i":          "pnpm i from npm",
		"python|/l/pip/__pip-runner__.py|install":               "pip install from pypi",
		"java|org.apache.maven.wrapper.MavenWrapperMain|deploy": "mvn deploy from ",
		"node|node_modules/@playwright/test/cli.js":             "node node_modules/@playwright/test/cli.js from ",
		"node|node_modules/vercel/dist/worker.js":               "node node_modules/vercel/dist/worker.js from ",
		"sh|./test":                      "sh ./test from ",
		"git|push":                       "git push from ",
		"node|node_modules/a/install.js": "node node_modules/a/install.js from ",
		"node|node_modules/a/lib/npm.js": "node node_modules/a/lib/npm.js from ",
		"node|scripts/npm.js|ci":         "node scripts/npm.js ci from ",
		"sh|-c|npm ci":                   "sh -c npm ci from ",
	} {
		inv := Running(strings.Split(argv, "|"))
		if got := strings.Join(slices.Concat(inv.Names[:1], inv.Args[1:]), " ") + " from " + inv.Downloads(); got != want {
			t.Errorf("%s: got %q, want %q", argv, got, want)
		}
	}
}

func TestHosts(t *testing.T) {
	for command, want := range map[string]string{
		"ssh -J jump deploy@Web.example.com curl https://other.test": "jump web.example.com",
		"rsync -a dist/ me@host:/www":                                "host",
		"curl -s example.com:8080/a 'https://u:p@[::1]/'":            "::1 example.com",
		"git clone git@example.com:a/b.git":                          "example.com",
		"psql postgres://u:p@db.example.com:5432/shop":               "db.example.com",
		"mysql -h db.example.com":                                    "db.example.com",
		"docker cp app:/a b":                                         "",
		"git commit -m 'see https://example.com'":                    "",
		"ssh …": "",
	} {
		if got := strings.Join(Parse(split(t, command)).Hosts(), " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestScript(t *testing.T) {
	for command, want := range map[string]string{
		"npm run db:reset -- a": "db:reset", "npm t": "test", "npm run test": "test", "npm install a": "", "npm run": "",
		"yarn build": "build", "pnpm run a": "a", "bun run a": "a", "composer lint": "lint", "node --run a": "a",
		"make -j 4 V=1 all": "all", "npm --prefix web run a": "web/a", "pnpm -F web build": "?/build", "git log": "",
	} {
		inv := Parse(split(t, command))
		got := inv.Script()
		if dir, known := inv.ScriptDir(); !known {
			got = "?/" + got
		} else if dir != "" {
			got = dir + "/" + got
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestRisks(t *testing.T) {
	for prefix, want := range map[string]string{
		"git": "git reset --hard", "git checkout": "git checkout .", "git stash": "git stash drop",
		"git branch": "git branch -D", "git push": "git push -f", "rm": "rm", "find": "find -delete",
		"npx prisma": "npx prisma migrate reset", "php artisan": "php artisan db:wipe", "rails": "rails db:drop",
		"docker compose": "docker compose down -v", "gh pr": "gh pr merge", "aws ec2": "aws ec2 delete",
		"psql": "psql -c drop table t", "supabase db": "supabase db delete", "npm": "npm publish",
		"git status": "", "git stash list": "", "npm run": "", "npx": "", "gh pr view": "", "ls": "", "git add": "",
		"ddev snapshot": "ddev snapshot -C", "npm audit": "", "uv tool": "", "pnpm store": "",
	} {
		var got []string
		for _, example := range Risks(strings.Fields(prefix)) {
			got = append(got, strings.Join(example, " "))
		}
		if !slices.Contains(orEmpty(got), want) {
			t.Errorf("%s: got %q, want %q among them", prefix, got, want)
		}
	}
}

func TestInputUses(t *testing.T) {
	for _, c := range []struct{ command, input, want string }{
		{"sqlite3 a.db", "select 1;\n.tables\n", "[reads]"},
		{"sqlite3 a.db", ".mode csv\nDELETE\nFROM t;", "edits a.db [files destructive]"},
		{"sqlite3 a.db", "select readfile('.env'), WriteFile('b', 1);", "reads .env; edits b [files]"},
		{"sqlite3 a.db", "/* x */ vacuum into 'b.db'", "edits b.db; edits a.db [files]"},
		{"sqlite3 a.db", unknown.Text, "edits a.db [files]"},
		{"sqlite3 -readonly a.db", unknown.Text, "[files]"},
		{"sqlite3 a.db", ".shell rm a", "sh 'rm a' (door) [reads]"},
		{"psql", `\copy t from 'a.csv'` + "\ndrop table t", "reads a.csv [irreversible client]"},
		{"psql", "select trim(both from 'a/b')", "[client]"},
		{"cpio -o", ".env\nb\n", "reads .env; reads b [reads]"},
		{"tar -cf - -T -", "a\x00", "reads a [reads]"},
		{"cat", "drop table t", "[reads]"},
	} {
		inv := Parse(split(t, c.command))
		var uses []string
		for _, use := range inv.InputUses(c.input) {
			uses = append(uses, describeUse(use, false))
		}
		if got := strings.TrimSpace(strings.Join(uses, "; ") + " [" + describeMarks(inv) + "]"); got != c.want {
			t.Errorf("%s < %q: got %s, want %s", c.command, c.input, got, c.want)
		}
	}
}

func TestOnDisk(t *testing.T) {
	for command, want := range map[string]string{
		"git checkout docs":         "destructive rewrites",
		"git -C sub checkout docs":  "rewrites",
		"git checkout docs/gone.md": "destructive rewrites",
		"git checkout fix/next.js":  "rewrites",
		"git checkout main":         "rewrites",
		"git checkout -b docs":      "",
	} {
		inv := Parse(split(t, command))
		if inv.OnDisk(func(path string) bool { return path == "docs" }); describeMarks(inv) != want {
			t.Errorf("%s: got [%s], want [%s]", command, describeMarks(inv), want)
		}
	}
}
