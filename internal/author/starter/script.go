package starter

// This file tells the harmless scripts of a package.json or a composer.json from the harmful ones.

import (
	"maps"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
)

// The words in the names of scripts. A script's name must begin with an ordinary
// word and hold no risky one, since its text shows little of what node x.js does.
const (
	ordinaryScripts = "test,e2e,coverage,cy,cypress,build,dev,start,preview,serve,watch,storybook,generate,codegen" +
		",lint,format,fmt,prettier,eslint,stylelint,check,typecheck,type,types,tsc,analyse,analyze,phpstan,cs"
	riskyScripts = "deploy,publish,release,push,upload,sync,reset,migrate,seed,db,prod,production,staging,live,remote"
)

// harmlessScripts returns patterns for the scripts that build, test or check the project.
// If the manifest has no scripts, packages in subfolders may have the usual ones.
func (p *project) harmlessScripts(m manifest, usual ...string) (patterns []string) {
	names := slices.Sorted(maps.Keys(m.scripts))
	if len(names) == 0 {
		names = usual
	}
	harmful := func(name string) bool { return !ordinaryName(name) || p.harms(m, name, map[string]bool{}) }
	for _, name := range names {
		kind, _, _ := strings.Cut(name, ":")
		family := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
			return !strings.HasPrefix(other, kind+":")
		})
		switch {
		case harmful(name):
		case kind != name && len(family) > 1 && !slices.ContainsFunc(family, harmful):
			patterns = append(patterns, kind+":*")
		default:
			patterns = append(patterns, name+" *")
		}
	}
	return patterns
}

// deployScripts returns patterns for the scripts whose names say that they deploy. Safe mode
// goes by a script's text, which shows nothing of what node deploy.js does.
func deployScripts(m manifest) (patterns []string) {
	for _, name := range slices.Sorted(maps.Keys(m.scripts)) {
		words := nameWords(name)
		if len(words) > 0 && words[0] == "deploy" && !strings.ContainsFunc(strings.Join(words, ""), notInName) {
			patterns = append(patterns, name+" *")
		}
	}
	return patterns
}

func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(":-_.", r) })
}

func ordinaryName(name string) bool {
	words := nameWords(name)
	return len(words) > 0 && slices.Contains(split(ordinaryScripts), words[0]) && !slices.ContainsFunc(words, riskyWord)
}

// riskyWord also reports a word that would not stay text in a pattern.
func riskyWord(word string) bool {
	return slices.Contains(split(riskyScripts), word) || strings.ContainsFunc(word, notInName)
}

// harms reports whether a script, or one that it starts, runs a command that safe mode would ask about.
func (p *project) harms(m manifest, name string, seen map[string]bool) bool {
	if seen[name] {
		return false
	}
	seen[name] = true
	text := scriptText(m.scripts["pre"+name]) + scriptText(m.scripts[name]) + scriptText(m.scripts["post"+name])
	if text == "" {
		return false
	}
	facts := p.policy.Decide(eval.Call{Tool: rule.Bash, Input: map[string]any{"command": text}}).Facts
	for _, c := range facts.Commands {
		discards := c.Has(program.Destructive) && !c.Has(program.Removes) // builds remove their old output
		if discards || c.Has(program.NetworkClient|program.Privileged|program.Global) {
			return true
		}
		for other := range m.scripts {
			if starts(c.Invocation, other) && p.harms(m, other, seen) {
				return true
			}
		}
	}
	return false
}

// starts reports whether a command runs a script, by its name or as in run-s "test:*".
func starts(inv *program.Invocation, script string) bool {
	return inv.Script() == script || slices.ContainsFunc(inv.Also, func(args []string) bool {
		return rule.Match(program.Parse(args).Script(), script)
	})
}

// scriptText returns a script as lines for a shell. In Composer, @ stands before php or another script.
func scriptText(script any) (text string) {
	switch script := script.(type) {
	case string:
		if rest, ok := strings.CutPrefix(script, "@"); ok && !strings.HasPrefix(rest, "php ") {
			script = "composer " + strings.TrimPrefix(rest, "composer ")
		}
		return strings.TrimPrefix(script, "@") + "\n"
	case []any:
		for _, line := range script {
			text += scriptText(line)
		}
	}
	return text
}
