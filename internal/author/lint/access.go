package lint

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// guarded reports whether reading a file is restricted by default.
func guarded(name string) bool {
	return (rule.Match("*.env", name) || rule.Match("*.env.*", name)) && !rule.Match("*.env.example", name)
}

// secret returns a file of secrets that a pattern names, or "".
func secret(r *rule.Rule) string {
	if !strings.Contains(r.Pattern, ".env") {
		return ""
	}
	for _, name := range []string{".env", "app/.env", ".env.local", "app/.env.local", ".env.production", example(r.Shown())} {
		harmless := slices.Contains([]string{".example", ".sample", ".template", ".dist", ".defaults", ".test"}, filepath.Ext(name))
		if !harmless && rule.Match(r.Pattern, name) && guarded(name) {
			return name
		}
	}
	return ""
}

func (b *block) checkGuards(r *rule.Rule) {
	if r.Action != rule.Allow {
		return
	}
	if applies(r.Permission, rule.DoomLoop) && b.last(rule.DoomLoop, rule.Bash).Pos == r.Pos {
		fix := `write "ask"`
		if r.Permission != rule.DoomLoop {
			fix = `add "doom_loop": "ask" after it`
		}
		b.report(r.Pos, Warning, GuardOff, fix, "%s switches loop detection off: an agent may repeat one failing `make` without end", show(r))
	}
	if name := secret(r); name != "" && applies(r.Permission, rule.Read) && b.last(rule.Read, name).Pos == r.Pos {
		b.report(r.Pos, Warning, GuardOff, `write "ask", or name only files without secrets`,
			"%s lets secrets reach the model: %s is allowed", show(r), call(rule.Read, name))
	}
}

// An outsideRule is a rule of external_directory, ready to meet paths.
type outsideRule struct {
	*subject.PathPattern
	action rule.Action
	reach  string // a pattern that takes in all that it matches
}

type outsideRules struct {
	rules []outsideRule
	*config.Overlaps
}

func (b *block) findOutside() outsideRules {
	var rules []outsideRule
	for _, r := range b.under(rule.ExternalDirectory) {
		pattern := b.project.Pattern(r.Pattern, false)
		folder := subject.FixedPrefix(b.project.ExpandHome(strings.ReplaceAll(r.Pattern, `\`, "/")))
		if !filepath.IsAbs(folder) {
			rules = append(rules, outsideRule{pattern, r.Action, "*"})
			continue
		}
		for _, reach := range []string{filepath.Clean(folder), b.project.Resolve(folder).Real} {
			rules = append(rules, outsideRule{pattern, r.Action, reach + "*"})
		}
	}
	return outsideRules{rules, config.NewOverlaps(rules, func(r outsideRule) string { return r.reach })}
}

// checkOutside reports an allow that external_directory stands in the way of.
func (b *block) checkOutside(r *rule.Rule) {
	if r.Action != rule.Allow || r.Permission != rule.Read && r.Permission != rule.Edit || r.CatchAll() {
		return
	}
	path := b.project.ExpandHome(example(r.Pattern))
	if _, inside := b.project.Inside(path); inside || !filepath.IsAbs(path) {
		return
	}
	action := rule.Ask
	for _, i := range slices.Backward(b.outside().Near(path)) {
		if other := b.outside().rules[i]; other.Match(path, false) || other.Match(filepath.Dir(path), true) {
			action = other.action
			break
		}
	}
	if action != rule.Allow {
		b.report(r.Pos, Warning, OutsidePath, fmt.Sprintf(`add %q: "allow" to "external_directory"`, r.Shown()),
			"a path outside the project needs external_directory too: %s %s", sample(r), is(action))
	}
}
