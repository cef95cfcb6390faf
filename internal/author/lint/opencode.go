package lint

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// These checks are for teammates who run OpenCode without planke.

// checkSpelling reports what OpenCode's loaders do not take as it is written.
func (b *block) checkSpelling(e *config.Entry) {
	name := config.Canonical(e.Permission)
	missed := call(name, example(e.Pattern))
	switch e.Form {
	case config.FormPolicy:
		if rule.Match(e.Permission, "tool.use") && b.first(e.Form, b.Path) {
			b.report(b.Pos(e), Warning, OpenCodeIgnores, `repeat the denies under "permission"`,
				`plain OpenCode V1 ignores "policies", and so %q`, e.Pattern)
		}
		return
	case config.FormList, config.FormMisplaced:
		code, effect := OpenCodeRejects, `plain OpenCode V1 rejects a file with "permissions"`
		if b.markdown() {
			code, effect = OpenCodeIgnores, `plain OpenCode V1 ignores "permissions" in an agent file, and so misses `+missed
		}
		if e.Form == config.FormMisplaced && b.first(e.Form, b.Path, b.Agent) {
			b.report(b.PermissionPos(e), Warning, code, `name the key "permission"`, "%s; V2 ignores a map there", effect).mend = b.renameHolder(e)
		} else if e.Form == config.FormList && b.first(e.Form, b.Path) {
			b.report(b.PermissionPos(e), Warning, code, `if anyone still runs V1, write a "permission" map, which both read`, "%s", effect)
		}
	}

	if action := strings.ToLower(strings.TrimSpace(e.Action)); action != e.Action && e.Form != config.FormTools && !strings.Contains(action, "{") {
		b.report(b.ActionPos(e), Warning, OpenCodeRejects, fmt.Sprintf("write %q", action),
			"plain OpenCode V1 rejects a file with the action %q, and V2 drops the rule for %s", e.Action, missed,
		).mend = replace(b.ActionPos(e), action)
	}

	want, who := name, "plain OpenCode"
	if e.Form == config.FormList {
		want, who = config.V2Name(name), "plain OpenCode V2"
	} else if e.Permission == config.V2Name(name) {
		who = "plain OpenCode V1"
	}
	if e.Permission != want && e.Permission != "apply_patch" && b.first("spelling", b.PermissionPos(e)) {
		b.report(b.PermissionPos(e), Warning, OpenCodeIgnores, fmt.Sprintf("write %q", want),
			"%s does not know %q, and so misses %s", who, e.Permission, missed).mend = b.rename(e, name)
	}

	if e.Form == config.FormMap && config.TakesNoPatterns(e.Permission) && b.Pos(e) != b.PermissionPos(e) && b.first("patterns", b.PermissionPos(e)) {
		b.report(b.PermissionPos(e), Warning, OpenCodeRejects, fmt.Sprintf("write %q, which takes patterns", name+"*"),
			"plain OpenCode V1 rejects a file with patterns under %q", name).mend = b.rename(e, name+"*")
	}
}

// renameHolder returns the mend that turns "permissions" into "permission".
func (b *block) renameHolder(e *config.Entry) *config.Edit {
	if slices.ContainsFunc(b.Entries, func(o config.Entry) bool { return o.Form == config.FormMap }) {
		return nil
	}
	return &config.Edit{Op: config.ReplaceHolder, Pos: b.PermissionPos(e), Text: "permission"}
}

// checkPlain reports a rule that OpenCode loads but does not apply, if that
// changes an answer.
func (b *block) checkPlain(r *rule.Rule) {
	subject := example(r.Pattern)
	switch r.Permission {
	case rule.Write, rule.Patch:
		edit := b.last(rule.Edit, subject)
		switch {
		case b.entries[r.Pos].Form == config.FormTools || edit.Action == r.Action || !b.first("write", b.PermissionPos(b.entries[r.Pos])):
		case edit.Action > r.Action:
			b.report(r.Pos, Warning, OpenCodeIgnores, `put the rule under "edit"`,
				"plain OpenCode V1 ignores %q, so there %s %s; V2 reads it as \"edit\"", r.Permission, sample(r), is(edit.Action))
		default:
			b.report(r.Pos, Warning, OpenCodeIgnores, `put the rule under "edit", or remove it`,
				"%q cannot loosen \"edit\": %s %s, in plain OpenCode V1 too, while V2 reads the key as \"edit\"", r.Permission, sample(r), is(edit.Action))
		}
	case rule.DoomLoop:
		if r.Action == rule.Deny {
			b.report(r.Pos, Warning, OpenCodeIgnores, "run `planke install opencode` wherever V2 is used",
				"plain OpenCode V2 has no doom_loop, so there a third `make` in a row runs")
		}
	case rule.Read, rule.Edit:
		b.checkPlainPath(r, subject)
	}
}

// fromRoot returns an absolute path as seen from the project's root.
func (b *block) fromRoot(path string) string {
	relative, _ := filepath.Rel(b.project.Root, b.project.ExpandHome(path)) // both are absolute
	return relative
}

func (b *block) checkPlainPath(r *rule.Rule, subject string) {
	if r.CatchAll() || r.Unexpanded != "" {
		return
	}
	absolute := strings.HasPrefix(b.project.ExpandHome(r.Pattern), "/")
	short, dotted := strings.CutPrefix(r.Pattern, "./")
	top, deep := strings.CutPrefix(r.Pattern, "**/")
	switch {
	case absolute: // V1 matches the path from the project's root
		subject = b.fromRoot(subject)
	case dotted:
		subject = example(short)
	case deep:
		subject = example(top)
	default:
		return
	}
	plain := b.last(r.Permission, subject)
	if r.Permission == rule.Read && plain.Pos.File == "" && guarded(subject) {
		plain.Action = rule.Ask // OpenCode's default
	}
	if plain.Action == r.Action || !plain.CatchAll() && plain.Pos.File != "" || !absolute && !dotted && r.Action == rule.Allow {
		return
	}
	switch {
	case absolute:
		if b.first("absolute", b.PermissionPos(b.entries[r.Pos])) {
			relative := "../*" + strings.TrimLeft(strings.TrimPrefix(r.Pattern, "$HOME"), "~/")
			if !rule.Match(relative, subject) { // the project shares folders with it
				relative = b.fromRoot(r.Pattern)
			}
			b.report(r.Pos, Warning, OpenCodeIgnores, fmt.Sprintf("for V1, add a rule such as %q", relative),
				"plain OpenCode V1 matches no absolute pattern under %q, so there %s %s", r.Permission, sample(r), is(plain.Action))
		}
	case dotted:
		b.report(r.Pos, Warning, OpenCodeIgnores, fmt.Sprintf("write %q", short),
			"plain OpenCode matches no pattern with ./, so there %s %s", call(r.Permission, subject), is(plain.Action)).mend = b.repattern(r, short)
	case b.first("folder", b.PermissionPos(b.entries[r.Pos])):
		b.report(r.Pos, Warning, OpenCodeIgnores, fmt.Sprintf("add a rule for %q, and so for each such pattern", top),
			"in plain OpenCode **/ needs a folder, so there %s %s", call(r.Permission, subject), is(plain.Action))
	}
}
