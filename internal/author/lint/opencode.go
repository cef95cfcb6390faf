package lint

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/credential"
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
			code = OpenCodeIgnores
			effect = `plain OpenCode V1 ignores "permissions" in an agent file, and so misses ` + missed
		}
		if e.Form == config.FormMisplaced && b.first(e.Form, b.Path, b.Agent) {
			b.report(b.PermissionPos(e), Warning, code, `name the key "permission"`,
				"%s; V2 ignores a map there", effect).mend = b.renameHolder(e)
		} else if e.Form == config.FormList && b.first(e.Form, b.Path) {
			b.report(b.PermissionPos(e), Warning, code, `if anyone still runs V1, write a "permission" map, which both read`,
				"%s", effect)
		}
	}

	action := strings.ToLower(strings.TrimSpace(e.Action))
	if action != e.Action && e.Form != config.FormTools && !strings.Contains(action, "{") {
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

	hasPatterns := e.Form == config.FormMap && b.Pos(e) != b.PermissionPos(e)
	if hasPatterns && config.TakesNoPatterns(e.Permission) && b.first("patterns", b.PermissionPos(e)) {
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

// inOpenCode returns the rule that plain OpenCode applies: the last whose text
// matches, with none of planke's respelling. It is OpenCode's default if there is none.
func (b *block) inOpenCode(permission, subject string) *rule.Rule {
	for _, f := range slices.Backward(slices.Concat(b.all.files, b.all.blocks)) {
		if matching := b.index(f).matching(permission, subject); len(matching) > 0 {
			return matching[len(matching)-1]
		}
	}
	if permission == rule.Read && credential.IsDotenv(filepath.Base(subject)) {
		return &rule.Rule{Pattern: "*", Action: rule.Ask}
	}
	return &rule.Rule{Pattern: "*", Action: rule.Allow}
}

// checkPlain reports a rule that OpenCode loads but does not apply, if that
// changes an answer.
func (b *block) checkPlain(r *rule.Rule) {
	switch r.Permission {
	case rule.Write, rule.Patch:
		b.checkPlainWrite(r)
	case rule.DoomLoop:
		if r.Action == rule.Deny {
			b.report(r.Pos, Warning, OpenCodeIgnores, "run `planke install opencode` wherever V2 is used",
				"plain OpenCode V2 has no doom_loop, so there a third `make` in a row runs")
		}
	case rule.Read, rule.Edit:
		if !r.CatchAll() && r.Unexpanded == "" {
			b.checkPlainPath(r)
		}
	}
}

// firstOfKey reports whether a topic comes up for the first time under the key of a rule's permission.
func (b *block) firstOfKey(topic string, r *rule.Rule) bool {
	return b.first(topic, b.PermissionPos(b.entries[r.Pos]))
}

func (b *block) checkPlainWrite(r *rule.Rule) {
	switch edit := b.inOpenCode(rule.Edit, example(r.Pattern)).Action; {
	case b.entries[r.Pos].Form == config.FormTools || edit == r.Action || !b.firstOfKey("write", r):
	case edit > r.Action:
		b.report(r.Pos, Warning, OpenCodeIgnores, `put the rule under "edit"`,
			`plain OpenCode V1 ignores %q, so there %s %s; V2 reads it as "edit"`, r.Permission, sample(r), is(edit))
	default:
		b.report(r.Pos, Warning, OpenCodeIgnores, `put the rule under "edit", or remove it`,
			`%q cannot loosen "edit": %s %s, in plain OpenCode V1 too, while V2 reads the key as "edit"`,
			r.Permission, sample(r), is(edit))
	}
}

func (b *block) checkPlainPath(r *rule.Rule) {
	// misses returns what OpenCode does with a file, if that is not what the rule says and no other rule names it.
	misses := func(file string) (string, bool) {
		plain := b.inOpenCode(r.Permission, file)
		return is(plain.Action), plain.Action != r.Action && plain.CatchAll()
	}
	if strings.HasPrefix(b.project.ExpandHome(r.Pattern), "/") { // V1 matches the path from the project's root
		if answer, ok := misses(b.fromRoot(example(r.Pattern))); ok && b.firstOfKey("absolute", r) {
			b.report(r.Pos, Warning, OpenCodeIgnores, fmt.Sprintf("for V1, add a rule such as %q", b.relativePattern(r)),
				"plain OpenCode V1 matches no absolute pattern under %q, so there %s %s", r.Permission, sample(r), answer)
		}
	} else if short, dotted := strings.CutPrefix(r.Pattern, "./"); dotted {
		if answer, ok := misses(example(short)); ok {
			b.report(r.Pos, Warning, OpenCodeIgnores, fmt.Sprintf("write %q", short),
				"plain OpenCode matches no pattern with ./, so there %s %s", call(r.Permission, example(short)), answer,
			).mend = b.repattern(r, short)
		}
	} else if top, deep := strings.CutPrefix(r.Pattern, "**/"); deep && r.Action != rule.Allow {
		if answer, ok := misses(example(top)); ok && b.firstOfKey("folder", r) {
			b.report(r.Pos, Warning, OpenCodeIgnores, fmt.Sprintf("add a rule for %q, and so for each such pattern", top),
				"in plain OpenCode **/ needs a folder, so there %s %s", call(r.Permission, example(top)), answer)
		}
	}
}

// relativePattern returns an absolute pattern in a form that V1 matches. For an ask or
// deny in the home folder, that form holds for projects at any depth. It takes in
// some other paths too, so every other rule gets the exact way from this project.
func (b *block) relativePattern(r *rule.Rule) string {
	if inHome, ok := strings.CutPrefix(b.project.ExpandHome(r.Pattern), b.cfg.Home+"/"); ok && r.Action != rule.Allow {
		if anyDepth := "../*" + inHome; rule.Match(anyDepth, b.fromRoot(example(r.Pattern))) {
			return anyDepth
		}
	}
	return b.fromRoot(r.Pattern)
}

// fromRoot returns an absolute path as seen from the project's root.
func (b *block) fromRoot(path string) string {
	relative, _ := filepath.Rel(b.project.Root, b.project.ExpandHome(path)) // both are absolute
	return relative
}
