package starter

// This file finds out what a project has: its tools and its build output.

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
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

// mentioned returns those of some tools whose names stand in one of the files, such as a Gemfile.
func (p *project) mentioned(known []tool, files string) []tool {
	var words []string
	for _, name := range split(files) {
		data, _ := config.ReadFile(p.find(name)) // what is missing only means fewer allows
		words = append(words, strings.FieldsFunc(string(config.Decode(data)), notInName)...)
	}
	return slices.DeleteFunc(known, func(t tool) bool { return !slices.Contains(words, t.name) })
}

func notInName(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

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
