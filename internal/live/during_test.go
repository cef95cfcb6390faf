package live

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/session"
)

// connection is an ask about a connection, as the sandbox makes it.
func connection(address string) eval.Reason {
	return eval.Reason{Permission: rule.WebFetch, Subject: address, Always: address, Action: rule.Ask, Pattern: "*"}
}

func (w *world) wantDuring(run plan.Request, address string, allowed bool, part string) {
	w.Helper()
	got, message := w.AskDuring(w.Context(), run, connection(address), "node")
	if got != allowed || !strings.Contains(message, part) {
		w.Errorf("%s: got %v, %q; want %v, %q", address, got, message, allowed, part)
	}
}

func TestRetryRaisesTheHostsPrompt(t *testing.T) {
	w := newWorld(t)
	w.write("app/opencode.json", `{"permission": {"doom_loop": "allow"}}`)
	w.must(Trust(w.project, w.getenv))
	req := w.bash("ls -l")
	first := w.want(req, session.Allowed).Run
	for range 2 { // a program that tries again gains nothing by it
		w.wantDuring(first, "cdn.example.com:443", false, "Send the same command again")
	}
	w.want(w.bash("ls -a"), session.Allowed)

	second := w.want(req, session.Asked, "cdn.example.com:443", "node needed this").Run
	w.wantDuring(second, "cdn.example.com:443", true, "")
	if second.Approved {
		t.Error("a yes to one host counts as a yes to all that the command does")
	}

	// While the command needs the host, it asks first. Once it does not, it stops.
	w.want(req, session.Asked, "cdn.example.com:443")
	w.want(req, session.Allowed)

	w.wantDuring(second, "other.example.com:443", false, "again")
	asked := w.want(req, session.Asked, "other.example.com:443")
	w.must(w.Answer(req, asked, approve.Answer{Reply: approve.Always}))
	w.wantDuring(first, "other.example.com:443", true, "")
	w.wantDuring(first, "other.example.com:5432", false, "")
}

func TestRetrySkipsWhatTheUserHasAllowedSince(t *testing.T) {
	w := newWorld(t)
	w.wantDuring(w.want(w.bash("ls"), session.Allowed).Run, "cdn.example.com:443", false, "again")
	w.write(".config/opencode/planke.json", `{"sandbox": {"network": ["cdn.example.com"]}}`)
	w.want(w.bash("ls"), session.Allowed)

	w.write(".config/opencode/opencode.json", "{}")
	release := w.bash("npm run release")
	release.Mode = new(session.Safe)
	deploy := eval.Reason{Permission: rule.Bash, Subject: "vercel --prod", Action: rule.Ask}
	w.AskDuring(w.Context(), w.want(release, session.Allowed).Run, deploy, "vercel")
	w.write(".config/opencode/opencode.json", `{"permission": {"bash": {"npm run release": "allow"}}}`)
	w.want(release, session.Allowed)
}

func TestHostsPromptNamesAllThatAYesAllows(t *testing.T) {
	w := newWorld(t)
	run := w.want(w.bash("ls"), session.Allowed).Run
	w.wantDuring(run, "cdn.example.com:443", false, "")
	w.wantDuring(run, "prod.example.com:5432", false, "")
	w.want(w.bash("ls"), session.Asked, "cdn.example.com:443", "prod.example.com:5432")
}

func TestRetryNeverBlocksWhereNobodyCanAnswer(t *testing.T) {
	w := newWorld(t)
	req := w.bash("ls")
	req.HostAsks = false
	run := w.want(req, session.Allowed).Run
	w.wantDuring(run, "cdn.example.com:443", false, "planke grants add --session s webfetch cdn.example.com:443")
	w.want(req, session.Allowed)
}

func TestAskDuringGoesToAPerson(t *testing.T) {
	w := newWorld(t)
	run := w.want(w.bash("ls"), session.Allowed).Run
	w.Prompt = func(_ context.Context, ask approve.Ask) (approve.Answer, error) {
		if ask.Program != "node" || ask.Command() != "ls" {
			t.Errorf("got %+v", ask)
		}
		if ask.Reasons[0].Subject == "prod.example.com:5432" {
			return approve.Answer{Message: "use the local one"}, nil
		}
		return always("webfetch", "*.a.test"), nil
	}
	w.wantDuring(run, "prod.example.com:5432", false, "use the local one")
	w.wantDuring(run, "x.a.test:443", true, "")
	w.Prompt = nil
	w.wantDuring(run, "y.a.test:8080", true, "")
	w.wantDuring(run, "y.a.test", true, "")
	w.wantDuring(run, "a.test.evil.example:443", false, "")

	var got []string
	for e, err := range w.store.Entries() {
		w.must(err)
		if e.During {
			got = append(got, e.Program+" "+string(e.Outcome))
		}
	}
	if want := "node rejected,node always,node granted,node granted,node refused"; strings.Join(got, ",") != want {
		t.Errorf("the log has %q, want %s", got, want)
	}
}

func TestACommandKeepsItsMode(t *testing.T) {
	w := newWorld(t)
	w.must(w.store.SetProjectMode(w.project, session.On))
	req := w.bash("ls")
	w.wantDuring(w.want(req, session.Allowed).Run, "a.test:443", true, "")
	req.Mode = new(session.Safe)
	w.wantDuring(w.want(req, session.Allowed).Run, "a.test:443", false, "")
}

func TestRetryHoldsNoSecret(t *testing.T) {
	w := newWorld(t)
	w.must(w.store.SetProjectMode(w.project, session.Safe))
	run := w.want(w.bash("ls"), session.Allowed).Run
	r := eval.Reason{Permission: rule.Bash, Subject: "psql postgres://app:hunter22@db/shop", Action: rule.Ask}
	r.Always = r.Subject
	w.AskDuring(w.Context(), run, r, "node")
	asked := w.want(w.bash("ls"), session.Asked, "psql postgres://")
	if allowed, _ := w.AskDuring(w.Context(), asked.Run, r, "node"); !allowed {
		t.Error("the approved ask is refused")
	}
	files, _ := filepath.Glob(w.store.Dir() + "/retries/*.json")
	for _, file := range append(files, w.store.Dir()+"/log.jsonl") {
		if data, _ := os.ReadFile(file); len(data) == 0 || strings.Contains(string(data), "hunter22") {
			t.Errorf("%s holds %s", file, data)
		}
	}
}
