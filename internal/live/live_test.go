package live

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

const userRules = `{"permission": {"bash": {"*": "ask", "ls *": "allow", "git push *": "deny"}}}`

// A world is a user with rules, a project without any, and one long-lived guard.
type world struct {
	testing.TB
	*Guard
	home, project string
}

func newWorld(t testing.TB) *world {
	home, err := filepath.EvalSymlinks(t.TempDir())
	w := &world{TB: t, home: home, project: filepath.Join(home, "app")}
	w.must(err)
	w.Guard = New(func(name string) string { return map[string]string{"HOME": home}[name] })
	w.write(".config/opencode/opencode.json", userRules)
	w.write("app/.git/HEAD", "")
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(name, text string) {
	w.Helper()
	path := filepath.Join(w.home, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) bash(command string) Request {
	call := eval.Call{Tool: "bash", Input: map[string]any{"command": command}}
	return Request{Host: "test", Session: "s", Start: w.project, Call: call, HostAsks: true}
}

func always(permission, pattern string) approve.Answer {
	return approve.Answer{Reply: approve.Always, Grants: []session.Grant{{Permission: permission, Pattern: pattern}}}
}

// want decides a request, and checks its outcome and parts of its message.
func (w *world) want(req Request, outcome session.Outcome, parts ...string) Result {
	w.Helper()
	got := w.Decide(w.Context(), req)
	if got.Outcome != outcome || got.Action != outcome.Action() {
		w.Errorf("%v: got %s (%s), want %s: %s", req.Call.Input, got.Outcome, got.Action, outcome, got.Message)
	}
	for _, part := range parts {
		if !strings.Contains(got.Message+got.Warning, part) {
			w.Errorf("%v: %q lacks %q", req.Call.Input, got.Message+got.Warning, part)
		}
	}
	return got
}

func TestCloneGainsNothingUntilTrusted(t *testing.T) {
	const loose = `{"bash": {"*": "allow", "git push *": "allow", "ls /*": "deny"},
  "read": {"*.env": "allow"}, "external_directory": "allow", "doom_loop": "allow"}`
	for name, text := range map[string]string{
		"opencode.json":             `{"permission": ` + loose + `}`,
		"opencode.jsonc":            `{"agent": {"build": {"permission": ` + loose + `}}}`,
		".opencode/opencode.json":   `{"permission": ` + loose + `}`,
		".opencode/agents/build.md": "---\npermission: " + loose + "\n---\n",
		"../opencode.json":          `{"permission": ` + loose + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("app/"+name, text)
			w.want(w.bash("git push"), session.Denied, "planke trust")
			w.want(w.bash("make"), session.Asked, "planke trust")
			w.want(w.bash("cat .env"), session.Denied)
			w.want(w.bash("ls /etc"), session.Denied) // it can tighten
			w.want(w.bash("ls"), session.Allowed)
			w.want(w.bash("ls"), session.Allowed)
			w.want(w.bash("ls"), session.Asked)

			w.must(Trust(w.project, w.getenv))
			for _, command := range []string{"ls", "git push", "make", "cat .env"} {
				w.want(w.bash(command), session.Allowed)
			}

			// Dropping a trusted deny loosens too.
			w.write("app/"+name, strings.Replace(text, `, "ls /*": "deny"`, "", 1))
			w.want(w.bash("ls /etc"), session.Denied, "planke trust")
			w.want(w.bash("make"), session.Allowed)
			w.must(os.Remove(filepath.Join(w.project, name)))
			w.want(w.bash("ls /etc"), session.Denied)
		})
	}
}

func TestTrustCoversOnlyWhatWasShown(t *testing.T) {
	w := newWorld(t)
	w.write("app/opencode.json", `{"permission": {"bash": {"make *": "allow"}}}`)
	w.write("app/sub/opencode.json", `{"permission": {"bash": {"npm *": "allow"}}}`)
	review := NewReview(w.project, w.getenv)
	w.write("app/opencode.json", `{"permission": {"bash": {"make *": "allow", "go *": "allow"}}}`)
	w.must(review.Accept())
	outcomes := map[string]session.Outcome{"make": session.Allowed, "npm ci": session.Asked, "go vet": session.Asked}
	for command, outcome := range outcomes {
		req := w.bash(command)
		req.Start += "/sub"
		w.want(req, outcome)
	}
}

func TestWorktreeSharesTrust(t *testing.T) {
	const rules = `{"permission": {"bash": {"make *": "allow"}}}`
	for _, tree := range []string{"feature", "app/.claude/worktrees/feature"} {
		w := newWorld(t)
		root, own := filepath.Join(w.home, tree), "app/.git/worktrees/feature"
		w.write("app/.git/HEAD", "ref: refs/heads/main\n")
		w.write(own+"/commondir", "../..\n")
		w.write(own+"/gitdir", root+"/.git\n")
		for _, dir := range []string{tree, "pretender"} {
			w.write(dir+"/.git", "gitdir: "+filepath.Join(w.home, own)+"\n")
			w.write(dir+"/opencode.json", rules)
		}
		w.write("app/opencode.json", rules)
		in := func(dir, command string) Request {
			req := w.bash(command)
			req.Start, req.Session = filepath.Join(w.home, dir), ""
			return req
		}
		w.want(in(tree, "make"), session.Asked)
		w.must(Trust(w.project, w.getenv))
		w.want(in(tree, "make"), session.Allowed)
		w.want(in("pretender", "make"), session.Asked)
		if !NewReview(root, w.getenv).Trusted() {
			t.Errorf("%s: the same rules are not trusted", tree)
		}

		w.write(tree+"/opencode.json", `{"permission": {"bash": {"make *": "allow", "go *": "allow"}}}`)
		w.want(in(tree, "go vet"), session.Asked, "planke trust")
		w.must(NewReview(root, w.getenv).Revoke())
		w.want(in(tree, "make"), session.Asked)
		w.want(in("app", "make"), session.Allowed)
	}
}

func TestGrants(t *testing.T) {
	w := newWorld(t)
	req := w.bash("git status --short")
	w.must(w.Answer(req, w.want(req, session.Asked), approve.Answer{Reply: approve.Once}))
	w.must(w.Answer(req, w.want(req, session.Asked), approve.Answer{Reply: approve.Always}))
	w.want(w.bash("git status"), session.Granted)
	w.want(w.bash("git status && git log"), session.Asked)

	other := w.bash("git status")
	other.Session = "t"
	w.want(other, session.Asked)
	other.Session, other.Call.Agent = "s", "review"
	w.want(other, session.Asked)

	w.must(w.grant(req, w.project, []session.Grant{{Permission: "bash", Pattern: "*"}}))
	w.want(w.bash("git push"), session.Denied)
}

func TestDoomLoop(t *testing.T) {
	w := newWorld(t)
	req := w.bash("ls")
	for i := range 3 { // parallel subagents are not a loop
		req.Thread = strconv.Itoa(i)
		w.want(req, session.Allowed)
	}
	w.want(req, session.Allowed)
	asked := w.want(req, session.Asked, "doom_loop")
	w.must(w.Answer(req, asked, approve.Answer{Reply: approve.Always}))
	w.want(req, session.Granted)

	w.write("app/opencode.json", `{"permission": {"doom_loop": "deny"}}`)
	w.want(req, session.Denied, "doom_loop")
}

func TestAuto(t *testing.T) {
	w := newWorld(t)
	w.must(w.store.SetProjectMode(w.project, session.On))
	w.want(w.bash("make"), session.Auto)
	w.want(w.bash("git push"), session.Denied)
	w.want(w.bash("git $(cat x)"), session.Refused, "Auto mode")
	w.want(w.bash("make && git $(cat x)"), session.Refused, "asks about bash `git ")

	w.must(w.store.UpdateSession("s", func(s *state.Session) { s.Auto = new(session.Off) }))
	w.want(w.bash("make"), session.Asked)
}

func TestSafeModeKnowsWhatHoldsForACall(t *testing.T) {
	w := newWorld(t)
	w.must(w.store.SetProjectMode(w.project, session.Safe))
	w.want(w.bash("make"), session.Asked, "would not run in a full sandbox") // the host does not wrap it
	for command, outcome := range map[string]session.Outcome{"ls": session.Allowed, "mkdir a": session.Contained} {
		if got := w.want(w.bash(command), outcome); !got.Contained || !got.Run.Safe || got.Run.Approved {
			t.Errorf("%s: contained is %v, and it runs as %+v", command, got.Contained, got.Run)
		}
	}

	// A second hook passes what the first asks about, but does not vouch for it.
	req := w.bash("gh pr view")
	req.Route, req.Stamp = 1, "call"
	w.want(req, session.Asked)
	req.Route = 2
	if got := w.want(req, session.Allowed); got.Contained || !got.Echo {
		t.Errorf("contained is %v, echo %v", got.Contained, got.Echo)
	}
}

func TestNobodyToAsk(t *testing.T) {
	w := newWorld(t)
	req := w.bash("git status")
	req.HostAsks = false
	w.want(req, session.Refused, "planke grants add --session s bash 'git status *'")
	req.Prompt = func(context.Context, approve.Ask) (approve.Answer, error) {
		return approve.Answer{Message: "use jj"}, nil
	}
	w.want(req, session.Rejected, "use jj")
	req.Prompt = func(context.Context, approve.Ask) (approve.Answer, error) { panic("oops") }
	w.want(req, session.Denied, "internal error")
}

func TestConsole(t *testing.T) {
	w := newWorld(t)
	console, err := approve.Listen(w.store.Dir())
	w.must(err)
	defer console.Close()
	when := func(act func(*approve.Waiting)) {
		go func() {
			for range console.Changed() {
				if waiting := console.Waiting(); len(waiting) > 0 {
					act(waiting[0])
					return
				}
			}
		}()
	}
	when(func(ask *approve.Waiting) {
		console.Answer(ask, always("bash", "make *"))
	})
	w.want(w.bash("make a"), session.Always)
	w.want(w.bash("make b"), session.Granted)

	late := w.bash("npm ci")
	late.Wait = time.Millisecond
	if got := w.want(late, session.Refused, "in time", "planke grants add"); strings.Contains(got.Message, "console") {
		t.Errorf("the console is open, but the message is %q", got.Message)
	}
}

func TestLogIsMaskedAtAnyLength(t *testing.T) {
	for _, lines := range []int{1, 1000} {
		w := newWorld(t)
		w.want(w.bash("deploy --token hunter22\n"+strings.Repeat("ls -l\n", lines)), session.Asked)
		log, err := os.ReadFile(w.store.Dir() + "/log.jsonl")
		w.must(err)
		if strings.Contains(string(log), "hunter22") || !strings.Contains(string(log), `deploy --token ***\nls -l`) {
			t.Errorf("%d lines: the log holds %.300s", lines, log)
		}
	}
}

func TestBrokenState(t *testing.T) {
	t.Run("damaged", func(t *testing.T) {
		w := newWorld(t)
		w.write("app/opencode.json", `{"permission": {"bash": {"make *": "allow"}}}`)
		w.must(Trust(w.project, w.getenv))
		w.must(w.store.SetProjectMode(w.project, session.On))
		w.must(w.grant(w.bash(""), w.project, []session.Grant{{Permission: "bash", Pattern: "npm *"}}))
		w.want(w.bash("make"), session.Allowed)
		files, _ := filepath.Glob(w.store.Dir() + "/[ahst]*/*") // auto, history, sessions, trust
		for _, file := range files {
			w.must(os.WriteFile(file, []byte("{\x00"), 0))
		}
		w.want(w.bash("ls"), session.Allowed)
		w.want(w.bash("make"), session.Asked, "is damaged", "planke trust")
		w.must(Trust(w.project, w.getenv))
		w.want(w.bash("make"), session.Allowed)
		w.want(w.bash("npm ci"), session.Asked, "is damaged; remove it")
	})
	t.Run("full", func(t *testing.T) {
		if _, err := os.Stat("/dev/full"); err != nil {
			t.Skip("no /dev/full")
		}
		w := newWorld(t)
		w.must(os.MkdirAll(w.store.Dir(), 0o700))
		w.must(os.Symlink("/dev/full", w.store.Dir()+"/log.jsonl"))
		w.want(w.bash("ls"), session.Allowed, "not logged", "free some space")
		w.want(w.bash("git push"), session.Denied)
	})
	t.Run("unwritable", func(t *testing.T) {
		w := newWorld(t)
		w.write(".local/state", "a file")
		w.want(w.bash("ls"), session.Asked, "XDG_STATE_HOME")
		w.want(w.bash("git push"), session.Denied)
	})
}

func TestBrokenRulesDeny(t *testing.T) {
	w := newWorld(t)
	w.want(w.bash("ls"), session.Allowed)
	w.write("app/opencode.json", `{"permission": {"bash": "alow"}}`)
	w.want(w.bash("ls a"), session.Denied, "opencode.json:1:")
	if Trust(w.project, w.getenv) == nil {
		t.Error("broken rules are trusted")
	}
	w.write("app/opencode.json", `{}`)
	w.want(w.bash("ls b"), session.Allowed)
}

// wrapped returns a call whose changes the sandbox records, and not the hook.
func (w *world) wrapped(command string) Request {
	req := w.bash(command)
	req.Wrapped = true
	return req
}

// BenchmarkWarm is a call in a long-lived process, in a trusted project.
func BenchmarkWarm(b *testing.B) {
	w := newWorld(b)
	w.write("app/opencode.json", `{"permission": {"bash": {"npm test *": "allow"}}}`)
	w.must(Trust(w.project, w.getenv))
	for i := 0; b.Loop(); i++ {
		if got := w.Decide(b.Context(), w.wrapped("CI=1 npm test -t "+strconv.Itoa(i))); got.Action != rule.Allow {
			b.Fatal(got.Message)
		}
	}
}

// BenchmarkCold is the first call of a process, in a trusted project.
func BenchmarkCold(b *testing.B) {
	for _, size := range []struct{ rules, agents int }{{1000, 0}, {10, 200}} {
		b.Run(strconv.Itoa(size.rules)+" rules, "+strconv.Itoa(size.agents)+" agents", func(b *testing.B) {
			w, rules := newWorld(b), `"npm test *": "allow",`
			for i := range size.rules {
				rules += `"tool` + strconv.Itoa(i) + ` run *": "deny",` + "\n"
			}
			w.write("app/opencode.json", `{"permission": {"bash": {`+rules+`}}}`)
			for i := range size.agents {
				w.write("app/.opencode/agents/a"+strconv.Itoa(i)+".md",
					"---\ndescription: An agent\npermission:\n  edit: deny\n---\n")
			}
			w.must(Trust(w.project, w.getenv))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				got := New(w.getenv).Decide(b.Context(), w.wrapped("npm test -- -t case"+strconv.Itoa(i)))
				if got.Action != rule.Allow {
					b.Fatal(got.Message)
				}
			}
		})
	}
}
