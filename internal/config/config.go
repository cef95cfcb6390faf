// Package config turns OpenCode's config and agent files into ordered rules
// with their positions. It knows nothing of defaults or of how rules combine,
// and it interprets only the keys that hold rules.
package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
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
	Err      error       // if set, the rules are not to be relied on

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

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Cause + "; " + e.Fix }

// Load reads every JSON source, and leaves agent files until an agent is asked
// for. It does not fail: a file that cannot be used has its Err set.
func Load(o Options) *Config {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	if dir, err := filepath.Abs(o.Dir); err == nil {
		o.Dir = dir
	}
	c := &Config{Options: o, Home: o.Getenv("HOME"), sources: make([]source, 0, 48), watch: &watch{paths: make([]watched, 0, 32)}}
	l := loader{Config: c}

	if dir := c.UserDir(); dir != "" {
		l.folder(dir, User, "config.json")
	}
	if c.Home != "" {
		l.folder(filepath.Join(c.Home, ".opencode"), User)
	}
	if path := o.Getenv("OPENCODE_CONFIG"); path != "" {
		l.file(c.abs(c.Dir, path), User, true)
	}
	if dir := o.Getenv("OPENCODE_CONFIG_DIR"); dir != "" {
		l.folder(c.abs(c.Dir, dir), User)
	}
	if off := o.Getenv("OPENCODE_DISABLE_PROJECT_CONFIG"); off != "1" && fold(off) != "true" {
		l.project()
	}
	if isMarkdown(o.Instead) {
		file := agentFile{path: o.Instead, name: strings.TrimSuffix(filepath.Base(o.Instead), ".md")}
		agents := &agentFolder{config: c, scope: Project, listed: true, files: []agentFile{file}}
		c.sources = append(c.sources, source{path: o.Instead, scope: Project, agents: agents})
	} else if o.Instead != "" {
		c.sources = slices.DeleteFunc(c.sources, func(s source) bool { return s.scope == Project && !s.folder })
		l.user = nil
		l.file(o.Instead, Project, true)
	}
	l.variable("OPENCODE_CONFIG_CONTENT")
	l.variable(permissionVariable)
	l.folder(managedDir(), Managed)
	if dir := o.Getenv("OPENCODE_TEST_MANAGED_CONFIG_DIR"); dir != "" {
		l.folder(c.abs(c.Dir, dir), Managed)
	}
	c.index()
	return c
}

// permissionVariable holds the value of a "permission" key, not a whole config.
const permissionVariable = "OPENCODE_PERMISSION"

// UserDir returns the folder of the user's own config, or "" without a home.
func (c *Config) UserDir() string {
	if dir := c.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "opencode")
	}
	if c.Home == "" {
		return ""
	}
	return filepath.Join(c.Home, ".config", "opencode")
}

// ProjectFile returns the file that new project rules belong in: the project's
// last, whose rules win, or else a new opencode.json at its root.
func (c *Config) ProjectFile() string {
	root := c.Root
	if root == "" {
		root = c.Dir
	}
	root = resolved(root)
	for _, f := range slices.Backward(c.Files) {
		if f.Scope == Project && within(root, f.Path) {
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

func managedDir() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/opencode"
	}
	return "/etc/opencode"
}

// A loader appends sources to a Config.
type loader struct {
	*Config
	user []fileID // what was loaded as the user's, and so is not the project's too
}

// project adds the files of every folder from the file system's root down to
// the start folder, and then their .opencode folders.
func (l *loader) project() {
	var dirs []string
	for dir := resolved(l.Dir); ; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if dir == filepath.Dir(dir) {
			break
		}
	}
	slices.Reverse(dirs)
	for _, dir := range dirs {
		l.file(child(dir, "opencode.json"), Project, true)
		l.file(child(dir, "opencode.jsonc"), Project, true)
	}
	for _, dir := range dirs {
		l.folder(child(dir, ".opencode"), Project)
	}
}

// folder adds a config folder: its JSON files, and then its agent files.
func (l *loader) folder(dir string, scope Scope, first ...string) {
	found := l.watch.stat(dir)
	exists := found.dir
	if exists && l.repeats(found.id, scope) {
		return
	}
	for _, name := range append(first, "opencode.json", "opencode.jsonc") {
		l.file(child(dir, name), scope, exists)
	}
	s := source{path: dir, scope: scope, folder: true}
	if exists {
		s.agents = &agentFolder{config: l.Config, dir: dir, scope: scope}
	}
	l.sources = append(l.sources, s)
}

// file adds a JSON file. One that is absent keeps its place in the order, since
// a Snapshot may still hold it.
func (l *loader) file(path string, scope Scope, mayExist bool) {
	s := source{path: path, scope: scope}
	if mayExist {
		data, id, err := l.read(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			s.top = &File{Path: path, Scope: scope, Err: err}
		case l.repeats(id, scope):
			return
		default:
			l.parse(&s, data)
		}
	}
	l.sources = append(l.sources, s)
}

func (l *loader) variable(name string) {
	if value := l.Getenv(name); value != "" {
		s := source{path: name, scope: User}
		l.parse(&s, []byte(value))
		l.sources = append(l.sources, s)
	}
}

func (l *loader) repeats(id fileID, scope Scope) bool {
	if scope == User {
		l.user = append(l.user, id)
	}
	return scope == Project && slices.Contains(l.user, id)
}

// parse fills a source from the text of its file.
func (c *Config) parse(s *source, data []byte) {
	s.top = &File{Path: s.path, Scope: s.scope}
	root, err := parseJSON(s.path, Decode(data))
	switch {
	case err != nil:
		s.top.Err = err
	case s.path == permissionVariable:
		s.top.Err = s.top.addPermission(root, FormMap)
	default:
		s.blocks, s.top.Err = s.top.addConfig(root)
	}
	for _, f := range s.loaded() {
		c.resolve(f, nil)
	}
}
