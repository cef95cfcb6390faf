package state

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestVersion1OpensWhole(t *testing.T) {
	const project = "/tmp/demo/app"
	s := newStore(t)
	archive, err := txtar.ParseFile("testdata/version1.txtar")
	must(t, err)
	for _, f := range archive.Files {
		must(t, os.MkdirAll(filepath.Dir(s.path(f.Name)), 0o700))
		must(t, os.WriteFile(s.path(f.Name), f.Data, 0o600))
	}
	// Writing in today's format loses nothing that was there.
	must(t, s.UpdateSession("s1", grant("new *")))
	must(t, s.Log(bash("new")))

	trust, err := s.Trust(project)
	must(t, err)
	got := trust.Rules.Lines(project)
	for _, id := range []string{"s1", "s2", "s3"} {
		stored, mode, err := s.Recall(project, id)
		must(t, err)
		got = append(got, id+" auto "+mode.String())
		for _, g := range stored.Grants {
			got = append(got, g.Agent+" "+g.Permission+" "+g.Pattern)
		}
	}
	for _, e := range logged(t, s) {
		got = append(got, fmt.Sprint(e.Subject(), ": ", e.Outcome, " ", len(e.Reasons)))
	}
	const want = `.opencode/agents/review.md [review]: deny edit "*"
opencode.json: ask bash "*"
opencode.json: allow bash "ls *"
opencode.json: deny bash "git push *"
planke.json: set secrets "make deploy"
s1 auto on
build bash date *
review webfetch https://go.dev/*
build bash new *
s2 auto off
s3 auto on
ls: allowed 1
git push: denied 1
date: granted 1
echo hi: auto 1
new:  0`
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
