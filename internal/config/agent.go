package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// Agent returns an agent's own blocks, JSON and Markdown, lowest first. The
// error is that of the first broken one.
func (c *Config) Agent(name string) ([]*File, error) {
	var files []*File
	for i := range c.sources {
		files = append(files, c.sources[i].agent(name)...)
	}
	for _, f := range files {
		if f.Err != nil {
			return files, f.Err
		}
	}
	return files, nil
}

// Agents returns the blocks of every agent, lowest first.
func (c *Config) Agents() []*File {
	var files []*File
	for _, s := range c.sources {
		files = append(append(files, s.blocks...), s.agents.all()...)
	}
	return files
}

func (s *source) agent(name string) []*File {
	var files []*File
	for _, f := range s.blocks {
		if f.Defines(name) {
			files = append(files, f)
		}
	}
	return append(files, s.agents.named(name)...)
}

// Defines reports whether the file is a block of the named agent. OpenCode V1
// goes by a Markdown agent's "name" and V2 by its path, so both count.
func (f *File) Defines(name string) bool { return eitherName(name, f.Agent, f.alias) }

func eitherName(name, byPath, own string) bool {
	if name == "" {
		return false
	}
	return name == byPath || name == own
}

// Name returns the name that a Markdown agent gives itself, if any.
func (f *File) Name() string { return f.alias }

// agentFolders returns the subfolders of a config folder that hold agents.
func agentFolders() []string { return []string{"agent", "agents", "mode", "modes"} }

// An agentFolder finds and parses the Markdown agents of a config folder, as
// late as it can. The nil folder is empty.
type agentFolder struct {
	config *Config
	dir    string
	scope  Scope

	mu      sync.Mutex
	listed  bool
	peeked  bool
	files   []agentFile
	entries int      // of every kind, in the folders listed so far
	seen    []fileID // the folders listed, since links can form a loop
}

type agentFile struct {
	path, name string
	alias      string // the name that it gives itself
	file       *File  // nil until parsed
	folder     bool   // it cannot be listed, and any agent below name may be in it
}

func (a *agentFolder) all() []*File { return a.find(func(*agentFile) bool { return true }) }

func (a *agentFolder) named(name string) []*File {
	return a.find(func(f *agentFile) bool {
		if f.folder {
			return strings.HasPrefix(name, f.name)
		}
		return eitherName(name, f.name, f.alias)
	})
}

func (a *agentFolder) find(want func(*agentFile) bool) []*File {
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.listed {
		a.listed = true
		for _, name := range agentFolders() {
			a.list(subject.Join(a.dir, name), "", strings.HasPrefix(name, "agent"))
		}
	}
	if !a.peeked && len(a.files) > 0 {
		a.peeked = true
		a.readNames()
	}
	var files []*File
	for i := range a.files {
		f := &a.files[i]
		if !want(f) {
			continue
		}
		if f.file == nil {
			f.file = a.read(f)
		}
		files = append(files, f.file)
	}
	return files
}

func (a *agentFolder) read(f *agentFile) *File {
	data, _, err := a.config.read(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &File{Path: f.path, Scope: a.scope, Agent: f.name, Err: err}
	}
	return a.parse(f, data)
}

func (a *agentFolder) parse(f *agentFile, data []byte) *File {
	file := &File{Path: f.path, Scope: a.scope, Agent: f.name}
	err := file.addMarkdown(data)
	if ours := ourSide(decodeMarkdown(data), err); ours != nil {
		file = a.parse(f, ours)
		file.Err = cmp.Or(file.Err, err)
		return file
	}
	file.Err = err
	a.config.resolve(file, nil)
	return file
}

func (a *agentFolder) list(dir, prefix string, deep bool) {
	found := a.config.watch.stat(dir)
	if !found.dir || slices.Contains(a.seen, found.id) {
		return
	}
	a.seen = append(a.seen, found.id)
	defer func() { a.seen = a.seen[:len(a.seen)-1] }()
	entries, err := os.ReadDir(dir)
	if a.entries += len(entries); a.entries > maxAgents || len(a.seen) > maxAgentDepth {
		err = fmt.Errorf("it is past the limit of %d files or %d levels", maxAgents, maxAgentDepth)
	}
	if err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		err = &Error{rule.Pos{File: dir}, "cannot list this folder of agents: " + err.Error(), "mend it, or move it away"}
		file := &File{Path: dir, Scope: a.scope, Agent: prefix + "*", Err: err}
		a.files = append(a.files, agentFile{path: dir, name: prefix, folder: true, file: file})
		return
	}
	a.files = slices.Grow(a.files, len(entries))
	for _, e := range entries {
		if name, ok := strings.CutSuffix(e.Name(), ".md"); ok && name != "" && !e.IsDir() {
			a.files = append(a.files, agentFile{path: subject.Join(dir, e.Name()), name: prefix + name})
		} else if deep && !e.Type().IsRegular() && e.Name() != ".git" && e.Name() != "node_modules" {
			a.list(subject.Join(dir, e.Name()), prefix+e.Name()+"/", true)
		}
	}
}

// The limits on one config folder's agents.
const (
	maxAgents     = 10_000
	maxAgentDepth = 8
)
