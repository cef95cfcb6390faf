package network

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/state"
)

// A fixture is a project, and a record of what its gates have asked, logged and said.
type fixture struct {
	t      testing.TB
	root   string
	env    map[string]string
	answer bool // to every ask

	mu                  sync.Mutex
	asked, logged, said []string
}

// newFixture makes a project with some files, by their path from it or from ~.
func newFixture(t testing.TB, webfetch string, files map[string]string) *fixture {
	f := &fixture{t: t, root: place.Resolve(t.TempDir())}
	f.env = map[string]string{"HOME": f.root + "/home"}
	f.write("opencode.json", `{"permission": {"webfetch": `+cmp.Or(webfetch, `"allow"`)+`}}`)
	for name, text := range files {
		f.write(name, text)
	}
	return f
}

func (f *fixture) write(name, text string) {
	path := f.root + "/project/" + name
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		path = f.root + "/home/" + rest
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) getenv(name string) string { return f.env[name] }

func (f *fixture) place() place.Place { return place.Find(f.root+"/project", f.getenv) }

func (f *fixture) record(list *[]string, line string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	*list = append(*list, line)
}

// gate completes a call with the fixture's rules, on a machine with made-up settings.
func (f *fixture) gate(call Call) *Gate {
	agent, err := eval.Load(f.root+"/project", f.getenv).For("", "")
	if err != nil {
		f.t.Fatal(err)
	}
	call.Place, call.Getenv, call.Store = f.place(), f.getenv, state.Open(f.getenv)
	call.Check = func(host string, port int) eval.Reason { return agent.Connection(host, port) }
	call.CheckURL = func(url string) eval.Reason { return agent.Check(rule.WebFetch, url) }
	call.Advice = func(subject string) string { return "List " + subject + "." }
	call.Production = func() []string { return []string{"prod.test", "192.0.2.99"} }
	call.Ask = func(_ context.Context, r eval.Reason, program string) (bool, string) {
		f.record(&f.asked, program+" "+r.Subject)
		return f.answer, "Nobody is there."
	}
	call.Log = func(r eval.Reason) { f.record(&f.logged, fmt.Sprint(r.Action, " ", r.Subject)) }
	call.Say = func(line string) { f.record(&f.said, line) }
	g := New(call)
	m := parseMachine("192.0.2.7 Files.test files # a comment\r\n192.0.2.8 prod.test\n", "search corp.test\n")
	m.name, m.addresses = "laptop", []netip.Addr{netip.MustParseAddr("192.0.2.1")}
	g.machine = func() *machine { return m }
	return g
}

// process returns the caller with a command line, and after each " < " that of a parent.
func process(lines string) *caller {
	var lineage [][]string
	for line := range strings.SplitSeq(lines, " < ") {
		lineage = append(lineage, strings.Fields(line))
	}
	return newCaller(slices.Values(lineage))
}

func TestJudge(t *testing.T) {
	const (
		ask, deny = `"ask"`, `"deny"`
		fetch     = "git-remote-https origin x < git remote-https origin x < git fetch < bash"
		push      = "git-remote-https origin x < git remote-https origin x < git push < bash"
		sshFetch  = "ssh git@work git-upload-pack a.git < sh -c ssh < git fetch < git pull"
	)
	files := map[string]string{
		"~/.npmrc":    "registry=https://npm.corp.test/\n",
		".git/config": "[remote \"origin\"]\n\turl = https://git.test/a.git\n[remote \"b\"]\n\turl = git@work:a.git\n",
	}
	safe, chosen := Call{Safe: true}, Call{Safe: true, Chosen: true}
	naming := func(call Call, host string) Call { call.Hosts = []string{host}; return call }
	listing := func(entries ...string) Call { return Call{Safe: true, Listed: entries} }
	for _, tt := range []struct {
		rules   string
		call    Call
		process string
		to      string // names of one machine, then the port
		want    outcome
	}{
		{"", Call{}, "node a.js", "a.test 443", allowed},
		{ask, Call{}, "node a.js", "a.test 443", asks},
		{deny, Call{}, "node a.js", "a.test 5432", denied},
		{"", safe, "node a.js", "a.test 443", asks},
		{"", chosen, "node a.js", "a.test 443", allowed},
		{ask, chosen, "node a.js", "a.test 443", asks},

		{`{"*": "ask", "https://a.test/*": "allow"}`, safe, "node a.js", "a.test 443", allowed},
		{`{"*": "ask", "https://a.test/*": "allow"}`, safe, "node a.js", "a.test 5432", asks},
		{`{"*": "ask", "https://a.test/docs/*": "allow"}`, safe, "node a.js", "a.test 443", asks},
		{`{"*": "ask", "https://a.test/docs/*": "allow"}`, safe, "curl https://a.test/docs/x", "a.test 443", allowed},
		{`{"*": "ask", "https://a.test/docs/*": "allow"}`, safe, "curl https://a.test/docs/x", "b.test 443", asks},
		{`{"*": "ask", "https://a.test/docs/*": "allow"}`, safe, "curl https://a.test/admin", "a.test 443", asks},
		{`{"https://*": "allow"}`, safe, "curl https://a.test/", "a.test 443", asks},
		{`{"https://a.test/*": "deny"}`, listing("a.test"), "node a.js", "a.test 22", denied},
		{`{"https://a.test/*": "ask"}`, listing("a.test"), "node a.js", "a.test 443", allowed},
		{`{"http://192.0.2.5/*": "deny"}`, listing("a.test"), "node a.js", "a.test 192.0.2.5 80", denied},

		{deny, listing("a.test"), "node a.js", "a.test 5432", allowed},
		{ask, listing("A.test"), "node a.js", "b.test a.test 192.0.2.5 80", allowed},
		{ask, listing("*.a.test:443"), "node a.js", "x.a.test 443", allowed},
		{ask, listing("*.a.test:443"), "node a.js", "x.a.test 80", asks},
		{ask, listing("*.a.test"), "node a.js", "x.a.test.b.test 443", asks},
		{ask, listing("a.test"), "node a.js", "xa.test 443", asks},
		{ask, listing("*"), "node a.js", "a.test 5432", allowed},
		{ask, listing("192.0.2.0/24"), "node a.js", "192.0.2.5 22", allowed},
		{ask, listing("2001:db8::1"), "node a.js", "2001:db8::1 22", allowed},
		{ask, listing("[2001:db8::1]:22"), "node a.js", "2001:db8::1 22", allowed},
		{ask, listing("/run/docker.sock"), "node a.js", "a.test 443", asks},

		{"", Call{}, "node a.js", "prod.test 5432", asks},
		{"", Call{}, "node a.js", "a.test 192.0.2.99 443", asks},
		{deny, Call{}, "node a.js", "prod.test 5432", denied},
		{`{"https://*": "allow"}`, Call{}, "node a.js", "prod.test 443", asks},
		{`{"https://prod.test/*": "allow"}`, Call{}, "node a.js", "prod.test 443", allowed},
		{"", listing("*"), "node a.js", "prod.test 5432", asks},
		{"", listing("prod.test:5432"), "node a.js", "prod.test 5432", allowed},
		{"", chosen, "ssh prod.test < npm test", "prod.test 22", asks},
		{"", naming(chosen, "prod.test"), "ssh prod.test", "prod.test 22", allowed},
		{"", naming(chosen, "prod.test"), "node t.js < npm test -- --url=https://prod.test", "prod.test 443", asks},

		{ask, naming(chosen, "a.test"), "curl a.test", "a.test 80", allowed},
		{ask, naming(safe, "a.test"), "curl a.test", "a.test 80", asks},
		{`{"https://a.test/*": "ask"}`, naming(chosen, "a.test"), "node a.js", "a.test 443", asks},
		{`{"https://a.test/*": "ask"}`, naming(Call{Approved: true}, "a.test"), "node a.js", "a.test 443", allowed},
		{ask, chosen, "gh pr list", "api.test 443", allowed},
		{ask, safe, "gh pr list", "api.test 443", asks},
		{ask, chosen, push, "git.test 443", allowed},
		{ask, chosen, "node t.js < sh .git/hooks/pre-push < git push", "a.test 443", asks},

		{ask, safe, "npm install x", "registry.npmjs.org 443", allowed},
		{ask, safe, "node /usr/lib/node_modules/npm/bin/npm-cli.js ci", "npm.corp.test 443", allowed},
		{deny, safe, "npm ci", "npm.corp.test 443", allowed},
		{ask, safe, "npm run build", "npm.corp.test 443", allowed},
		{ask, safe, "npm publish", "npm.corp.test 443", asks},
		{ask, safe, "npm unpublish x", "npm.corp.test 443", asks},
		{ask, safe, "npm dist-tag add x@1 latest", "npm.corp.test 443", asks},
		{ask, safe, "npm ci", "pypi.org 443", asks},
		{ask, safe, "node install.js < sh -c node < npm ci", "npm.corp.test 443", asks},
		{`{"https://npm.corp.test/*": "ask"}`, safe, "npm ci", "npm.corp.test 443", asks},
		{ask, safe, "python3 -m pip install x", "files.pythonhosted.org 443", allowed},
		{ask, safe, "python3 test.py", "pypi.org 443", asks},
		{ask, safe, "php /usr/bin/composer install", "codeload.github.com 443", allowed},
		{ask, safe, "go test ./...", "proxy.golang.org 443", allowed},
		{ask, safe, "cargo build", "static.crates.io 443", allowed},

		{ask, safe, fetch, "git.test 443", allowed},
		{ask, safe, fetch, "other.test 443", asks},
		{ask, safe, push, "git.test 443", asks},
		{ask, safe, sshFetch, "behind-the-alias.test 22", allowed},
		{ask, safe, "ssh git@other.test git-upload-pack a.git < git clone x", "other.test 22", asks},
		{ask, safe, "ssh git@work < bash", "work 22", asks},
		{ask, safe, "curl git.test < sh .git/hooks/post-merge < git pull", "git.test 443", asks},
		{ask, safe, "ssh git.test < sh .git/hooks/post-merge < git pull", "git.test 22", asks},

		{ask, safe, "node next build", "telemetry.nextjs.org 443", needless},
		{"", Call{}, "node next build", "telemetry.nextjs.org 443", allowed},
		{ask, safe, "chromium --headless", "accounts.google.com 443", needless},
		{ask, safe, "node a.js", "accounts.google.com 443", asks},
		{ask, safe, "node a.js", "224.0.0.251 5353", needless},
	} {
		names := strings.Fields(tt.to)
		var port int
		_, _ = fmt.Sscan(names[len(names)-1], &port)
		g := newFixture(t, tt.rules, files).gate(tt.call)
		if v := g.judge(process(tt.process), names[:len(names)-1], port); v.outcome != tt.want {
			t.Errorf("webfetch %s, %q to %s: outcome %d, want %d (%v)", tt.rules, tt.process, tt.to, v.outcome, tt.want, v)
		}
	}
}

func TestEachSubjectIsSettledOnce(t *testing.T) {
	f := newFixture(t, `{"*": "ask", "https://bad.test/*": "deny"}`, nil)
	g := f.gate(Call{Listed: []string{"good.test"}})
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() {
			for host, want := range map[string]bool{"good.test": true, "bad.test": false, "new.test": false} {
				if g.permits(process("node a.js"), []string{host}, 443) != want {
					t.Errorf("%s: want %v", host, want)
				}
			}
		})
	}
	wg.Wait()
	slices.Sort(f.logged)
	slices.Sort(f.said)
	got := strings.Join(slices.Concat(f.asked, f.logged, f.said), "\n")
	want := `node new.test:443
allow good.test:443
deny bad.test:443
node may not connect to bad.test:443, by the webfetch rule "https://bad.test/*" (opencode.json:1:42). ` +
		`Do not look for another way to do this; tell the user.
node may not connect to new.test:443: it needs approval, by the webfetch rule "*" (opencode.json:1:30). ` +
		`Nobody is there. List new.test:443.`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSockets(t *testing.T) {
	const docker = "/nowhere/docker.sock"
	for _, tt := range []struct {
		rules           string
		call            Call
		process, socket string
		want            bool
	}{
		{"", Call{}, "node a.js", docker, true},
		{`"ask"`, Call{}, "node a.js", docker, false},
		{`{"*": "ask", "https://*": "allow"}`, Call{}, "node a.js", docker, false},
		{"", Call{Safe: true}, "docker ps", "/nowhere/podman/podman.sock", false},
		{`"ask"`, Call{Chosen: true}, "docker ps", docker, true},
		{`"ask"`, Call{Chosen: true}, "node a.js < npm test", docker, false},
		{`"ask"`, Call{Listed: []string{docker}}, "node a.js", docker, true},
		{`"ask"`, Call{Listed: []string{"*.test"}}, "node a.js", docker, false},
		{`"deny"`, Call{Safe: true}, "node a.js", "/nowhere/php-fpm.sock", true},
		{`"deny"`, Call{}, "psql", "/nowhere/.s.PGSQL.5432", true},
		{"", Call{Safe: true}, "psql", "/nowhere/.s.PGSQL.5432", false},
		{"", Call{Safe: true, Chosen: true}, "psql", "/nowhere/.s.PGSQL.5432", true},
		{"", Call{}, "curl a.test", "/run/systemd/resolve/io.systemd.Resolve", false},
	} {
		err := newFixture(t, tt.rules, nil).gate(tt.call).socket(process(tt.process), tt.socket, tt.socket)
		if (err == nil) != tt.want {
			t.Errorf("webfetch %s, %q to %s: %v, want allowed = %v", tt.rules, tt.process, tt.socket, err, tt.want)
		}
	}
}

func TestLocalDatabaseAsksOncePerSession(t *testing.T) {
	f := newFixture(t, "", nil)
	f.answer = true
	for _, session := range []string{"a", "a", "b"} {
		const socket = "/nowhere/mysqld.sock"
		if err := f.gate(Call{Safe: true, Session: session}).socket(process("php a.php"), socket, socket); err != nil {
			t.Error(err)
		}
	}
	if len(f.asked) != 2 {
		t.Errorf("two sessions asked %q", f.asked)
	}
}

func TestManyRefusalsAreSummedUp(t *testing.T) {
	f := newFixture(t, `"deny"`, nil)
	g := f.gate(Call{})
	for i := range 50 {
		g.permits(process("node crawl.js"), []string{fmt.Sprint(i, ".test")}, 443)
	}
	if len(f.logged) != 50 || len(f.said) != maxLines+1 {
		t.Errorf("logged %d refusals, and said %q", len(f.logged), f.said)
	}
}
