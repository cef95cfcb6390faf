package planke_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/leitplanke/planke"
	"github.com/leitplanke/planke/internal/eval"
)

// TestScenarios runs testdata/*.txtar. The archive's files are the project; a
// name with " -> " is a symlink, and "tracked" lists what git tracks. Each line
// of the comment is one call:
//
//	ACTION [@AGENT[<VIA]] [TOOL:] SUBJECT
//
// The tool is bash unless named, and ⏎ stands for a new line.
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("no scenarios")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			w := newWorld(t, true)
			archive, err := txtar.ParseFile(file)
			w.must(err)
			w.unpack(archive)
			policy, err := w.load()
			w.must(err)
			for i, line := range strings.Split(w.fill(string(archive.Comment)), "\n") {
				if line == "" || line[0] == '#' {
					continue
				}
				want, call := parseCall(line)
				if d := policy.Decide(call); d.Action.String() != want || d.Error != "" {
					t.Errorf("%s:%d: %s\n\tgot %v %v %s", file, i+1, line, d.Action, d.Reasons, d.Error)
				}
			}
		})
	}
}

func (w *world) unpack(archive *txtar.Archive) {
	for _, file := range archive.Files {
		switch name, target, isLink := strings.Cut(w.fill(file.Name), " -> "); {
		case isLink:
			w.link(name, target)
		case name == "tracked":
			add := exec.Command("git", append([]string{"-C", w.start, "add", "-f"}, strings.Fields(string(file.Data))...)...)
			add.Env = []string{"HOME=" + w.env["HOME"]}
			w.must(add.Run())
		default:
			w.write(name, w.fill(string(file.Data)))
		}
	}
}

func parseCall(line string) (want string, call planke.Call) {
	next := func() (word string) {
		word, line, _ = strings.Cut(line, " ")
		line = strings.TrimLeft(line, " ")
		return word
	}
	want, call.Tool = next(), "bash"
	if strings.HasPrefix(line, "@") {
		call.Agent, call.Via, _ = strings.Cut(next()[1:], "<")
	}
	if first, _, _ := strings.Cut(line, " "); len(first) > 1 && strings.HasSuffix(first, ":") {
		call.Tool = strings.TrimSuffix(next(), ":")
	}
	call.Input = map[string]any{eval.SubjectField(call.Tool): strings.ReplaceAll(line, "⏎", "\n")}
	if call.Tool == "grep" { // PATH [INCLUDE]
		call.Input = map[string]any{"pattern": "x", "path": next(), "include": next()}
	}
	return want, call
}
