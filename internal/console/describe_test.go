package console

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/text"
)

func plainText(rows []line) string {
	var b strings.Builder
	for _, row := range rows {
		b.WriteString(ansi.Strip(row.String()) + "\n")
	}
	return b.String()
}

// FuzzCommandRows checks that all of any command is shown, as text, in the width
// that there is.
func FuzzCommandRows(f *testing.F) {
	for _, command := range []string{
		"ls && git push", "a\n\nb\n", "rm x\rls  ", "\x1b[8mhidden\x1b]0;title\a", "a\u202eb\u2066c\u200bd\u009b",
		"\xff\xfe", strings.Repeat("語 👍🏽", 30), "a" + strings.Repeat(" ", 200) + "b", "a\n↪ b",
	} {
		f.Add(command, 2, 5, uint8(20))
	}
	f.Fuzz(func(t *testing.T, command string, start, end int, extra uint8) {
		ask, width := bash(command), minWidth-4+int(extra)
		ask.Reasons[0].Start, ask.Reasons[0].End = start, end
		var got []string
		for _, row := range commandRows(&ask, width) {
			if row.width() > width {
				t.Errorf("%q is wider than %d", row, width)
			}
			if row[0].text != "↪ " {
				got = append(got, "")
			}
			for _, s := range row[1:] {
				got[len(got)-1] += s.text
			}
		}
		want := strings.Split(strings.TrimRight(command, "\n"), "\n")
		for i := range want {
			want[i] = text.Escape(want[i])
		}
		if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
			t.Errorf("shown as %q, want %q", got, want)
		}
	})
}

func TestHighlight(t *testing.T) {
	ask := bash(`ls \r && git push` + "\r")
	ask.Reasons[0].Start, ask.Reasons[0].End = 9, 17
	styled := map[style]string{}
	for _, s := range commandRows(&ask, 80)[0] {
		styled[s.style] += s.text
	}
	if styled[asking] != "git push" || styled[plain] != `ls \r && ` || styled[escaped] != `\r` {
		t.Errorf("got %q", styled)
	}
}

func TestInputRows(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "f"), []byte("one\n\ttwo\none\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	type in = map[string]any
	for _, test := range []struct {
		name, tool string
		input      in
		want       string
	}{
		{"edit", "edit", in{"filePath": "f", "oldString": "two", "newString": "2\x1b"},
			"   1  one\n   2 -    two\n   2 +    2\\x1b\n   3  one\n"},
		{"edit all", "edit", in{"filePath": "f", "oldString": "one", "newString": "1"},
			"   1 -one\n   1 +1\n   2      two\n   3 -one\n   3 +1\n"},
		{"edit that is not found", "edit", in{"filePath": "f", "oldString": "a\nb", "newString": "c"}, "-a\n-b\n+c\n"},
		{"deletion", "edit", in{"filePath": "f", "oldString": "\ttwo\n"}, "   1  one\n   2 -    two\n   2  one\n"},
		{
			"several edits", "edit",
			in{"filePath": "f", "edits": []any{
				in{"old_string": "two", "new_string": "2"}, in{"old_string": "\t2", "new_string": "3"},
			}},
			"   1  one\n   2 -    two\n   2 +3\n   3  one\n",
		},
		{"insertion", "edit", in{"filePath": "f", "newString": "a", "original": in{"insert_line": 2, "new_str": "a"}},
			"insert_line: 2\nnew_str: a\n"},
		{"new file", "write", in{"filePath": "new", "content": "a\n"}, "   1 +a\n"},
		{"overwrite", "write", in{"filePath": "f", "content": "one\n\ttwo\n"}, "   1  one\n   2      two\n   3 -one\n"},
		{"not a file", "write", in{"filePath": ".", "content": "a"}, "content: a\nfilePath: .\n"},
		{"patch", "patch", in{"patchText": "*** Update File: f\n@@\n-a\n+b"}, "*** Update File: f\n@@\n-a\n+b\n"},
		{"other tool", "db_query", in{"sql": "a\nb", "limit": 3}, "limit: 3\nsql: a\n  b\n"},
	} {
		ask := approve.Ask{Project: dir, Call: eval.Call{Tool: test.tool, Input: test.input}}
		if got := plainText(inputRows(&ask, 80, strings.Clone)); got != test.want {
			t.Errorf("%s: got\n%swant\n%s", test.name, got, test.want)
		}
	}
}

func TestField(t *testing.T) {
	ctrl := func(r rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: r, Mod: tea.ModCtrl} }
	f := newField("git push *")
	for _, step := range []struct {
		key  tea.KeyPressMsg
		want string
	}{
		{tea.KeyPressMsg{Code: tea.KeyDelete}, "git push *|"},
		{tea.KeyPressMsg{Code: tea.KeyLeft}, "git push |*"},
		{tea.KeyPressMsg{Code: 'ö', Text: "ö"}, "git push ö|*"},
		{tea.KeyPressMsg{Code: tea.KeyBackspace}, "git push |*"},
		{ctrl('w'), "git |*"},
		{ctrl('a'), "|git *"},
		{tea.KeyPressMsg{Code: tea.KeyBackspace}, "|git *"},
		{ctrl(tea.KeyRight), "git| *"},
		{ctrl('k'), "git|"},
		{ctrl('u'), "|"},
	} {
		f.key(step.key)
		if got := string(f.text[:f.at]) + "|" + string(f.text[f.at:]); got != step.want {
			t.Fatalf("after %s: %q, want %q", step.key, got, step.want)
		}
	}
}
