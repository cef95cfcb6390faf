package lint

// Findings about the guards and about paths outside the project.

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/rule"
)

// isSecret reports whether the built-in guard keeps a file from being read.
func (l *linter) isSecret(name string) bool {
	return l.policy.With("", nil, nil).Check(rule.Read, name).Guarded()
}

// secretIn returns a file of secrets that a pattern names, or "".
func (b *block) secretIn(r *rule.Rule) string {
	templates := []string{".example", ".sample", ".template", ".dist", ".defaults", ".test"}
	typical := []string{".env", "app/.env", ".env.local", "app/.env.local", ".env.production"}
	for _, name := range append(typical, example(r.Shown())) {
		named := rule.Match(r.Shown(), name) && !slices.Contains(templates, filepath.Ext(name))
		if named && b.isSecret(name) && b.all.decides(r, rule.Read, name) {
			return name
		}
	}
	return ""
}

func (b *block) checkGuards(r *rule.Rule) {
	if r.Action != rule.Allow {
		return
	}
	if applies(r.Permission, rule.DoomLoop) && b.all.decides(r, rule.DoomLoop, rule.Bash) {
		fix := `write "ask"`
		if r.Permission != rule.DoomLoop {
			fix = `add "doom_loop": "ask" after it`
		}
		b.report(r.Pos, Warning, GuardOff, fix,
			"%s switches loop detection off: an agent may repeat one failing `make` without end", show(r))
	}
	if !applies(r.Permission, rule.Read) || r.CatchAll() {
		return
	}
	if name := b.secretIn(r); name != "" {
		b.report(r.Pos, Warning, GuardOff, `write "ask", or name only files without secrets`,
			"%s lets secrets reach the model: %s is allowed", show(r), call(rule.Read, name))
	}
}

// checkOutside reports an allow that external_directory stands in the way of.
func (b *block) checkOutside(r *rule.Rule) {
	aboutFiles := r.Permission == rule.Read || r.Permission == rule.Edit
	if r.Action != rule.Allow || !aboutFiles || r.CatchAll() {
		return
	}
	path := b.project.ExpandHome(example(r.Pattern))
	if _, inside := b.project.Inside(path); inside || !filepath.IsAbs(path) {
		return
	}
	if action := b.all.check(rule.ExternalDirectory, path).Action; action != rule.Allow {
		b.report(r.Pos, Warning, OutsidePath, fmt.Sprintf(`add %q: "allow" to "external_directory"`, r.Shown()),
			"a path outside the project needs external_directory too: %s %s", sample(r), is(action))
	}
}
