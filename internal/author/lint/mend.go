package lint

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// maxRounds bounds Mend. A round deals with what the last one uncovered.
const maxRounds = 100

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

// mendSome changes words, or else moves rules, since a rule's right place depends
// on its words. It reports whether the document changed.
func mendSome(d *config.Document, findings []Finding) bool {
	before := d.Bytes()
	for _, moves := range []bool{false, true} {
		var edits []config.Edit
		for _, f := range findings {
			if f.mend != nil && (f.mend.Op == config.Move) == moves {
				edits = append(edits, *f.mend)
			}
		}
		if len(edits) > 0 && d.Apply(edits) == nil && !bytes.Equal(d.Bytes(), before) {
			return true
		}
	}
	return false
}

// repattern returns the mend that changes a rule's pattern, unless another rule
// has that pattern already.
func (b *block) repattern(r *rule.Rule, pattern string) *config.Edit {
	same := func(other *rule.Rule) bool { return other.Permission == r.Permission && other.Pattern == pattern }
	taken := slices.ContainsFunc(b.index(b.File).near(r.Permission, pattern, 0), same)
	if taken || r.Unexpanded != "" || !b.first("pattern", b.Path, b.Agent, r.Permission, pattern) {
		return nil
	}
	if b.entries[r.Pos].Form == config.FormList {
		return &config.Edit{Op: config.ReplaceValue, Pos: r.Pos, Text: pattern}
	}
	return replace(r.Pos, pattern)
}

func replace(pos rule.Pos, text string) *config.Edit {
	return &config.Edit{Op: config.Replace, Pos: pos, Text: text}
}
