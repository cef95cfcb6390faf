// Package config turns OpenCode's config and agent files into ordered rules
// with their positions. It knows nothing of defaults or of how rules combine,
// and it interprets only the keys that hold rules.
package config

import (
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// Options say whose rules to load.
type Options struct {
	Dir    string              // the start folder
	Root   string              // the git worktree's root, or "" without git
	Getenv func(string) string // nil means os.Getenv

	// Instead is the absolute path of a file to try out. A JSON file takes the
	// place of the project's, and an agent file is added to them.
	Instead string

	// Unsaved holds, by path, content to read in place of a file's own.
	Unsaved map[string][]byte
}

// A Scope says who controls a file.
type Scope uint8

// The scopes. What environment variables name or hold counts as the user's.
const (
	User Scope = iota
	Project
	Managed
)

// A File holds the top-level rules of one file, or one agent's block in it.
type File struct {
	Path  string // absolute, or the name of an environment variable
	Scope Scope
	Agent string // empty for top-level rules

	Rules    []rule.Rule
	Policies []rule.Rule // denies, and the exceptions that follow them
	Err      error       // if set, the rules are not to be relied on; but see Conflicted

	// Entries are the rules as written.
	Entries []Entry

	alias    string            // the name that a Markdown agent gives itself
	includes map[string]string // the digest of each {file:} target
}

// A Config is every rule that applies in one folder. It is safe for
// concurrent use.
type Config struct {
	Options
	Home  string
	Files []*File // the top-level rules of each JSON source, lowest first

	sources []source
	watch   *watch
}

// A source is a place that rules could come from: a JSON file, a variable, or
// the agent files of a config folder.
type source struct {
	path   string
	scope  Scope
	folder bool

	top    *File   // nil if there is no such file
	blocks []*File // its agents
	agents *agentFolder
}

// An Error is a mistake in a file.
type Error struct {
	Pos        rule.Pos
	Cause, Fix string
}

// UserDir returns the folder of the user's own config, or "" without a home.
func (c *Config) UserDir() string { return spec.OpenCode.UserDir(c.Getenv) }

// ProjectFile returns the file that new project rules belong in: the project's
// last, whose rules win, or else a new opencode.json at its root.
func (c *Config) ProjectFile() string {
	root := c.Root
	if root == "" {
		root = c.Dir
	}
	root = resolved(root)
	for _, f := range slices.Backward(c.Files) {
		if f.Scope == Project && subject.Within(f.Path, root) {
			return f.Path
		}
	}
	return filepath.Join(root, "opencode.json")
}

// Guarded returns the files and folders that rules come from or could, beyond
// the usual names in a project: the user's and the managed places, and the
// targets of {file:}. Of the folders, only those that hold agents are listed.
func (c *Config) Guarded() []string {
	var paths []string
	for _, s := range c.sources {
		switch {
		case s.scope == Project || !filepath.IsAbs(s.path):
		case s.folder:
			for _, name := range agentFolders() {
				paths = append(paths, s.path+"/"+name)
			}
		default:
			paths = append(paths, s.path)
		}
		for _, f := range s.loaded() {
			for path := range f.includes {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// loaded returns the source's top-level rules and its JSON agents.
func (s *source) loaded() []*File {
	if s.top == nil {
		return s.blocks
	}
	return append([]*File{s.top}, s.blocks...)
}

func (c *Config) index() {
	c.Files = nil
	for _, s := range c.sources {
		if s.top != nil {
			c.Files = append(c.Files, s.top)
		}
	}
}
