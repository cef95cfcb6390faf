package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/subject"
)

// Load reads every JSON source, and leaves agent files until an agent is asked
// for. It does not fail: a file that cannot be used has its Err set.
func Load(o Options) *Config {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	if dir, err := filepath.Abs(o.Dir); err == nil {
		o.Dir = dir
	}
	c := &Config{Options: o, Home: place.Home(o.Getenv), watch: &watch{}}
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
	if dir := o.Getenv(spec.OpenCode.ExtraDirVariable); dir != "" {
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
	l.folder(spec.OpenCode.SystemDir(runtime.GOOS), Managed)
	if dir := o.Getenv("OPENCODE_TEST_MANAGED_CONFIG_DIR"); dir != "" {
		l.folder(c.abs(c.Dir, dir), Managed)
	}
	c.index()
	return c
}

// permissionVariable holds the value of a "permission" key, not a whole config.
const permissionVariable = "OPENCODE_PERMISSION"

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
		l.file(subject.Join(dir, "opencode.json"), Project, true)
		l.file(subject.Join(dir, "opencode.jsonc"), Project, true)
	}
	for _, dir := range dirs {
		l.folder(subject.Join(dir, ".opencode"), Project)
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
		l.file(subject.Join(dir, name), scope, exists)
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
	text := Decode(data)
	root, err := parseJSON(s.path, text)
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
	if ours := ourSide(text, err); ours != nil {
		c.parse(s, ours)
		s.top.Err = cmp.Or(s.top.Err, err)
	}
}
