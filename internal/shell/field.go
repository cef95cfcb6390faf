package shell

import (
	"path"
	"strings"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// defaultSeparators is what IFS starts as.
const defaultSeparators = " \t\n"

// split appends the fields that the pieces of one word become.
func (x *expander) split(fields []string, pieces []piece) []string {
	var pattern strings.Builder
	var options glob.Options
	started := false
	finish := func() {
		if started {
			fields = append(fields, x.glob(pattern.String(), options)...)
		}
		pattern.Reset()
		started, options = false, glob.Options{}
	}
	for _, p := range pieces {
		if x.spend(len(p.text)); p.newWord {
			finish()
		}
		if p.kind == expanded {
			separators := separatorsOf(x.variable("IFS"))
			if p.text = strings.ReplaceAll(p.text, unknown.Text, unknown.Words); unknown.In(separators) {
				p.text, separators = unknown.Words, ""
			}
			for i := strings.IndexAny(p.text, separators); i >= 0; i = strings.IndexAny(p.text, separators) {
				pattern.WriteString(piece{text: p.text[:i], kind: bare}.pattern())
				started = started || i > 0 || !strings.ContainsAny(p.text[i:i+1], defaultSeparators)
				finish()
				p.text = p.text[i+1:]
			}
		}
		switch {
		case p.group == nil:
		case p.group.Op == zshFlags:
			x.unknown(x.sc, "a flag or qualifier of a zsh glob can run code or take in more files")
			options.Dots, options.IgnoreCase = true, true
		case options.Group.Op == 0:
			options.Group = glob.Group{Op: p.group.Op, List: p.group.List, At: pattern.Len()}
		}
		pattern.WriteString(p.pattern())
		started = started || p.text != "" || p.kind == quoted
	}
	finish()
	return fields
}

func separatorsOf(ifs value) string {
	if len(ifs) == 0 {
		return defaultSeparators
	}
	return ifs[0]
}

// glob returns the files that a pattern matches, or else the pattern's text.
func (x *expander) glob(pattern string, options glob.Options) (fields []string) {
	x.spend(0)
	st := x.st
	placeKnown := !unknown.Arbitrary(st.dir()) || path.IsAbs(pattern)
	if glob.Has(pattern) && !x.sc.remote && !unknown.Arbitrary(pattern) && placeKnown {
		options.Dots = options.Dots || st.options.dotGlob || st.vars.has("GLOBIGNORE")
		options.IgnoreCase = options.IgnoreCase || st.options.noCaseGlob
		options.Made = x.madeIn
		var err error
		if fields, err = glob.Expand(x.Disk, st.dir(), pattern, options, &x.globsLeft); err != nil {
			x.giveUp("the command's globs look at more files than the limit of %d", MaxGlob)
		}
		if x.spendSteps(len(fields)); len(fields) > 0 && !unknown.In(pattern) {
			return fields
		}
	}
	// In a folder that is not known, .env* surely stands for .env too.
	stem, open := strings.CutSuffix(pattern, "*")
	if open && unknown.In(stem) && path.Base(stem)[0] == '.' && !glob.Has(stem) {
		fields = append(fields, glob.Unquote(stem))
	}
	return append(fields, glob.Unquote(pattern))
}
