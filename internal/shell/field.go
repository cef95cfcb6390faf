package shell

import (
	"path"
	"strings"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// split appends the fields that the pieces of one word become.
func (a *analyzer) split(fields []string, pieces []piece, st state, sc scope) []string {
	var pattern strings.Builder
	var group glob.Group
	started := false
	finish := func() {
		if started {
			fields = a.glob(fields, pattern.String(), group, st, sc)
		}
		pattern.Reset()
		started, group = false, glob.Group{}
	}
	for _, p := range pieces {
		if a.spend(len(p.text)); p.parts {
			finish()
		}
		if p.kind == expanded {
			separators := a.value(st, "IFS")
			if separators == nil {
				separators = value{" \t\n"}
			}
			if p.text = strings.ReplaceAll(p.text, unknown.Text, unknown.Words); unknown.In(separators[0]) {
				p.text = unknown.Words
			}
			for !unknown.In(separators[0]) {
				i := strings.IndexAny(p.text, separators[0])
				if i < 0 {
					break
				}
				pattern.WriteString(piece{text: p.text[:i], kind: bare}.pattern())
				started = started || i > 0 || !strings.ContainsAny(p.text[i:i+1], " \t\n")
				finish()
				p.text = p.text[i+1:]
			}
		}
		if p.group != nil && group.Op == 0 {
			group = glob.Group{Op: p.group.Op.String()[0], List: p.group.Pattern.Value, At: pattern.Len()}
		}
		pattern.WriteString(p.pattern())
		started = started || p.text != "" || p.kind == quoted
	}
	finish()
	return fields
}

// glob appends the files that a pattern matches, or else the pattern's text.
func (a *analyzer) glob(fields []string, pattern string, group glob.Group, st state, sc scope) []string {
	a.spend(0)
	if dir := a.dir(st); glob.Has(pattern) && !sc.remote && !unknown.Arbitrary(pattern) && (!unknown.Arbitrary(dir) || pattern[0] == '/') {
		options := glob.Options{Dots: st.find(dotGlob) >= 0 || st.find("GLOBIGNORE") >= 0, IgnoreCase: st.find(caselessGlob) >= 0, Group: group, Coming: a.coming}
		files, err := glob.Expand(dir, pattern, options, &a.globs)
		if err != nil {
			a.giveUp("the command's globs look at more files than the limit of %d", MaxGlob)
		}
		if a.spend(64 * len(files)); len(files) > 0 && !unknown.In(pattern) {
			return append(fields, files...)
		}
		fields = append(fields, files...)
	}
	// In a folder that is not known, .env* surely stands for .env too.
	if stem, open := strings.CutSuffix(pattern, "*"); open && unknown.In(stem) && path.Base(stem)[0] == '.' && !glob.Has(stem) {
		fields = append(fields, glob.Unquote(stem))
	}
	return append(fields, glob.Unquote(pattern))
}

// globOptions turns on or off those of the words that name an option about globs.
func (st state) globOptions(words []string, on bool) state {
	for _, word := range words {
		if name := "*" + word; name == dotGlob || name == caselessGlob || name == caselessMatch {
			if st = st.restore(name, nil); on {
				st = st.set(name, "")
			}
		}
	}
	return st
}
