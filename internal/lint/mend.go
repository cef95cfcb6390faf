package lint

import (
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// maxRounds bounds Mend. A round may move only one rule of a file.
const maxRounds = 2000

// Mend works out the changes that deal with every fixable finding, and returns
// the findings that are left after them. It writes nothing.
func Mend(cfg *config.Config, want func(*config.File) bool) ([]atomicfile.Change, []Finding) {
	options := cfg.Options
	options.Unsaved = map[string][]byte{}
	docs := map[string]*config.Document{}
	findings := Check(cfg, want)
	for range maxRounds {
		changed := false
		for start := 0; start < len(findings); {
			path := findings[start].Pos.File
			end := start + 1
			for end < len(findings) && findings[end].Pos.File == path {
				end++
			}
			if docs[path] == nil && filepath.IsAbs(path) {
				if d, err := config.Open(path); err == nil {
					docs[path] = d
				}
			}
			if d := docs[path]; d != nil && mendSome(d, findings[start:end]) {
				options.Unsaved[path], changed = d.Bytes(), true
			}
			start = end
		}
		if !changed {
			break
		}
		findings = Check(config.Load(options), want)
	}
	for i := range findings {
		findings[i].mend = nil
	}
	var changes []atomicfile.Change
	for _, path := range slices.Sorted(maps.Keys(options.Unsaved)) {
		changes = append(changes, docs[path].Change())
	}
	return changes, findings
}

// mendSome applies the mends that leave each other's positions alone: from the
// end of the file backwards all that change a word, or else the moves that
// share no line.
func mendSome(d *config.Document, findings []Finding) bool {
	before := string(d.Bytes())
	var done rule.Pos
	for _, f := range slices.Backward(findings) {
		if f.mend != nil && f.past.Line == 0 && f.Pos != done && f.mend(d) == nil {
			done = f.Pos
		}
	}
	if string(d.Bytes()) != before {
		return true
	}
	untouched := math.MaxInt // the lines before this one
	for _, f := range slices.Backward(findings) {
		if f.mend != nil && f.past.Line != 0 && max(f.Pos.Line, f.past.Line) < untouched && f.mend(d) == nil {
			untouched = min(f.Pos.Line, f.past.Line)
		}
	}
	return string(d.Bytes()) != before
}
