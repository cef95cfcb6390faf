package console

import (
	"os"
	"testing"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/undo"
)

func TestChangesAreShownAndUndoneOnOneKey(t *testing.T) {
	b, project := newBench(t), undo.Resolve(t.TempDir())
	b.guard = live.New(func(name string) string { return map[string]string{"XDG_STATE_HOME": b.Getenv("")}[name] })
	holds := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile(project + "/notes.md"); string(got) != want {
			t.Errorf("the file holds %q, want %q", got, want)
		}
	}
	for _, content := range []string{"first", "second"} {
		call := eval.Call{Tool: "write", Input: map[string]any{"filePath": "notes.md", "content": content}}
		req := live.Request{Host: "test", Session: "s", Start: project, Call: call}
		b.guard.Decide(t.Context(), req)
		if err := os.WriteFile(project+"/notes.md", []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		b.guard.After(req)
	}
	b.Update(pollMsg{})
	b.press(0, "2Gc")
	b.want(0, "created  notes.md")
	b.press(0, "j")
	b.want(0, "changed  notes.md")
	b.press(0, "u")
	b.want(0, "undone")
	holds("first")
	b.press(0, "U")
	holds("second")
}
