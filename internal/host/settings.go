package host

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
)

// A Field is a part that is one setting in a JSON file.
type Field struct {
	Path []string

	// Value returns the setting for an entry.
	Value func(Entry) any

	// Ours reports whether planke may have written a value. Any other stays.
	Ours func(value any) bool
}

// With returns the content with the setting as an entry needs it.
func (f Field) With(path string, content []byte, e Entry) ([]byte, error) {
	want := f.Value(e)
	d, err := config.Parse(path, content)
	if err != nil {
		return nil, err
	}
	var value any
	_, _ = d.Get(&value, f.Path...) // Set reports what is in the way
	free := value == nil || value == "" || f.Ours(value)
	if free && !reflect.DeepEqual(value, want) {
		err = d.Set(want, f.Path...)
	}
	return d.Bytes(), err
}

// Without returns the content without the setting, if that is planke's.
func (f Field) Without(path string, content []byte) ([]byte, error) {
	d, err := config.Parse(path, content)
	if err != nil {
		return nil, err
	}
	var value any
	if ok, _ := d.Get(&value, f.Path...); !ok || !f.Ours(value) {
		return content, nil
	}
	err = d.Remove(outermostSole(d, f.Path)...)
	return unlessEmpty(d), err
}

// An Item is a part that is one string in a list at the top of a JSON file.
type Item struct{ List, Value string }

func (it Item) find(path string, content []byte) (d *config.Document, index int, err error) {
	var items []any
	if d, err = config.Parse(path, content); err == nil {
		_, err = d.Get(&items, it.List)
	}
	return d, slices.IndexFunc(items, func(item any) bool { return item == it.Value }), err
}

// With returns the content with the item.
func (it Item) With(path string, content []byte, _ Entry) ([]byte, error) {
	d, i, err := it.find(path, content)
	if err != nil || i >= 0 {
		return content, err
	}
	err = d.Append(it.Value, it.List)
	return d.Bytes(), err
}

// Without returns the content without the item.
func (it Item) Without(path string, content []byte) ([]byte, error) {
	d, i, err := it.find(path, content)
	if err != nil || i < 0 {
		return content, err
	}
	err = d.Remove(outermostSole(d, []string{it.List, fmt.Sprint(i)})...)
	return unlessEmpty(d), err
}

// outermostSole returns the path of the outermost value that holds nothing but the
// one at a path.
func outermostSole(d *config.Document, path []string) []string {
	for ; len(path) > 1; path = path[:len(path)-1] {
		var parent any
		if ok, err := d.Get(&parent, path[:len(path)-1]...); !ok || err != nil || reflect.ValueOf(parent).Len() != 1 {
			break
		}
	}
	return path
}

func compact(content []byte) string { return strings.Join(strings.Fields(string(content)), "") }

// unlessEmpty returns a document's content, or nil if nothing is left in it.
func unlessEmpty(d *config.Document) []byte {
	if compact(d.Bytes()) == "{}" {
		return nil
	}
	return d.Bytes()
}

// A Block is a part that is lines at the end of a TOML file, between two comments.
// It returns them for an entry and the rest of the file.
type Block func(e Entry, rest string) (string, error)

const (
	blockStart = "# Written by planke install, and removed by planke uninstall."
	blockEnd   = "# End of planke's part."
)

// cutLine is bytes.Cut for a line, which an editor may have left with any end.
func cutLine(content []byte, line string) (before, after []byte, found bool) {
	before, after, found = bytes.Cut(content, []byte(line))
	_, after, _ = bytes.Cut(after, []byte("\n"))
	return before, after, found
}

// BlockIn returns the lines of planke's block in a file.
func BlockIn(content []byte) string {
	_, rest, _ := cutLine(content, blockStart)
	lines, _, _ := cutLine(rest, blockEnd)
	return strings.ReplaceAll(string(lines), "\r\n", "\n")
}

// With returns the content with the block that an entry needs.
func (b Block) With(path string, content []byte, e Entry) ([]byte, error) {
	rest, err := b.Without(path, content)
	if err != nil {
		return nil, err
	}
	lines, err := b(e, string(rest))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s %w", path, err)
	case lines == BlockIn(content):
		return content, nil
	case len(rest) > 0 && !bytes.HasSuffix(rest, []byte("\n")):
		rest = append(slices.Clone(rest), '\n')
	}
	return slices.Concat(rest, []byte(blockStart+"\n"+lines+blockEnd+"\n")), nil
}

// Without returns the content without the block.
func (Block) Without(path string, content []byte) ([]byte, error) {
	before, rest, started := cutLine(content, blockStart)
	_, after, ended := cutLine(rest, blockEnd)
	switch {
	case !started:
		return content, nil
	case !ended:
		return nil, fmt.Errorf("%s lacks the line %q; put it back", path, blockEnd)
	case len(before)+len(after) == 0:
		return nil, nil
	}
	return slices.Concat(before, after), nil
}

// QuoteTOML returns a TOML string.
func QuoteTOML(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes, and TOML has JSON's escapes
	return string(quoted)
}

// Setting returns the value at a dotted path in a host's JSON file, if it has one.
func Setting[T any](file, name string) (value T, ok bool) {
	keys := strings.Split(name, ".")
	content, _ := read(file) // the host cannot read it either
	// Hooks look settings up, and most files can be left unparsed.
	text := config.Decode(content)
	if !bytes.Contains(text, []byte(keys[0]+`"`)) && !bytes.Contains(text, []byte(`\u`)) {
		return value, false
	}
	d, err := config.Parse(file, content)
	if err == nil {
		ok, err = d.Get(&value, keys...)
	}
	return value, ok && err == nil
}

// Switch returns the value of a flag in the last file that sets it, and that file.
func Switch(name string, files ...string) (value bool, file string) {
	for _, file := range slices.Backward(files) {
		if value, ok := Setting[bool](file, name); ok {
			return value, file
		}
	}
	return false, ""
}

// SetOtherThan reports a switch that has any but the good value in the last file that
// sets it. A host may take 0 or "false" for false.
func (m *Machine) SetOtherThan(good bool, name string, files ...string) *Problem {
	for _, file := range slices.Backward(files) {
		switch value, set := Setting[any](file, name); {
		case value == good:
			return nil
		case set:
			return m.SwitchesOff(file, name)
		}
	}
	return nil
}

// SwitchesOff reports that a setting in a file switches hooks off.
func (m *Machine) SwitchesOff(file, name string) *Problem {
	return &Problem{Cause: m.Short(file) + " switches hooks off with " + name, Fix: "remove that setting"}
}

// NotStrictJSON reports a file that planke reads and its host silently skips. The host
// knows only the given byte order marks.
func (m *Machine) NotStrictJSON(file string, marks ...string) *Problem {
	data, _ := read(file)
	text := config.Decode(data)
	knownMark := slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) })
	switch {
	case !json.Valid(text):
		cause := m.Short(file) + " has comments or trailing commas, so the host ignores all of it"
		return &Problem{Cause: cause, Fix: "remove them"}
	case !bytes.Equal(text, data) && !knownMark:
		cause := m.Short(file) + " begins with a byte order mark, so the host ignores all of it"
		return &Problem{Cause: cause, Fix: "save it as UTF-8 without one"}
	}
	return nil
}

// BadOption reports one of these options among those that the host is to start with.
func (m *Machine) BadOption(names ...string) *Problem {
	for _, name := range names {
		if HasOption(m.Args, name) {
			return &Problem{Cause: name + " switches planke off", Fix: "leave it out"}
		}
	}
	return nil
}

// BadSwitchVariable reports one of these variables that is set to true.
func (m *Machine) BadSwitchVariable(names ...string) *Problem {
	for _, name := range names {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(m.Getenv(name))) {
			return &Problem{Cause: name + " switches planke off", Fix: "unset it"}
		}
	}
	return nil
}

// ShellVariables returns the variables that can keep a shell from running its script.
func ShellVariables() []string {
	return []string{"BASH_ENV", "SHELLOPTS", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES"}
}

// BadProjectVariable reports one of these variables among those that a project sets.
func (m *Machine) BadProjectVariable(set map[string]string, names ...string) *Problem {
	for _, name := range names {
		if file := set[name]; file != "" {
			return &Problem{Cause: m.Short(file) + " sets " + name + ", which can switch planke off", Fix: "remove it there"}
		}
	}
	return nil
}

// SharedAndLocal returns the shared and the private settings in a folder.
func SharedAndLocal(dir string) []string {
	return []string{filepath.Join(dir, "settings.json"), filepath.Join(dir, "settings.local.json")}
}
