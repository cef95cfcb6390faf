package lint

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// keys returns the keys of the block's file. Rules that come from a variable have none.
func (b *block) keys() []config.Key {
	if !filepath.IsAbs(b.Path) {
		return nil
	}
	data, ok := b.cfg.Unsaved[b.Path]
	if !ok {
		data, _ = config.ReadFile(b.Path) // loading has reported any error
	}
	d, err := config.Parse(b.Path, data)
	if err != nil {
		return nil
	}
	return d.Keys()
}

// hasSibling reports whether a key of some name stands beside the key at a position.
func (b *block) hasSibling(pos rule.Pos, name string) bool {
	keys := b.keys()
	i := slices.IndexFunc(keys, func(k config.Key) bool { return k.Pos == pos })
	if i < 0 {
		return false
	}
	sibling := append(slices.Clone(keys[i].Path[:len(keys[i].Path)-1]), name)
	return slices.ContainsFunc(keys, func(k config.Key) bool { return slices.Equal(k.Path, sibling) })
}

// checkKeys looks at what loading passes over: repeated keys, and keys that
// were meant to hold rules.
func (b *block) checkKeys() {
	keys := b.keys()
	holders := []string{"permission", "permissions", "tools", "policies"}
	earlier := map[string]int{} // by the position of the map, and the name
	overlaps := sync.OnceValue(func() *config.Overlaps {
		return config.NewOverlaps(keys, func(k config.Key) string { return k.Path[len(k.Path)-1] })
	})
	var parents [8]rule.Pos
	for i, key := range keys {
		path, name := key.Path, key.Path[len(key.Path)-1]
		parents[len(path)] = key.Pos
		agents := !b.markdown() && slices.Contains([]string{"agent", "agents", "mode"}, path[0])
		if agents {
			path = path[min(2, len(path)):]
		}
		if len(path) == 1 && !slices.Contains(holders, name) {
			b.checkHolder(key)
		}
		if len(path) > 0 && !slices.Contains(holders, path[0]) {
			continue
		}
		id := fmt.Sprint(parents[len(key.Path)-1], name)
		first, repeated := earlier[id]
		if !repeated {
			earlier[id] = i
			continue
		}
		old := keys[first]
		b.repeats[b.Path] = true
		if old.Scalar && key.Scalar && old.Value == key.Value {
			f := b.report(key.Pos, Warning, DuplicateKey, "remove one of the two",
				"%q is on line %d already, and counts there, not here", name, old.Pos.Line)
			// Where it counts matters if a rule between them says otherwise.
			if !slices.ContainsFunc(overlaps().Near(name), func(j int) bool {
				k := &keys[j]
				between := first < j && j < i && len(k.Path) == len(key.Path)
				return between && k.Value != key.Value && rule.Overlap(k.Path[len(k.Path)-1], name)
			}) {
				f.mend = &config.Edit{Op: config.Remove, Pos: key.Pos}
			}
		} else {
			b.report(key.Pos, Error, DuplicateKey, "merge the two",
				"%q is on line %d already, and all that it says there is dropped", name, old.Pos.Line)
		}
	}
}

// checkHolder looks at a key beside "permission".
func (b *block) checkHolder(key config.Key) {
	name := key.Path[len(key.Path)-1]
	isAction := slices.Contains([]string{"allow", "ask", "deny"}, key.Value)
	var f *Finding
	switch canonical := config.Canonical(name); {
	case strings.EqualFold(strings.TrimSpace(name), "permission"):
		f = b.report(key.Pos, Warning, OpenCodeIgnores, `write "permission"`,
			"plain OpenCode ignores %q and every rule in it", name)
	case nearest(name, []string{"permission", "permissions"}) != "" && !strings.EqualFold(name, "permissions"):
		f = b.report(key.Pos, Error, UnknownPermission, `write "permission"`,
			"no key is called %q, so no rule in it applies", name)
	case isAction && slices.Contains(config.Permissions(), canonical):
		b.report(key.Pos, Error, MisplacedKey, `move it into "permission"`,
			`%q stands outside "permission", so it misses %s`, name, call(canonical, "x"))
	}
	if f != nil && !b.hasSibling(key.Pos, "permission") && b.first("holder", b.Path, key.Path[:len(key.Path)-1]) {
		f.mend = replace(key.Pos, "permission")
	}
}

func (b *block) markdown() bool { return strings.HasSuffix(b.Path, ".md") }
