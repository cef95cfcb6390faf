package undo

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A project is a scratch folder and its store. The tests of whole commands, with
// git and the supervisor, are in cmd/planke.
type project struct {
	testing.TB
	*Store
}

func newProject(t testing.TB) project {
	home := Resolve(t.TempDir())
	p := project{t, Open(home+"/shop", func(name string) string { return map[string]string{"HOME": home}[name] })}
	p.write(".gitignore", "node_modules\n")
	return p
}

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) abs(name string) string { return p.Project + "/" + name }

func (p project) write(name, content string) {
	p.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.abs(name)), 0o755))
	p.must(os.WriteFile(p.abs(name), []byte(content), 0o644))
}

func (p project) read(name string) string {
	content, _ := os.ReadFile(p.abs(name))
	return string(content)
}

// call records a command that removes some files and then writes others.
func (p project) call(remove []string, write map[string]string) (notice string) {
	p.Helper()
	r := p.Record(Call{Tool: "bash", Command: "test"})
	defer r.Close()
	for _, name := range remove {
		p.must(errors.Join(r.Remove(p.abs(name), false), os.Remove(p.abs(name))))
	}
	for name, content := range write {
		p.must(r.Write(p.abs(name)))
		p.write(name, content)
	}
	return r.End(false)
}

func (p project) history() *History {
	p.Helper()
	h, err := p.History()
	p.must(err)
	return h
}

func (p project) undo(choice Choice) []Item {
	p.Helper()
	plan := p.history().PlanUndo(choice)
	if len(plan.Calls) == 0 {
		return nil
	}
	p.must(plan.Apply(p.Context(), nil))
	return plan.Items()
}

func noise(size int) string {
	data := make([]byte, size)
	rand.Read(data)
	return string(data)
}

func TestBuildsDoNotPushOutARemovedUpload(t *testing.T) {
	p := newProject(t)
	p.MaxSize = 2 << 20
	upload := noise(500 << 10)
	p.write("uploads/video", upload)
	p.write("www/0.js", "the user's build")
	p.call([]string{"uploads/video"}, nil)
	for i := range 100 {
		p.call([]string{fmt.Sprintf("www/%d.js", i)}, map[string]string{fmt.Sprintf("www/%d.js", i+1): noise(100 << 10)})
		if size := Size(p.getenv); size > p.MaxSize {
			t.Fatalf("after build %d the store holds %d bytes", i, size)
		}
	}
	if p.undo(Choice{Call: p.history().Calls("")[0]}); p.read("uploads/video") != upload {
		t.Error("the upload is gone")
	}
	if items := p.undo(Choice{Call: p.history().Calls("")[5]}); items[0].Why != errEvicted.Error() {
		t.Errorf("an early build: %+v", items)
	}
}

func TestOldCallsAreDropped(t *testing.T) {
	p := newProject(t)
	other := project{t, Open(p.Project+"-other", p.getenv)}
	for _, p := range []project{p, other} {
		p.write("a", "old")
		p.call([]string{"a"}, nil)
		p.must(os.WriteFile(p.path("usage"), fmt.Appendf(nil, "0 0 %d", DefaultAge), 0o600))
		p.must(filepath.WalkDir(p.dir, func(path string, _ fs.DirEntry, _ error) error {
			return os.Chtimes(path, time.Time{}, time.Now().Add(-DefaultAge-time.Hour))
		}))
	}
	p.call(nil, map[string]string{"b": ""})
	if calls := p.history().Calls(""); len(calls) != 1 || len(names(p.path("links"))) > 0 {
		t.Errorf("%d calls and the files %q are left", len(calls), names(p.path("links")))
	}
	if stat(other.dir).Kind != Absent {
		t.Error("the store of a project that is no longer used is left")
	}
}

func TestAFileThatDoesNotFit(t *testing.T) {
	p := newProject(t)
	p.MaxSize = 1000
	p.write("big", noise(2000))
	r := p.Record(Call{})
	defer r.Close()
	r.Strict = true
	if err := r.Remove(p.abs("big"), false); !errors.Is(err, errTooLarge) {
		t.Errorf("removing it: %v", err)
	}
	if err := r.Walk(p.abs("big")); !errors.Is(err, errTooLarge) {
		t.Errorf("a walk for a command that names it: %v", err)
	}
	p.must(r.Rename(p.abs("big"), p.abs("large"))) // which takes no room
	if notice := p.call([]string{"big"}, nil); !strings.Contains(notice, "big could not be kept") {
		t.Errorf("the notice is %q", notice)
	}
}

func TestAWalkLinksWhatItCannotCopy(t *testing.T) {
	p := newProject(t)
	p.MaxSize = 10_000
	content := noise(20_000)
	p.write("removed", content)
	p.write("overwritten", content)
	r := p.Record(Call{Tool: "bash"})
	p.must(errors.Join(r.Walk(), os.Remove(p.abs("removed"))))
	p.write("overwritten", "new")
	notice := r.End(false)
	r.Close()
	items := p.undo(Choice{})
	named := strings.HasPrefix(notice, "overwritten could not be kept") && items[0].Verb == Leave
	if !named || p.read("removed") != content {
		t.Errorf("notice %q, items %+v", notice, items)
	}
}

func TestADamagedCopyIsNotRestored(t *testing.T) {
	p := newProject(t)
	p.write("a", "old")
	p.call(nil, map[string]string{"a": "new"})
	p.must(os.WriteFile(p.path("copies/"+sum([]byte("old"))), []byte("bad"), 0o600))
	if items := p.undo(Choice{}); p.read("a") != "new" || !strings.Contains(items[0].Why, "damaged") {
		t.Errorf("a is %q: %+v", p.read("a"), items)
	}
}

func TestAChangeWhileThePersonThinksIsLeft(t *testing.T) {
	p := newProject(t)
	p.write("a", "old")
	p.call(nil, map[string]string{"a": "new"})
	plan := p.history().PlanUndo(Choice{})
	p.write("a", "the user's")
	if p.must(plan.Apply(t.Context(), nil)); p.read("a") != "the user's" || plan.Items()[0].Verb != Leave {
		t.Errorf("a is %q: %+v", p.read("a"), plan.Items())
	}
}

func TestTheStoreIsForItsOwnerAlone(t *testing.T) {
	p := newProject(t)
	p.write("a", "a")
	p.write("b", "b")
	p.call([]string{"a"}, map[string]string{"b": "new"})
	p.must(filepath.WalkDir(p.state, func(path string, _ fs.DirEntry, err error) error {
		if mode := stat(path).Mode; mode&0o077 != 0 {
			t.Errorf("%s has the mode %o", path, mode)
		}
		return err
	}))
}

func TestSplitGit(t *testing.T) {
	for path, want := range map[string]string{
		"/p/src/a":                          "",
		"/p/.git":                           "",
		"/p/.git/refs/heads/objects/a":      "refs/heads/objects/a",
		"/p/.git/refs/heads/port.git/a":     "refs/heads/port.git/a",
		"/p/.git/worktrees/side/HEAD":       "HEAD",
		"/p/.git/worktrees/side/logs/HEAD":  "logs/HEAD",
		"/p/.git/modules/lib/a/index":       "index",
		"/p/.git/modules/a/modules/b/index": "index",
		"/p/.git/modules/lib/a/objects/0/1": "objects/0/1",
		"/shop.git/.git/HEAD":               "HEAD",
		"/shop.git/src/a":                   "",
		"/shop.git/yarn.lock":               "",
		"/p/.bare/refs/heads/main":          "refs/heads/main",
		"/shop.git/worktrees/main/index":    "index",
		"/shop.git/packed-refs":             "packed-refs",
	} {
		if dir, name := splitGit(path); name != want || name != "" && dir+"/"+name != path {
			t.Errorf("splitGit(%q) = %q, %q", path, dir, name)
		}
	}
}

func TestACallWithoutAnEndDoesNotTakeLaterWork(t *testing.T) {
	for _, tt := range []struct {
		name        string
		age         time.Duration
		asked, ends bool
		want        string
	}{
		{"long ago", 2 * longestCall, false, false, "new new old"},
		{"rejected", 0, true, false, "new new old"},
		{"interrupted", 0, false, false, "old  old"},
		{"approved late", 2 * longestCall, true, true, "old  old"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p := newProject(t)
			p.write("edited", "old")
			p.write("removed", "old")
			r := p.Record(Call{Tool: "bash"})
			p.must(r.Walk())
			start := time.Now().Add(-tt.age).UnixNano()
			r.add(r.current, record{kind: kindCall, number: start, path: p.Project, words: []string{"", "", "bash"}})
			p.must(errors.Join(r.Suspend("key", tt.asked), os.Remove(p.abs("removed"))))
			r.Close()
			p.write("edited", "new")
			p.write("created", "new")
			if p.history(); tt.ends { // a review comes in between
				p.Finish("key")
			}
			files := func() string { return p.read("edited") + " " + p.read("created") + " " + p.read("removed") }
			if p.undo(Choice{}); files() != tt.want {
				t.Errorf("the files hold %q, want %q", files(), tt.want)
			}
			if p.undo(Choice{All: true, Force: true}); files() != "old  old" {
				t.Errorf("with force, the files hold %q", files())
			}
		})
	}
}
