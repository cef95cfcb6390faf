package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/subject"
)

// A Snapshot is a copy of a project's rules as written, for trust. It holds no
// value of a variable and no text of a {file:} target. The zero Snapshot is a
// project without rules.
type Snapshot struct {
	Blocks []Block `json:"blocks,omitempty"`
}

// A Block is the top-level rules of one file, or one agent's.
type Block struct {
	Path     string            `json:"path"`
	Agent    string            `json:"agent,omitempty"`
	Name     string            `json:"name,omitempty"` // a Markdown agent's other name
	Entries  []Entry           `json:"rules,omitempty"`
	Includes map[string]string `json:"includes,omitempty"` // the digest of each {file:} target
	Error    string            `json:"error,omitempty"`
}

// Snapshot returns the project's rules. It reads every agent file.
func (c *Config) Snapshot() Snapshot {
	var files []*File
	for _, s := range c.sources {
		files = append(append(files, s.loaded()...), s.agents.all()...)
	}
	return snapshot(append(files, c.settingsFiles()...))
}

func snapshot(files []*File) Snapshot {
	var s Snapshot
	for _, f := range files {
		empty := len(f.Entries) == 0 && f.Err == nil
		if empty || f.Scope != Project {
			continue
		}
		b := Block{Path: f.Path, Agent: f.Agent, Name: f.alias, Entries: f.Entries, Includes: f.includes}
		if f.Err != nil {
			b.Error = f.Err.Error()
		}
		s.Blocks = append(s.Blocks, b)
	}
	return s
}

// Equal reports whether two snapshots hold the same rules in the same order.
// Comments, layout and other keys do not count.
func (s Snapshot) Equal(t Snapshot) bool {
	return slices.EqualFunc(s.Blocks, t.Blocks, func(a, b Block) bool {
		return a.Path == b.Path && a.Agent == b.Agent && a.Name == b.Name && a.Error == b.Error &&
			maps.Equal(a.Includes, b.Includes) && slices.EqualFunc(a.Entries, b.Entries, sameEntry)
	})
}

func sameEntry(a, b Entry) bool {
	return a.Form == b.Form && a.Permission == b.Permission && a.Pattern == b.Pattern && a.Action == b.Action
}

// MatchesTrusted reports whether the project's top-level rules, and those of the
// named agents, are the ones in the snapshot. It parses no other agent's file.
func (c *Config) MatchesTrusted(trusted Snapshot, agents ...string) bool {
	same := func(files []*File, belongs func(*Block) bool) bool {
		var want Snapshot
		for i := range c.sources {
			s := &c.sources[i]
			for _, b := range trusted.Blocks {
				if s.scope == Project && belongs(&b) && s.holdsRules(b.Path) {
					want.Blocks = append(want.Blocks, b)
				}
			}
		}
		return snapshot(files).Equal(want)
	}
	for _, name := range agents {
		blocks, _ := c.Agent(name) // an error is in its block too
		if !same(blocks, func(b *Block) bool { return eitherName(name, b.Agent, b.Name) }) {
			return false
		}
	}
	return same(c.Files, func(b *Block) bool { return b.Agent == "" })
}

// Lines returns one line for each rule, to be compared and shown. Paths are
// relative to root where they lie in it.
func (s Snapshot) Lines(root string) []string {
	var lines []string
	short := func(path string) string { return strings.TrimPrefix(path, subject.Join(root, "")) }
	for _, b := range s.Blocks {
		where := short(b.Path)
		if b.Agent != "" {
			where += " [" + strings.Join(slices.Compact([]string{b.Agent, cmp.Or(b.Name, b.Agent)}), ", ") + "]"
		}
		for _, e := range b.Entries {
			name := e.Permission
			switch {
			case e.Variable():
				key := strings.TrimSuffix(string(e.Form)+"."+name, "."+e.Action)
				lines = append(lines, fmt.Sprintf("%s: takes %s from %s", where, key, e.Action))
				continue
			case e.Form == FormTools, e.Form == FormPolicy:
				name = string(e.Form) + "." + name
			}
			lines = append(lines, fmt.Sprintf("%s: %s %s %s", where, e.Action, name, quote(e.Pattern)))
		}
		for _, path := range slices.Sorted(maps.Keys(b.Includes)) {
			lines = append(lines, fmt.Sprintf("%s: reads %s (sha256 %.12s)", where, short(path), b.Includes[path]))
		}
		if b.Error != "" {
			lines = append(lines, where+": broken: "+b.Error)
		}
	}
	return lines
}

// WithProject returns the config with a snapshot's rules in place of the
// project's own. Files that do not apply in the start folder are left out.
func (c *Config) WithProject(trusted Snapshot) *Config {
	other := &Config{Options: c.Options, Home: c.Home, watch: c.watch, sources: slices.Clone(c.sources)}
	for i := range other.sources {
		s := &other.sources[i]
		if s.scope != Project {
			continue
		}
		s.top, s.blocks, s.agents = nil, nil, nil
		for _, b := range trusted.Blocks {
			if !s.holdsRules(b.Path) {
				continue
			}
			f := &File{Path: b.Path, Scope: Project, Agent: b.Agent, alias: b.Name, Entries: b.Entries, includes: b.Includes}
			if b.Error != "" {
				f.Err = errors.New(b.Error)
			}
			c.resolve(f, b.Includes)
			if b.Agent == "" {
				s.top = f
			} else {
				s.blocks = append(s.blocks, f)
			}
		}
	}
	other.index()
	return other
}

// Update returns a snapshot with the project's rules as they are now, and with
// the old one's files that do not apply in the start folder.
func (c *Config) Update(old Snapshot) Snapshot {
	now := c.Snapshot()
	for _, b := range old.Blocks {
		if !slices.ContainsFunc(c.sources, func(s source) bool { return s.holdsRules(b.Path) || b.Path == s.settings() }) {
			now.Blocks = append(now.Blocks, b)
		}
	}
	return now.sorted()
}

// sorted puts the blocks in an order that is the same from every folder.
func (s Snapshot) sorted() Snapshot {
	slices.SortStableFunc(s.Blocks, func(a, b Block) int { return strings.Compare(a.Path, b.Path) })
	return s
}

// Mirror returns the snapshot with each file in the folder from also at the same
// place in the folder to.
func (s Snapshot) Mirror(from, to string) Snapshot {
	moved := func(path string) string {
		if rest, ok := strings.CutPrefix(path, subject.Join(from, "")); ok {
			return subject.Join(to, rest)
		}
		return path
	}
	blocks := slices.Clone(s.Blocks)
	for _, b := range s.Blocks {
		if moved(b.Path) == b.Path {
			continue
		}
		includes := map[string]string{}
		for path, digest := range b.Includes {
			includes[moved(path)] = digest
		}
		b.Path, b.Includes = moved(b.Path), includes
		blocks = append(blocks, b)
	}
	return Snapshot{blocks}.sorted()
}

// holdsRules reports whether a file of rules belongs to the source.
func (s *source) holdsRules(path string) bool {
	if !s.folder {
		return path == s.path
	}
	return len(path) > len(s.path) && path[:len(s.path)] == s.path &&
		slices.ContainsFunc(agentFolders(), func(name string) bool { return subject.Within(path[len(s.path):], "/"+name) })
}
