package undo

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
)

// kill leaves a record as a killed process does: what is not written yet is gone.
func (r *Recorder) kill() {
	defer r.enter()()
	r.current.file.Close()
	r.current.unwritten, r.journals = nil, nil
	r.close()
}

func (p project) holdsOnly(dir string, want ...string) {
	p.Helper()
	if got := names(p.abs(dir)); !slices.Equal(got, want) {
		p.Errorf("%q holds %q, want %q", dir, got, want)
	}
}

// moveAHardLink begins a call that overwrites notes, which is also src/same, and
// then moves src to lib.
func (p project) moveAHardLink() *Recorder {
	p.write("notes", "old")
	p.write("src/a", "a")
	p.must(os.Link(p.abs("notes"), p.abs("src/same")))
	r := p.Record(Call{Tool: "bash"})
	p.must(r.Write(p.abs("notes")))
	p.write("notes", "newer")
	p.must(errors.Join(r.Rename(p.abs("src"), p.abs("lib")), os.Rename(p.abs("src"), p.abs("lib"))))
	return r
}

func (p project) hasItsHardLinkBack() {
	p.Helper()
	p.holdsOnly("", ".gitignore", "notes", "src")
	p.holdsOnly("src", "a", "same")
	if linked := stat(p.abs("notes")).id() == stat(p.abs("src/same")).id(); !linked || p.read("notes") != "old" {
		p.Errorf("notes holds %q; it is src/same too: %t", p.read("notes"), linked)
	}
}

func TestAKillAfterMovingAFileThatIsKeptAlready(t *testing.T) {
	p := newProject(t)
	p.moveAHardLink().kill()
	p.undo(Choice{})
	p.hasItsHardLinkBack()
}

func TestAKillAfterCreatingAFile(t *testing.T) {
	p := newProject(t)
	r := p.Record(Call{Tool: "bash"})
	p.must(r.Create(p.abs("new"), false))
	p.write("new", "new")
	r.kill()
	p.undo(Choice{})
	p.holdsOnly("", ".gitignore")
}

func TestAKillAfterMovingDependencies(t *testing.T) {
	p := newProject(t)
	p.write("app/node_modules/a", "a")
	r := p.Record(Call{Tool: "bash"})
	p.must(errors.Join(r.Rename(p.abs("app"), p.abs("web")), os.Rename(p.abs("app"), p.abs("web"))))
	r.kill()
	p.undo(Choice{})
	p.holdsOnly("", ".gitignore", "app")
	p.holdsOnly("app/node_modules", "a")
}

// undoSome interrupts an undo after some steps, and reports whether any were left.
func (p project) undoSome(steps int) (interrupted bool) {
	ctx, cancel := context.WithCancel(p.Context())
	defer cancel()
	return p.history().PlanUndo(Choice{}).Apply(ctx, func(done, _ int) {
		if done == steps {
			cancel()
		}
	}) != nil
}

func TestAnUndoIsFinishedFromAnyStep(t *testing.T) {
	for steps, interrupted := 1, true; interrupted; steps++ {
		p := newProject(t)
		r := p.moveAHardLink()
		r.End(false)
		r.Close()
		interrupted = p.undoSome(steps)
		p.undo(Choice{})
		p.hasItsHardLinkBack()
	}
}

func TestUndoRemovesOnlyItsOwnStagedFiles(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{".planke-undo", "a", "b"} {
		p.write(name, "old")
	}
	p.call([]string{"a", "b"}, nil)
	p.undoSome(1)
	halted := p.history().filter((*Call).reverses)[0]
	p.must(os.WriteFile(halted.staged(p.abs("a")), []byte("half"), 0o600))
	p.undo(Choice{})
	p.holdsOnly("", ".gitignore", ".planke-undo", "a", "b")
	if got := p.read(".planke-undo"); got != "old" {
		t.Errorf("the user's file holds %q", got)
	}
}
