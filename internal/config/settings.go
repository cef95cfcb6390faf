package config

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// SettingsFile holds what OpenCode has no word for. It may stand wherever an
// opencode.json may.
const SettingsFile = "planke.json"

// The forms of settings, by the key that holds them. A setting's entry has the
// setting's name as its permission, and the value as its pattern.
const (
	FormSandbox Form = "sandbox"
	FormUndo    Form = "undo"
)

// The names of the settings.
const (
	Level      = "level"
	Writable   = "writable"
	Secrets    = "secrets"
	Unconfined = "unconfined"
	Network    = "network"
	Dotenv     = "dotenv"
	Mask       = "mask"
	Unmask     = "unmask"
	UndoSize   = "maxSize"
	UndoAge    = "maxAge"
)

// A Setting is one value in a planke.json.
type Setting struct {
	Name, Value string
	Pos         rule.Pos

	// Trusted is false for a project's setting that is not in the snapshot,
	// unless it only tightens.
	Trusted bool
}

// tightens reports whether the setting only takes something from commands.
func (s *Setting) tightens() bool {
	return s.Name == Mask || s.hidesDotenv()
}

func (s *Setting) hidesDotenv() bool { return s.Name == Dotenv && fold(s.Value) == "hidden" }

// Settings are the values of every planke.json, lowest first.
type Settings []Setting

// Values returns what the trusted settings of a name hold, lowest first.
func (settings Settings) Values(name string) (values []string) {
	for _, s := range settings {
		if s.Name == name && s.Trusted {
			values = append(values, s.Value)
		}
	}
	return values
}

// HidesDotenv reports whether the project's dotenv files are hidden from every program.
func (settings Settings) HidesDotenv() (hidden bool) {
	for _, s := range settings {
		if s.Name == Dotenv && s.Trusted {
			hidden = s.hidesDotenv()
		}
	}
	return hidden
}

// UndoLimits returns the limits on the undo store. Each is zero if it is not set.
func (settings Settings) UndoLimits() (size int64, age time.Duration) {
	for _, value := range settings.Values(UndoSize) {
		size = parseSize(value)
	}
	for _, value := range settings.Values(UndoAge) {
		age = parseAge(value)
	}
	return size, age
}

// Settings returns the settings of every planke.json. After them come the levels
// and the tightening settings that a trusted file has dropped since. A file with a
// merge conflict gives the settings of our side; see SettingsErr.
func (c *Config) Settings(trusted Snapshot) (Settings, error) {
	var settings Settings
	for _, f := range c.settingsFiles() {
		if f.Err != nil && !Conflicted(f.Err) {
			return nil, f.Err
		}
		for _, e := range f.Entries {
			s := Setting{Name: e.Permission, Value: e.Pattern, Pos: f.Pos(&e)}
			s.Trusted = f.Scope != Project || s.tightens() || trusted.holds(f.Path, &e)
			settings = append(settings, s)
		}
	}
	current := len(settings)
	for _, b := range trusted.Blocks {
		if !slices.ContainsFunc(c.sources, func(s source) bool { return s.settings() == b.Path }) {
			continue
		}
		for _, e := range b.Entries {
			s := Setting{e.Permission, e.Pattern, e.in(b.Path), true}
			kept := slices.ContainsFunc(settings[:current], func(now Setting) bool {
				return now.Name == s.Name && now.Value == s.Value && now.Pos.File == b.Path
			})
			dropped := s.tightens() && !kept
			if dropped || s.Name == Level {
				settings = append(settings, s)
			}
		}
	}
	return settings, nil
}

// SettingsErr returns the first mistake in a planke.json, a merge conflict included.
func (c *Config) SettingsErr() error {
	for _, f := range c.settingsFiles() {
		if f.Err != nil {
			return f.Err
		}
	}
	return nil
}

// holds reports whether the snapshot has a setting in the file at path.
func (s Snapshot) holds(path string, setting *Entry) bool {
	return slices.ContainsFunc(s.Blocks, func(b Block) bool {
		return b.Path == path && slices.ContainsFunc(b.Entries, func(e Entry) bool {
			return e.Permission == setting.Permission && e.Pattern == setting.Pattern
		})
	})
}

// settings returns the path of the planke.json beside the source, or "".
func (s *source) settings() string {
	if filepath.Base(s.path) != "opencode.json" {
		return ""
	}
	return subject.Join(filepath.Dir(s.path), SettingsFile)
}

// settingsFiles reads the files anew on each call, since most hooks do not need them.
func (c *Config) settingsFiles() (files []*File) {
	for _, s := range c.sources {
		f := &File{Path: s.settings(), Scope: s.scope}
		if f.Path == "" || slices.ContainsFunc(files, func(seen *File) bool { return seen.Path == f.Path }) {
			continue
		}
		data, err := ReadFile(f.Path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if f.Err = err; err == nil {
			f.Err = f.addSettings(data)
		}
		if ours := ourSide(Decode(data), f.Err); ours != nil {
			f.Err = cmp.Or(f.addSettings(ours), f.Err)
		}
		files = append(files, f)
	}
	return files
}

// AddHosts returns the change that adds hosts to "sandbox.network" in the
// planke.json beside the project's rules. Hosts that are there already are skipped.
func (c *Config) AddHosts(hosts ...string) (atomicfile.Change, error) {
	d, err := Open(filepath.Join(filepath.Dir(c.ProjectFile()), SettingsFile))
	if err != nil {
		return atomicfile.Change{}, err
	}
	for _, host := range hosts {
		if err := d.addHost(host); err != nil {
			return atomicfile.Change{}, err
		}
	}
	return d.Change(), (&File{Path: d.path}).addSettings(d.text)
}

func (d *Document) addHost(host string) error {
	path := []string{string(FormSandbox), Network}
	for n := range path { // the file may spell a key in another letter case
		spelt, _ := d.spelt(path[:n+1])
		copy(path, spelt)
	}
	var listed []string
	if _, err := d.Get(&listed, path...); err != nil || slices.Contains(listed, host) {
		return err
	}
	return d.Append(host, path...)
}
