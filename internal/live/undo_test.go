package live

import (
	"os"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/undo"
)

func (w *world) editing(tool string, fields ...string) Request {
	req := w.bash("")
	req.Call = eval.Call{Tool: tool, Input: map[string]any{}}
	for i := 0; i < len(fields); i += 2 {
		req.Call.Input[fields[i]] = fields[i+1]
	}
	return req
}

// undoes takes back calls, and checks what files then hold. "-" stands for none.
func (w *world) undoes(choice undo.Choice, files ...string) *undo.Plan {
	w.Helper()
	history, err := w.FindUndoStore(w.project).History()
	w.must(err)
	choice.Session = "s"
	plan := history.PlanUndo(choice)
	if len(plan.Calls) > 0 {
		w.must(plan.Apply(w.Context(), nil))
	}
	for i := 0; i < len(files); i += 2 {
		content, err := os.ReadFile(w.home + "/" + files[i])
		if os.IsNotExist(err) {
			content = []byte("-")
		}
		if string(content) != files[i+1] {
			w.Errorf("%s holds %q, want %q; the plan: %+v", files[i], content, files[i+1], plan.Items())
		}
	}
	return plan
}

func TestEditToolsAndCommandsAreUndone(t *testing.T) {
	for _, hookComes := range []bool{true, false} {
		w := newWorld(t)
		w.write("app/a", "one")
		w.write("app/b", "b")
		w.must(os.Symlink("b", w.project+"/link"))
		const patch = "*** Begin Patch\n*** Delete File: link\n*** Add File: c\n+c\n*** End Patch"
		for _, call := range []struct {
			req    Request
			run    func()
			notice string
		}{
			{w.editing("edit", "filePath", "a", "oldString", "e", "newString", "e!"), func() { w.write("app/a", "one!") }, ""},
			{w.editing("write", "filePath", "a", "content", "3"), func() { w.write("app/a", "3") }, "overwrote a"},
			{w.bash("npm test"), func() { w.must(os.Remove(w.project + "/a")) }, "removed a"},
			{w.editing("write", "filePath", "new/x", "content", "x"), func() { w.write("app/new/x", "x") }, ""},
			{w.editing("apply_patch", "patchText", patch), func() {
				w.must(os.Remove(w.project + "/link"))
				w.write("app/c", "c")
			}, "removed link"},
		} {
			w.Decide(t.Context(), call.req)
			if call.run(); !hookComes {
				continue
			}
			if got := w.After(call.req); !strings.Contains(got, call.notice) || (got == "") != (call.notice == "") {
				t.Errorf("%v: the notice is %q", call.req.Call, got)
			}
			if again := w.After(call.req); again != "" {
				t.Errorf("%v: a second notice, %q", call.req.Call, again)
			}
		}
		w.undoes(undo.Choice{}, "app/link", "b", "app/c", "-", "app/new/x", "x")
		w.undoes(undo.Choice{}, "app/new", "-", "app/a", "-")
		w.undoes(undo.Choice{}, "app/a", "3")
		w.undoes(undo.Choice{}, "app/a", "one!")
		w.undoes(undo.Choice{}, "app/a", "one")
	}
}

func TestAnEditWithoutAnEndDoesNotTakeTheUsers(t *testing.T) {
	w := newWorld(t)
	w.write("app/a", "one")
	w.Decide(t.Context(), w.editing("edit", "filePath", "a", "oldString", "one", "newString", "two"))
	w.undoes(undo.Choice{}, "app/a", "one") // it was rejected, or has not run yet
	w.write("app/a", "the user's")
	w.undoes(undo.Choice{}, "app/a", "the user's")
	w.undoes(undo.Choice{Force: true}, "app/a", "one")
}

func TestCommandsSideBySideAreBothRecorded(t *testing.T) {
	w := newWorld(t)
	w.write("app/a", "a")
	w.write("app/b", "b")
	slow, quick := w.bash("npm test"), w.bash("npm run lint")
	w.Decide(t.Context(), slow)
	w.write("app/a", "slow")
	w.Decide(t.Context(), quick)
	w.After(quick)
	w.write("app/b", "slow")
	w.After(slow)
	if plan := w.undoes(undo.Choice{}, "app/a", "a", "app/b", "b"); !plan.Calls[0].Unsure {
		t.Error("a walk cannot be sure whose changes it finds")
	}
}

func TestWrappedAndReadingCommandsAreNotWalked(t *testing.T) {
	w := newWorld(t)
	wrapped := w.bash("npm test")
	wrapped.Wrapped = true
	w.Decide(t.Context(), wrapped)
	w.Decide(t.Context(), w.bash("ls -l"))
	w.Decide(t.Context(), w.bash("git push origin"))
	if size := undo.Size(w.getenv); size != 0 {
		t.Errorf("the store holds %d bytes", size)
	}
}

func TestSafeModeRefusesAnEditThatCannotBeUndone(t *testing.T) {
	w := newWorld(t)
	w.write(".config/opencode/planke.json", `{"undo": {"maxSize": "1MB"}}`)
	w.write("app/large", strings.Repeat("x", 2<<20))
	req := w.editing("write", "filePath", "large", "content", "")
	w.want(req, session.Allowed, "cannot be undone")
	req.Mode = new(session.Safe)
	w.want(req, session.Denied, "large cannot be kept for undo", "undo.maxSize")
}
