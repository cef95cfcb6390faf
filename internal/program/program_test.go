package program

import (
	"flag"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/leitplanke/planke/internal/unknown"
)

var update = flag.Bool("update", false, "rewrite the right-hand sides of testdata/uses.txt")

const usesFile = "testdata/uses.txt"

// split returns the words of a command line, in which each … is unknown text.
func split(t testing.TB, line string) []string {
	t.Helper()
	args, err := shell.Fields(line, func(string) string { return "" })
	if err != nil || len(args) == 0 {
		t.Fatalf("%s: cannot split: %v", line, err)
	}
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "…", unknown.Text)
	}
	return args
}

func show(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = strings.ReplaceAll(unknown.Show(arg), "\n", `\n`); arg == "" || strings.ContainsAny(arg, " ;") {
			words[i] = "'" + words[i] + "'"
		}
	}
	return strings.Join(words, " ")
}

// describe writes what an invocation does, in the form of uses.txt.
func describe(inv *Invocation) string {
	var parts []string
	for _, use := range inv.Uses {
		parts = append(parts, describeUse(use, inv.Has(Remote)))
	}
	for _, args := range inv.Also {
		parts = append(parts, "also "+show(args...))
	}
	for _, args := range inv.Akin {
		parts = append(parts, "akin "+show(args...))
	}
	if !slices.Equal(inv.Plain, inv.Args) {
		parts = append(parts, "plain "+show(inv.Plain[1:]...))
	}
	if parts == nil {
		return "nothing"
	}
	return strings.TrimSpace(strings.Join(parts, "; "))
}

func describeUse(use Use, remote bool) string {
	s := [...]string{
		Names: "names", Mentions: "mentions", Reads: "reads", Edits: "edits", Makes: "makes", Copies: "copies",
		Moves: "moves", Links: "links", Lists: "lists", Patches: "patches", Fetches: "fetches", Runs: "runs",
		Interprets: "sh", Obeys: "obeys",
		Sets: "sets", Taints: "taints", CallsAlias: "alias", WritesAlias: "defines", Obscures: "obscures",
		Stages: "stages", MayEdit: "may edit", Switches: "switches", Pushes: "pushes",
	}[use.Kind]
	switch use.Kind {
	case Obeys, Obscures, Pushes:
	case Runs:
		s += " " + show(use.Args...)
	case Copies, Moves, Links:
		s += " " + show(use.Args...) + " to " + show(use.Text)
	default:
		s += " " + show(append([]string{use.Text}, use.Args...)...)
	}
	var notes []string
	runs := use.Kind == Runs || use.Kind == Interprets || use.Kind == Obeys
	for note, holds := range map[string]bool{
		"deep": use.Tree != nil, "door": use.Door, "fed": use.Feeds, "in " + use.Dir: use.Dir != "",
		"remote": remote && !use.Door && runs,
	} {
		if holds {
			notes = append(notes, note)
		}
	}
	if slices.Sort(notes); notes != nil {
		s += " (" + strings.Join(notes, ", ") + ")"
	}
	return s
}

// A useCase is one command of uses.txt.
type useCase struct {
	line int
	args []string
	want string
}

func useCases(t testing.TB) (cases []useCase, lines []string) {
	t.Helper()
	data, err := os.ReadFile(usesFile)
	if err != nil {
		t.Fatal(err)
	}
	lines = strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
	for i, line := range lines {
		if line == "" || line[0] == '#' {
			continue
		}
		command, want, _ := strings.Cut(line, " => ")
		args := split(t, command)
		for name := range strings.SplitSeq(args[0], ",") {
			cases = append(cases, useCase{i + 1, append([]string{name}, args[1:]...), want})
		}
	}
	return cases, lines
}

func TestUses(t *testing.T) {
	cases, lines := useCases(t)
	for _, c := range cases {
		got := describe(Parse(c.args))
		if *update {
			command, _, _ := strings.Cut(lines[c.line-1], " => ")
			lines[c.line-1] = command + " => " + got
		} else if got != c.want {
			t.Errorf("%s:%d: %s\n got: %s\nwant: %s", usesFile, c.line, show(c.args...), got, c.want)
		}
	}
	if *update {
		if err := os.WriteFile(usesFile, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryProgramHasACase(t *testing.T) {
	tested := map[string]bool{}
	cases, _ := useCases(t)
	for _, c := range cases {
		if e := lookup(path.Base(c.args[0])); e != nil {
			tested[e.names[0]] = true
		}
	}
	for _, name := range programNames() {
		if lookup(name).names[0] == name && !tested[name] {
			t.Errorf("%s has no line in %s", name, usesFile)
		}
	}
}

func TestNames(t *testing.T) {
	for _, c := range []struct{ command, word, name string }{
		{"npm i x", "i", "install"},
		{"npm unpub x", "unpub", "unpublish"},
		{"git push --forc", "--forc", ""},
		{"git push origin +main", "--force", "-f"},
		{"git branch -d -f x", "-D", "-D"},
		{"chmod 0777 x", "0777", "777"},
		{"rm --rec x", "--rec", "-r"},
		{"bin/console d:d:d", "d:d:d", "doctrine:database:drop"},
		{"bin/console d:m", "d:m", ""},
		{"kubectl delete ns x", "ns", "namespace"},
		{"kubectl delete Deployment.apps x", "Deployment.apps", "deploy"},
		{"kubectl get cm,secrets", "cm,secrets", "secret"},
		{"kubectl delete po/x", "po/x", "pods/x"},
		{"kubectl delete po x", "po", "pod/x"},
		{"kubectl logs po", "po", ""},
		{"redis-cli -n 1 FlushAll", "FlushAll", "FLUSHALL"},
		{"gradle :app:publish", ":app:publish", "publish"},
		{"artisan Migrate:Fresh", "Migrate:Fresh", "migrate:fresh"},
		{"gradle :a:pTML", ":a:pTML", "publishToMavenLocal"},
		{"gradle flywayCl", "flywayCl", "flywayClean"},
		{"pkill --signal kill x", "-KILL", "-9"},
		{"chmod a=rwx x", "a=rwx", "777"},
		{"chmod 4755 x", "4755", "+s"},
		{"systemctl stop nginx.service", "nginx.service", "nginx"},
		{"http delete example.com", "delete", "DELETE"},
	} {
		words := Parse(split(t, c.command)).Words
		i := slices.IndexFunc(words, func(w Word) bool { return w.Text == c.word })
		if i < 0 || !slices.Contains(orEmpty(words[i].Names), c.name) {
			t.Errorf("%s: want %s to have the name %q, got %+v", c.command, c.word, c.name, words)
		}
	}
}

// orEmpty lets a table write "" for an empty list.
func orEmpty(list []string) []string {
	if len(list) == 0 {
		return []string{""}
	}
	return list
}

func TestImpliedMethod(t *testing.T) {
	for command, want := range map[string]string{
		"curl -d a=1 example.com":                       "POST",
		"curl -G -d a=1 example.com":                    "",
		"curl -T file example.com":                      "PUT",
		"curl -X PATCH --json 1 example.com":            "PATCH",
		"gh api repos/a/b/issues -f title=x":            "POST",
		"gh api graphql -f 'query={viewer{login}}'":     "",
		"gh api graphql -f 'query=mutation{addStar()}'": "POST",
	} {
		p := parser{Invocation: Parse(split(t, command))}
		if got := p.value("-X", ""); got != want {
			t.Errorf("%s: method %q, want %q", command, got, want)
		}
	}
}

func TestPrefix(t *testing.T) {
	for command, want := range map[string]string{
		"ls -la src":                          "ls *",
		"git status --short":                  "git status *",
		"git -C sub --no-pager log -3":        "git log *",
		"scp -r dist web:/srv":                "scp -r dist web:/srv",
		"php artisan tinker":                  "php artisan tinker",
		"git config user.name a":              "git config user.name a",
		"aws s3 ls":                           "aws s3 ls *",
		"sftp web":                            "sftp web",
		"gh api repos/a/b":                    "gh api repos/a/b",
		"aws s3 sync dist s3://a":             "aws s3 sync dist s3://a",
		"npm install -g a":                    "npm install -g a",
		"git stash pop":                       "git stash pop *",
		"npm run build -- --watch":            "npm run build *",
		"npm -s run --if-present lint --fix":  "npm run lint *",
		"pnpm --filter web build":             "pnpm build *",
		"make -j 4 -C sub test V=1":           "make test *",
		"make test -s all":                    "make test *",
		"docker compose -f a.yml logs -f":     "docker compose -f a.yml logs *",
		"aws s3api list-buckets --output x":   "aws s3api list-buckets *",
		"aws ec2 describe-vpcs --vpc-ids x":   "aws ec2 describe-vpcs *",
		"gcloud compute instances list --x y": "gcloud compute instances list *",
		"az vm show --x y":                    "az vm show *",
		"az storage blob list -c x":           "az storage blob list *",
		"gcloud iam roles list --x y":         "gcloud iam roles list *",
		"uv run pytest -x":                    "uv run pytest *",
		"python -m pytest tests":              "python -m pytest *",
		"python manage.py test app":           "python manage.py test *",
		"docker exec db ls -l":                "docker exec db ls *",
		"sudo git -C sub log -3":              "sudo git -C sub log *",
		"sudo ssh host 'ls -l a'":             "sudo ssh host ls -l a",
		"npm run":                             "npm run",
		"make -j4":                            "make -j4",
		". venv/bin/activate a":               ". venv/bin/activate *",
		"env":                                 "env",
		"sudo -v":                             "sudo -v",
		"git --version":                       "git --version",
		"mytool sync --all":                   "mytool sync *",
		"python -c 'print(1)'":                "python -c print(1)",
		"git bisect run make test":            "git bisect run make test",
		"find . -exec rm {} +":                "find . -exec rm {} +",
		"psql -c 'select 1'":                  "psql -c select 1",
		"git checkout -b x":                   "git checkout -b x",
		"git stash":                           "git stash",
		"git stash list -3":                   "git stash list *",
		"npx supabase@2 db diff -f a":         "npx supabase@2 db diff *",
		"command -v node":                     "command -v *",
		"find . -name a":                      "find . -name a",
		"docker compose down":                 "docker compose down",
		"rm -f a":                             "rm -f a",
		"bash":                                "",
		"python -":                            "",
	} {
		words, whole := Parse(split(t, command)).Prefix()
		got := strings.Join(words, " ")
		if words != nil && !whole {
			got += " *"
		}
		if got != want {
			t.Errorf("%s: prefix %q, want %q", command, got, want)
		}
	}
}

func TestInline(t *testing.T) {
	for command, want := range map[string]bool{
		"python -c 1": true, "python3.12 -": true, "node": true, "perl -pe 1 f": true, "deno eval 1": true, "tsx -e 1": true,
		"python x.py": false, "python -m pytest": false, "node --version": false, "bash -c ls": false, "psql -c 1": false,
	} {
		if got := Parse(split(t, command)).Inline(); got != want {
			t.Errorf("%s: Inline is %v", command, got)
		}
	}
}

func TestVariable(t *testing.T) {
	for setting, want := range map[string]Reach{
		"CI=1":                                   Harmless,
		"NODE_ENV=production":                    Harmless,
		"PYTHONPATH=src:lib":                     ProjectCode,
		"PYTHONPATH=src:../lib":                  OtherCode,
		"PYTHONPATH=" + unknown.Text:             OtherCode,
		"NODE_OPTIONS=--max-old-space-size=4096": Harmless,
		"NODE_OPTIONS=--no-warnings -r ./x.js":   OtherCode,
		"GOFLAGS=-mod=mod":                       Harmless,
		"GOFLAGS=-toolexec=x":                    OtherCode,
		"JAVA_OPTS=-Xmx1g -XX:+UseG1GC":          Harmless,
		"JAVA_TOOL_OPTIONS=-javaagent:a.jar":     OtherCode,
		"RUBYOPT=-W0ra":                          OtherCode,
		"MAKEFLAGS=-j8":                          Harmless,
		"RUSTFLAGS=-A unused -C opt-level=1":     Harmless,
		"RUSTFLAGS=-C linker=./x":                OtherCode,
		"PAGER=less -FRX":                        Harmless,
		"PAGER=less -R; x":                       Command,
		"RUSTFLAGS=-Wa-A -Clinker=./x":           OtherCode,
		"PATH=":                                  OtherCode,
		"LD_PRELOAD=x.so":                        OtherCode,
		"LD_PRELOAD=":                            Harmless,
		"GIT_CONFIG_GLOBAL=/dev/null":            Harmless,
		"GIT_CONFIG_COUNT=1":                     OtherCode,
		"GIT_CONFIG_NOSYSTEM=1":                  Harmless,
		"BROWSER=none":                           Harmless,
		"GIT_PAGER=cat":                          Harmless,
		"GIT_PAGER=sh -c x":                      Command,
		"GIT_EDITOR=/usr/bin/true":               Harmless,
		"npm_config_script_shell=./x":            Command,
	} {
		name, value, _ := strings.Cut(setting, "=")
		if got := Variable(name, value); got != want {
			t.Errorf("%s: reach %d, want %d", unknown.Show(setting), got, want)
		}
	}
}

// FuzzParse takes arguments parted by NUL, which no argument can hold.
func FuzzParse(f *testing.F) {
	cases, _ := useCases(f)
	for _, c := range cases {
		if len(c.args) < 3 {
			continue
		}
		f.Add(strings.Join(c.args, "\x00"))
	}
	f.Add("lando\x00ssh-\x00c\x00rm a")
	for _, mark := range []string{unknown.Number, unknown.Words, unknown.Text} {
		f.Add(fmt.Sprintf("sudo\x00-%[1]s\x00%[1]s=\x00git\x00%[1]s", mark))
	}
	f.Fuzz(func(t *testing.T, line string) { checkParse(t, strings.Split(line, "\x00")) })
}

// TestDamagedCommands cuts each case short, and puts odd words in each of its places.
func TestDamagedCommands(t *testing.T) {
	cases, _ := useCases(t)
	for _, c := range cases {
		for i := 1; i < len(c.args); i++ {
			checkParse(t, c.args[:i])
			for _, odd := range []string{"", "-", "--", "--x", unknown.Number, unknown.Words, "-" + unknown.Text} {
				checkParse(t, slices.Concat(c.args[:i], []string{odd}, c.args[i:]))
				checkParse(t, slices.Concat(c.args[:i], []string{odd}, c.args[i+1:]))
			}
		}
	}
}

// checkParse checks what the callers of Parse rely on.
func checkParse(t *testing.T, args []string) {
	before := slices.Clone(args)
	inv := Parse(args)
	inv.Prefix()
	inv.Inline()
	inv.Alike()
	inv.Hosts()
	inv.Script()
	inv.InputUses(args[len(args)-1])
	Parse(args).OnDisk(func(string) bool { return true })
	Running(args)
	if !slices.Equal(args, before) || len(inv.Plain) == 0 || inv.Plain[0] != args[0] {
		t.Fatalf("%q became %q, plain %q", before, args, inv.Plain)
	}
	for _, word := range inv.Words {
		if word.Arg >= len(args) {
			t.Fatalf("%q: %+v is past the end", args, word)
		}
	}
	for _, also := range slices.Concat(inv.Also, inv.Akin) {
		Parse(also)
	}
	for _, use := range inv.Uses {
		if use.Kind == Runs && len(use.Args) == 0 {
			t.Fatalf("%q runs nothing", args)
		}
		if use.Tree != nil {
			for _, name := range []string{"", "a", "a/.b.c"} {
				use.Tree.Pick(name, name == "a", func() bool { return false })
			}
		}
	}
}

func BenchmarkParse(b *testing.B) {
	cases, _ := useCases(b)
	for i := 0; b.Loop(); i++ {
		Parse(cases[i%len(cases)].args)
	}
}

// BenchmarkLong shows that the time grows in step with the number of arguments.
func BenchmarkLong(b *testing.B) {
	for _, line := range []string{
		"rm a", "sudo --x a", "npm -s a", "pnpm --x a", "kubectl delete po/a", "zip a b -x c", "docker run -it",
		"grep -r --exclude=a b", "git checkout a.b", "make --x a",
	} {
		for _, n := range []int{1000, 10000} {
			args := split(b, line)
			args = append(args, slices.Repeat(args[max(1, len(args)-2):], n)...)
			b.Run(fmt.Sprint(line, "/", n), func(b *testing.B) {
				for b.Loop() {
					Parse(args)
				}
			})
		}
	}
}
