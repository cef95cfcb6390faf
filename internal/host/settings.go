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
	if free := value == nil || value == "" || f.Ours(value); free && !reflect.DeepEqual(value, want) {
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
	blockStart = "# Written by planke install, and removed by planke uninstall.\n"
	blockEnd   = "# End of planke's part.\n"
)

// BlockIn returns the lines of planke's block in a file.
func BlockIn(content []byte) string {
	_, rest, _ := strings.Cut(string(content), blockStart)
	lines, _, _ := strings.Cut(rest, blockEnd)
	return lines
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
	return slices.Concat(rest, []byte(blockStart+lines+blockEnd)), nil
}

// Without returns the content without the block.
func (Block) Without(path string, content []byte) ([]byte, error) {
	before, rest, started := bytes.Cut(content, []byte(blockStart))
	_, after, ended := bytes.Cut(rest, []byte(blockEnd))
	switch {
	case !started:
		return content, nil
	case !ended:
		return nil, fmt.Errorf("%s lacks the line %q; put it back", path, strings.TrimSpace(blockEnd))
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

// SetTo reports a switch that has the bad value in the last file that sets it.
func (m *Machine) SetTo(bad bool, name string, files ...string) *Problem {
	if value, file := Switch(name, files...); file != "" && value == bad {
		return &Problem{Cause: m.Short(file) + " switches hooks off with " + name, Fix: "remove that setting"}
	}
	return nil
}

// NotStrictJSON reports a file that planke reads and its host silently skips.
func (m *Machine) NotStrictJSON(file string) *Problem {
	if data, _ := read(file); !json.Valid(config.Decode(data)) {
		cause := m.Short(file) + " has comments or trailing commas, so the host ignores all of it"
		return &Problem{Cause: cause, Fix: "remove them"}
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

// BadProjectVariable reports a variable among those that a project sets which keeps
// the hook from running: one of the names, or one that runs code in the hook's shell.
func (m *Machine) BadProjectVariable(set map[string]string, names ...string) *Problem {
	for _, name := range append(names, "BASH_ENV", "SHELLOPTS", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES") {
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
