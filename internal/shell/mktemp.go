package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// mktemp returns the path that mktemp prints. Its random letters count as
// digits, which like them cannot lead out of a folder.
func (a *analyzer) mktemp(c *Command, st state) string {
	temp := cmp.Or(a.Getenv("TMPDIR"), "/tmp")
	folder, template, suffix, inFolder := temp, "", "", false
	if st.vars.has("TMPDIR") {
		folder = cmp.Or(a.value(st, "TMPDIR").first(), "/tmp")
	}
	for i, w := range c.Words {
		switch {
		case w.Is("-p"), w.Is("--tmpdir"), w.Is("-t"):
			folder, inFolder = cmp.Or(w.Value, folder), true
		case w.Is("--suffix"):
			suffix = w.Value
		case w.Option:
		case i > 0 && c.Words[i-1].Is("--suffix") && !c.Words[i-1].Valued:
			suffix = w.Text
		default:
			template = w.Text
		}
	}
	name := cmp.Or(template, "tmp.XXXXXXXXXX")
	end := strings.LastIndexByte(name, 'X') + 1
	if end == 0 { // on macOS, -t takes a prefix
		name, end = name+".XXX", len(name+".XXX")
	}
	// Each call in the text has a name of its own, and keeps it in every round of a loop.
	if !slices.Contains(a.made.calls, a.start) {
		a.made.calls = append(a.made.calls, a.start)
	}
	a.spendSteps(len(a.made.calls))
	random := strings.Repeat(unknown.Number, 3+slices.Index(a.made.calls, a.start))
	name = strings.TrimRight(name[:end], "X") + random + name[end:] + suffix
	if inFolder || template == "" {
		name = folder + "/" + name
	}
	abs := path.Clean(absolute(c.Dir, name))
	if unknown.Arbitrary(abs) {
		return name
	}
	if c.gives("-d", "--directory") {
		a.made.folder(abs)
	}
	dir := path.Dir(abs)
	inTemp := dir == path.Clean(temp) || dir == "/tmp"
	if inTemp && !subject.Within(dir, a.Dir) && !slices.Contains(a.made.temporary, abs) {
		a.made.temporary = append(a.made.temporary, abs)
	}
	return name
}

// hideTemporary returns the path of an effect as rules get to see it. What mktemp
// has made in the temp folder is new and belongs to the script, so it becomes
// unknown digits in no known folder. A catch-all holds for that, and no rule
// about a place does.
func (m *madeFiles) hideTemporary(e Effect) string {
	if !strings.Contains(e.Text, unknown.Number) {
		return e.Text
	}
	clean := path.Clean(e.Text)
	for _, own := range m.temporary {
		switch {
		case strings.HasPrefix(clean, own) && e.Kind == Edit && !unknown.Arbitrary(clean):
			return unknown.Number // no rule or guard applies to a change in there
		case strings.HasPrefix(clean, own): // $t.bak is as new as $t
			return unknown.Number + clean[len(own):]
		case strings.Contains(e.Text, path.Base(own)) && !unknown.In(clean): // $d/../x
			return clean
		}
	}
	return e.Text
}
