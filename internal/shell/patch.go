package shell

import (
	"os"
	"slices"
	"strconv"

	"github.com/leitplanke/planke/internal/patch"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// patches adds an edit for each file that a patch names. If the patch cannot
// be read before the script runs, the edit is of an unknown path.
func (a *analyzer) patches(use *program.Use, dir string, sc scope) {
	if sc.remote {
		return
	}
	text, file := sc.input.text, sc.input.file
	if use.Text != "" && use.Text != "-" {
		text, file = use.Text, absolute(dir, use.Text) // apply_patch takes the patch itself
	}
	written := a.edited(func(path string) bool { return path == file })
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() <= MaxSize && !written {
		data, _ := os.ReadFile(file)
		text = string(data)
	}
	a.spend(len(text))
	files := patch.Files(text)
	for _, level := range use.Args {
		if strip, err := strconv.Atoi(level); err == nil && strip >= 0 {
			files = append(files, patch.DiffFiles(text, strip)...)
		}
	}
	if len(files) == 0 {
		files = []string{unknown.Text}
	}
	for _, name := range slices.Compact(files) {
		a.file(Effect{Kind: Edit}, dir, name)
	}
}
