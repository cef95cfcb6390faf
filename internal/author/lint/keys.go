package lint

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// checkKeys looks at what loading passes over: repeated keys, and keys that
// were meant to hold rules.
func (b *block) checkKeys() {
	data, ok := b.cfg.Unsaved[b.Path]
	if !ok {
		data, _ = config.ReadFile(b.Path) // a variable has no keys to look at
	}
	d, err := config.Parse(b.Path, data)
	if err != nil || !strings.HasPrefix(b.Path, "/") {
		return
	}
	keys := d.Keys()
	holders := []string{"permission", "permissions", "tools", "policies"}
	earlier := map[string]int{} // by the position of the map, and the name
	overlaps := sync.OnceValue(func() *config.Overlaps {
		return config.NewOverlaps(keys, func(k config.Key) string { return k.Path[len(k.Path)-1] })
	})
	held := map[string]bool{} // the maps with a "permission"
	for _, key := range keys {
		if last := len(key.Path) - 1; key.Path[last] == "permission" {
			held[fmt.Sprint(key.Path[:last])] = true
		}
	}
	var parents [8]rule.Pos
	for i, key := range keys {
		path, name := key.Path, key.Path[len(key.Path)-1]
		parents[len(path)] = key.Pos
		agents := !b.markdown() && slices.Contains([]string{"agent", "agents", "mode"}, path[0])
		if agents {
			path = path[min(2, len(path)):]
		}
		if len(path) == 1 && !slices.Contains(holders, name) {
			b.checkHolder(key, held[fmt.Sprint(key.Path[:len(key.Path)-1])])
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
				return first < j && j < i && len(k.Path) == len(key.Path) && k.Value != key.Value && rule.Overlap(k.Path[len(k.Path)-1], name)
			}) {
				f.mend = &config.Edit{Op: config.Remove, Pos: key.Pos}
			}
		} else {
			b.report(key.Pos, Error, DuplicateKey, "merge the two",
				"%q is on line %d already, and all that it says there is dropped", name, old.Pos.Line)
		}
	}
}

// checkHolder looks at a key beside "permission", which is there if held.
func (b *block) checkHolder(key config.Key, held bool) {
	name := key.Path[len(key.Path)-1]
	var f *Finding
	switch canonical := config.Canonical(name); {
	case strings.EqualFold(strings.TrimSpace(name), "permission"):
		f = b.report(key.Pos, Warning, OpenCodeIgnores, `write "permission"`, "plain OpenCode ignores %q and every rule in it", name)
	case nearest(name, []string{"permission", "permissions"}) != "" && !strings.EqualFold(name, "permissions"):
		f = b.report(key.Pos, Error, UnknownPermission, `write "permission"`, "no key is called %q, so no rule in it applies", name)
	case slices.Contains(config.Permissions(), canonical) && slices.Contains([]string{"allow", "ask", "deny"}, key.Value):
		b.report(key.Pos, Error, MisplacedKey, `move it into "permission"`,
			`%q stands outside "permission", so it misses %s`, name, call(canonical, "x"))
	}
	if f != nil && !held && b.first("holder", b.Path, key.Path[:len(key.Path)-1]) {
		f.mend = replace(key.Pos, "permission")
	}
}

func (b *block) markdown() bool { return strings.HasSuffix(b.Path, ".md") }
