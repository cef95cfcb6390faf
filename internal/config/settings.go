package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// SettingsFile holds what OpenCode has no word for. It may stand wherever an
// opencode.json may.
const SettingsFile = "planke.json"

// FormSandbox is the form of a setting. Its entry has the setting's name as its
// permission, and the value as its pattern.
const FormSandbox Form = "sandbox"

// The names of the settings.
const (
	Level      = "level"
	Writable   = "writable"
	Secrets    = "secrets"
	Unconfined = "unconfined"
)

// A Setting is one value in a planke.json.
type Setting struct {
	Name, Value string
	Pos         rule.Pos

	// Trusted is false for a project's setting that is not in the snapshot.
	Trusted bool
}

// Settings returns the settings of every planke.json, lowest first, and after
// them the levels that a trusted file has since dropped.
func (c *Config) Settings(trusted Snapshot) ([]Setting, error) {
	var settings []Setting
	for _, f := range c.settingsFiles() {
		if f.Err != nil {
			return nil, f.Err
		}
		for _, e := range f.Entries {
			known := f.Scope != Project || slices.ContainsFunc(trusted.Blocks, func(b Block) bool {
				return b.Path == f.Path && slices.ContainsFunc(b.Entries, func(t Entry) bool {
					return t.Permission == e.Permission && t.Pattern == e.Pattern
				})
			})
			settings = append(settings, Setting{e.Permission, e.Pattern, f.Pos(&e), known})
		}
	}
	for _, b := range trusted.Blocks {
		for _, e := range b.Entries {
			if e.Form == FormSandbox && e.Permission == Level && slices.ContainsFunc(c.sources, func(s source) bool { return s.settings() == b.Path }) {
				settings = append(settings, Setting{Level, e.Pattern, e.in(b.Path), true})
			}
		}
	}
	return settings, nil
}

// settings returns the path of the planke.json beside the source, or "".
func (s *source) settings() string {
	if filepath.Base(s.path) != "opencode.json" {
		return ""
	}
	return subject.Join(filepath.Dir(s.path), SettingsFile)
}

// settingsFiles reads the files anew on each call. No hook needs them.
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
		files = append(files, f)
	}
	return files
}

func (f *File) addSettings(data []byte) error {
	const shape = `write {"sandbox": {...}}`
	root, err := parseJSON(f.Path, Decode(data))
	if err != nil {
		return err
	}
	if root.kind() != kindMap {
		return mistake(root, shape, "the file holds %s", root.kind())
	}
	for _, m := range ordered(root) {
		switch name := fold(m.name); {
		case name == "$schema":
		case name != string(FormSandbox):
			return mistake(m.key, shape+", and keep rules in opencode.json", "unknown key %q", m.name)
		case m.value.kind() != kindMap:
			return mistake(m.value, shape, "%q holds %s", m.name, m.value.kind())
		default:
			for _, setting := range ordered(m.value) {
				if err := f.addSetting(setting); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f *File) addSetting(m member) error {
	name, values := fold(m.name), []node{m.value}
	switch {
	case name == Level:
		if m.value.kind() != kindScalar || !slices.Contains([]string{"full", "landlock", "none"}, fold(m.value.text())) {
			return mistake(m.value, `write "full", "landlock" or "none"`, "this is not a level")
		}
	case name != Writable && name != Secrets && name != Unconfined:
		return mistake(m.key, `the settings are "level", "writable", "secrets" and "unconfined"`, "unknown setting %q", m.name)
	case m.value.kind() != kindList:
		return mistake(m.value, "write a list of strings", "%q holds %s", m.name, m.value.kind())
	default:
		values = m.value.items()
	}
	for _, v := range values {
		if v.kind() != kindScalar || fold(v.text()) == "" {
			return mistake(v, "write a string that is not empty", "this item of %q is no path or pattern", m.name)
		}
		e := Entry{Form: FormSandbox, Permission: name, Pattern: v.text(), Action: "set", spot: spotOf(v)}
		if name != Writable {
			e.Pattern = plainSpaces(e.Pattern)
		}
		f.Entries = append(f.Entries, e)
	}
	return nil
}
