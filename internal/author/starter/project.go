package starter

// This file finds out what a project has: its tools, its scripts and its build output.

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
)

// A project is what stands in the start folder and at the root of its worktree.
type project struct {
	dirs   []string
	repo   *git.Repo
	policy *eval.Policy
}

func newProject(cfg *config.Config) *project {
	root := cmp.Or(cfg.Root, cfg.Dir)
	return &project{dirs: []string{cfg.Dir, root}, repo: git.Open(root, cfg.Getenv), policy: eval.New(cfg)}
}

// find returns the path of one of the project's files, or "".
func (p *project) find(name string) string {
	for _, dir := range p.dirs {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func (p *project) has(name string) bool { return p.find(name) != "" }

// A manifest is a package.json or a composer.json.
type manifest struct {
	packages map[string]any
	scripts  map[string]any // each a command, or in Composer a list of them
}

// manifest reads as much of a file as it can. What is missing only means fewer allows.
func (p *project) manifest(name string) (m manifest) {
	d, err := config.Open(p.find(name))
	if err != nil {
		return m
	}
	_, _ = d.Get(&m.scripts, "scripts")
	for _, key := range []string{"dependencies", "devDependencies", "require", "require-dev"} {
		_, _ = d.Get(&m.packages, key) // which adds to the map
	}
	return m
}

// tools returns those of some tools that the manifest depends on.
func (m manifest) tools(known []tool) []tool {
	return slices.DeleteFunc(known, func(t tool) bool { return m.packages[t.name] == nil })
}

// The words in the names of scripts. A script's name must begin with an ordinary
// word and hold no risky one, since its text shows little of what node x.js does.
const (
	ordinaryScripts = "test,e2e,coverage,cy,cypress,build,dev,start,preview,serve,watch,storybook,generate,codegen" +
		",lint,format,fmt,prettier,eslint,stylelint,check,typecheck,type,types,tsc,analyse,analyze,phpstan,cs"
	riskyScripts = "deploy,publish,release,push,upload,sync,reset,migrate,seed,db,prod,production,staging,live,remote"
)

// harmlessScripts returns patterns for the scripts that build, test or check the project.
// The usual ones count even if they are absent, since a package in a subfolder may have them.
func (p *project) harmlessScripts(m manifest, usual ...string) (patterns []string) {
	names := slices.AppendSeq(usual, maps.Keys(m.scripts))
	slices.Sort(names)
	names = slices.Compact(names)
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

func ordinaryName(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(":-_.", r) })
	return len(words) > 0 && slices.Contains(split(ordinaryScripts), words[0]) && !slices.ContainsFunc(words, riskyWord)
}

// riskyWord also reports a word that would not stay text in a pattern.
func riskyWord(word string) bool {
	isOdd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return slices.Contains(split(riskyScripts), word) || strings.ContainsFunc(word, isOdd)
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
		if discards || c.Has(program.NetworkClient|program.Privileged) {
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

// outputFolders returns the folders at the top of the project that a build or an
// install makes again. Git must ignore them, if they exist.
func (p *project) outputFolders() (folders []string) {
	dir := p.dirs[0]
	if p.has("package.json") {
		folders = append(folders, "node_modules")
	}
	for _, t := range p.manifest("package.json").tools(nodeTools()) {
		folders = append(folders, split(t.output)...)
	}
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed gets no such rule
	for _, e := range entries {
		if e.IsDir() && place.Output(e.Name()) {
			folders = append(folders, e.Name())
		}
	}
	for _, name := range []string{"dist", "build"} {
		if p.has("package.json") && p.repo.Ignored(filepath.Join(dir, name), true) {
			folders = append(folders, name)
		}
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(name string) bool {
		path := filepath.Join(dir, name)
		_, err := os.Lstat(path)
		kept := err == nil && !p.repo.Ignored(path, true)
		return kept || p.repo.TracksIn(path)
	})
}
