package install

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/text"
)

// timeout is how many seconds a host waits for the hook, and so for the console.
const timeout = 600

// A hookFormat is a settings file with a list of hooks under "hooks" and an event.
type hookFormat struct {
	host, event string

	grouped bool       // whether the list holds groups, each with its own "hooks"
	key     string     // of the command
	fields  config.Map // the hook's other fields
	tail    string     // shell text after the command
	version int        // that the file must state, if any
}

func (f *hookFormat) command(program string, scope Scope) string {
	// Gemini expands $NAME in its settings, within quotes too.
	command := strings.ReplaceAll(text.Quote(program), "$", "$''") + f.arguments()
	if scope == Project {
		command += " --project"
	}
	return command + f.tail
}

func (f *hookFormat) arguments() string {
	return " hook " + f.host + " --timeout " + strconv.Itoa(timeout)
}

// programIn returns the planke that a command starts, or "". It knows one by
// the arguments that install writes, or by its name.
func (f *hookFormat) programIn(command string) string {
	end := strings.LastIndex(command, " hook "+f.host)
	if end < 0 {
		return ""
	}
	program := strings.NewReplacer(`$''`, "$", `'\''`, "'", "'", "").Replace(command[:end])
	if strings.HasPrefix(command[end:], f.arguments()) || strings.HasSuffix(strings.TrimSuffix(program, `"`), "planke") {
		return program
	}
	return ""
}

// An entry is one of planke's hooks in a file.
type entry struct {
	path     []string
	fields   map[string]any
	program  string
	filtered bool // whether its group leaves tools out
}

func (f *hookFormat) find(d *config.Document) (found []entry, err error) {
	visit := func(hook any, filtered bool, path ...string) {
		fields, _ := hook.(map[string]any)
		command, _ := fields[f.key].(string)
		if program := f.programIn(command); program != "" {
			found = append(found, entry{slices.Concat([]string{"hooks", f.event}, path), fields, program, filtered})
		}
	}
	var list []any
	_, err = d.Get(&list, "hooks", f.event)
	for i, item := range list {
		if !f.grouped {
			visit(item, false, strconv.Itoa(i))
			continue
		}
		group, _ := item.(map[string]any)
		matcher, _ := group["matcher"].(string)
		hooks, _ := group["hooks"].([]any)
		for j, hook := range hooks {
			visit(hook, !slices.Contains([]string{"", "*", ".*"}, matcher), strconv.Itoa(i), "hooks", strconv.Itoa(j))
		}
	}
	return found, err
}

func (f *hookFormat) open(path string, content []byte) (*config.Document, []entry, error) {
	d, err := config.Parse(path, content)
	if err != nil {
		return nil, nil, err
	}
	found, err := f.find(d)
	return d, found, err
}

func (f *hookFormat) program(path string, content []byte) (string, error) {
	_, found, err := f.open(path, content)
	if len(found) == 0 {
		return "", err
	}
	return found[0].program, nil
}

func (f *hookFormat) with(path string, old []byte, program string, scope Scope) ([]byte, error) {
	d, found, err := f.open(path, old)
	if err != nil {
		return nil, err
	}
	var stated any
	if ok, _ := d.Get(&stated, "version"); f.version != 0 && !ok {
		err = d.Set(f.version, "version")
	}
	hook := slices.Concat(config.Map{{Key: "type", Value: "command"}, {Key: f.key, Value: f.command(program, scope)}}, f.fields)
	switch {
	case err != nil:
	case len(found) != 1 || found[0].filtered:
		var item any = hook
		if f.grouped {
			item = config.Map{{Key: "hooks", Value: []any{hook}}}
		}
		err = errors.Join(f.remove(d, found), d.Append(item, "hooks", f.event))
	case !equalJSON(hook, found[0].fields):
		err = d.Set(hook, found[0].path...) // in place: Codex knows its hooks by position
	}
	return d.Bytes(), err
}

func equalJSON(m config.Map, fields map[string]any) bool {
	var decoded map[string]any
	data, err := json.Marshal(m)
	return err == nil && json.Unmarshal(data, &decoded) == nil && reflect.DeepEqual(decoded, fields)
}

func (f *hookFormat) without(path string, old []byte) ([]byte, error) {
	d, found, err := f.open(path, old)
	if err != nil || len(found) == 0 {
		return old, err
	}
	if err := f.remove(d, found); err != nil {
		return nil, err
	}
	switch strings.Join(strings.Fields(string(d.Bytes())), "") {
	case "{}", `{"version":` + strconv.Itoa(f.version) + "}":
		return nil, nil
	}
	return d.Bytes(), nil
}

// remove takes out the entries, and each list and group that held nothing else.
func (f *hookFormat) remove(d *config.Document, found []entry) error {
	for _, e := range slices.Backward(found) {
		path := e.path
		for len(path) > 1 && holdsOne(d, path[:len(path)-1]) {
			if path = path[:len(path)-1]; len(path) > 1 && path[len(path)-1] == "hooks" {
				path = path[:len(path)-1] // a group is nothing without its hooks
			}
		}
		if err := d.Remove(path...); err != nil {
			return err
		}
	}
	return nil
}

func holdsOne(d *config.Document, path []string) bool {
	var value any
	ok, err := d.Get(&value, path...)
	return ok && err == nil && reflect.ValueOf(value).Len() == 1
}

// probe sends a payload that names no tool, which a sound hook denies.
func (f *hookFormat) probe(program string, scope Scope) error {
	return wantDeny("{}", "/bin/sh", "-c", f.command(program, scope))
}
