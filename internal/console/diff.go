package console

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// maxDiffed is the size of the largest file that is read to show an edit in it.
const maxDiffed = 2 << 20

// diffOf returns what a call would change, or "" if it is no edit or its input
// does not tell.
func diffOf(ask *approve.Ask, mask func(string) string) string {
	call := ask.Call
	if call.Tool == rule.Patch {
		return input(call, "patchText")
	}
	if call.Tool != rule.Edit && call.Tool != rule.Write {
		return ""
	}
	old, known := contentOf(resolve(ask, input(call, "filePath")))
	old = mask(old)
	if call.Tool == rule.Write {
		if !known {
			return ""
		}
		return hunks(old, input(call, "content"))
	}

	changed, unplaced := old, ""
	for _, edit := range editsOf(call) {
		from, to := edit[0], edit[1]
		if from == "" && changed != "" {
			return "" // an insertion or a notebook's cell, placed by other fields
		}
		// A text that occurs twice is either replaced everywhere or not at all.
		times := strings.Count(changed, from)
		if known = known && times > 0 && len(changed)+times*len(to) <= 2*maxDiffed; known {
			changed = strings.ReplaceAll(changed, from, to)
		}
		unplaced += marked("-", from) + marked("+", to)
	}
	if !known {
		return unplaced
	}
	return hunks(old, changed)
}

// editsOf returns the old and new text of each replacement in an edit.
func editsOf(call eval.Call) (edits [][2]string) {
	list, ok := call.Input["edits"].([]any)
	if !ok {
		return [][2]string{{input(call, "oldString"), input(call, "newString")}}
	}
	for _, item := range list {
		call.Input, _ = item.(map[string]any)
		edits = append(edits, [2]string{
			cmp.Or(input(call, "oldString"), input(call, "old_string")),
			cmp.Or(input(call, "newString"), input(call, "new_string")),
		})
	}
	return edits
}

// marked shows text whose place in the file is not known.
func marked(mark, text string) string {
	if text == "" {
		return ""
	}
	return mark + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+mark) + "\n"
}

// contentOf returns what a file holds, which is nothing if it does not exist.
func contentOf(path string) (content string, known bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxDiffed {
		return "", os.IsNotExist(err)
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil
}

func hunks(old, changed string) string {
	_, diff, _ := strings.Cut(atomicfile.Diff("file", []byte(old), []byte(changed)), "+++ file\n")
	return diff
}

// diffRows colours a unified diff or a patch, and numbers its lines where the
// hunks say where they start.
func diffRows(diff string, width int) []line {
	var rows []line
	var old, changed int // the next line's number on each side
	numbered := false
	for text := range strings.SplitSeq(strings.TrimSuffix(diff, "\n"), "\n") {
		if from, to, ok := hunkStart(text); ok {
			if numbered {
				rows = append(rows, say(faint, "   ⋮"))
			}
			old, changed, numbered = from, to, true
			continue
		}
		st, number := cyan, 0
		switch text[:min(1, len(text))] {
		case "+":
			st, number, changed = green, changed, changed+1
		case "-":
			st, number, old = red, old, old+1
		case " ":
			st, number, old, changed = plain, changed, old+1, changed+1
		}
		first, rest := line(nil), say(faint, "↪ ")
		if numbered && number > 0 {
			first, rest = say(faint, fmt.Sprintf("%4d ", number)), say(faint, "     ↪")
		}
		rows = append(rows, say(st, strings.ReplaceAll(text, "\t", "    ")).wrap(first, rest, width)...)
	}
	return rows
}

func hunkStart(text string) (old, changed int, ok bool) {
	if !strings.HasPrefix(text, "@@ -") {
		return 0, 0, false
	}
	_, err := fmt.Sscanf(text, "@@ -%d,%d +%d,%d @@\n", &old, new(int), &changed, new(int))
	return old, changed, err == nil
}
