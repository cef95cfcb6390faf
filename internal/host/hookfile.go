package host

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/text"
)

// HookTimeout is how many seconds a host waits for the hook, and so for the console.
const HookTimeout = 600

// namePrefix begins the name of a hook that a project cannot guess, and so cannot
// put on a list of disabled hooks.
const namePrefix = "planke-"

func newName(scope Scope) string {
	if scope == Project {
		return "planke"
	}
	return namePrefix + strings.ToLower(rand.Text()[:10])
}

// A HookCommand is the shell command by which a host starts the hook.
type HookCommand struct {
	Host string
	Tail string // shell text after it
}

// Text returns the command for an entry.
func (c HookCommand) Text(e Entry) string {
	// Gemini expands $NAME in its settings, within quotes too.
	command := strings.ReplaceAll(text.Quote(e.Program), "$", "$''") + c.arguments() + e.Scope.Flag()
	if e.Results {
		command += " --results"
	}
	if e.Sandbox {
		command += " --sandbox"
	}
	return command + c.Tail
}

func (c HookCommand) arguments() string {
	return " hook " + c.Host + " --timeout " + strconv.Itoa(HookTimeout)
}

// Entry returns what a command starts; it has no Program if that is not planke.
// It knows planke by the arguments that install writes, or by its name.
func (c HookCommand) Entry(command string) Entry {
	end := strings.LastIndex(command, " hook "+c.Host)
	if end < 0 {
		return Entry{}
	}
	program := strings.NewReplacer(`$''`, "$", `'\''`, "'", "'", "").Replace(command[:end])
	byName := strings.HasSuffix(strings.TrimSuffix(program, `"`), "planke")
	if !byName && !strings.HasPrefix(command[end:], c.arguments()) {
		return Entry{}
	}
	args := strings.Fields(command[end:])
	return Entry{Program: program, Results: HasOption(args, "--results"), Sandbox: HasOption(args, "--sandbox")}
}

// Probe sends a payload that names no tool, which a sound hook denies.
func (c HookCommand) Probe(e Entry) error { return WantDeny("{}", "/bin/sh", "-c", c.Text(e)) }

// A HookFile is the format of a JSON file with lists of hooks under "hooks".
type HookFile struct {
	HookCommand

	// Events are those that the hook is for, first the one before a tool's use.
	Events []string

	// Fields returns the hook's fields for an event, other than its type and command.
	Fields func(event string, e Entry) config.Map

	Grouped bool   // a list holds groups, each with its own "hooks"
	Key     string // of the command
	Version int    // that the file must state, if any
	Prefix  bool   // a hook that only adds the prefix comes first; see [Hook.PrefixOnly]
	More    []Part // the other settings that planke needs
}

// Parts returns a part for each event, and then the other settings.
func (f *HookFile) Parts() (parts []Part) {
	for _, event := range f.Events {
		parts = append(parts, hookList{f, event})
	}
	return append(parts, f.More...)
}

// Find returns the entry for the first event.
func (f *HookFile) Find(path string, content []byte) (Entry, error) {
	_, found, err := hookList{f, f.Events[0]}.open(path, content)
	if len(found) == 0 {
		return Entry{}, err
	}
	return found[len(found)-1].Entry, nil
}

// A hookList is the list of hooks for one event.
type hookList struct {
	*HookFile
	event string
}

// A listedHook is one of planke's hooks in a list.
type listedHook struct {
	Entry
	path     []string
	fields   Object
	filtered bool // its group leaves tools out
}

func (l hookList) open(path string, content []byte) (d *config.Document, found []listedHook, err error) {
	if d, err = config.Parse(path, content); err != nil {
		return nil, nil, err
	}
	visit := func(hook any, filtered bool, path ...string) {
		fields, _ := hook.(Object)
		if e := l.Entry(Text(fields, l.Key)); e.Program != "" {
			e.Name = Text(fields, "name")
			found = append(found, listedHook{e, slices.Concat([]string{"hooks", l.event}, path), fields, filtered})
		}
	}
	var list []any
	_, err = d.Get(&list, "hooks", l.event)
	for i, item := range list {
		if !l.Grouped {
			visit(item, false, strconv.Itoa(i))
			continue
		}
		group, _ := item.(Object)
		filtered := !slices.Contains([]string{"", "*", ".*"}, Text(group, "matcher"))
		hooks, _ := group["hooks"].([]any)
		for j, hook := range hooks {
			visit(hook, filtered, strconv.Itoa(i), "hooks", strconv.Itoa(j))
		}
	}
	return d, found, err
}

func (l hookList) With(path string, old []byte, e Entry) ([]byte, error) {
	d, found, err := l.open(path, old)
	if err != nil {
		return nil, err
	}
	var stated any
	if ok, _ := d.Get(&stated, "version"); l.Version != 0 && !ok {
		err = d.Set(l.Version, "version")
	}
	commands := []string{l.Text(e)}
	if l.Prefix && e.Sandbox && l.event == l.Events[0] {
		commands = []string{l.Text(e) + " --prefix", l.Text(e)}
	}
	// Hooks that are there stay in place: Codex knows them by their position.
	if len(found) != len(commands) || slices.ContainsFunc(found, func(h listedHook) bool { return h.filtered }) {
		err, found = errors.Join(err, removeHooks(d, found)), nil
	}
	for i, command := range commands {
		hook := append(config.Map{{Key: "type", Value: "command"}, {Key: l.Key, Value: command}}, l.Fields(l.event, e)...)
		switch {
		case err != nil:
		case found == nil && l.Grouped:
			err = d.Append(config.Map{{Key: "hooks", Value: []any{hook}}}, "hooks", l.event)
		case found == nil:
			err = d.Append(hook, "hooks", l.event)
		case !equalJSON(hook, found[i].fields):
			err = d.Set(hook, found[i].path...)
		}
	}
	return d.Bytes(), err
}

func equalJSON(m config.Map, fields Object) bool {
	var decoded Object
	data, err := json.Marshal(m)
	return err == nil && json.Unmarshal(data, &decoded) == nil && reflect.DeepEqual(decoded, fields)
}

func (l hookList) Without(path string, old []byte) ([]byte, error) {
	d, found, err := l.open(path, old)
	if err != nil || len(found) == 0 {
		return old, err
	}
	if err := removeHooks(d, found); err != nil {
		return nil, err
	}
	if compact(d.Bytes()) == `{"version":`+strconv.Itoa(l.Version)+"}" {
		return nil, nil
	}
	return unlessEmpty(d), nil
}

// removeHooks takes out the hooks, and each list and group that held nothing else.
func removeHooks(d *config.Document, found []listedHook) error {
	for _, hook := range slices.Backward(found) {
		path := outermostSole(d, hook.path)
		if inGroup := len(path) > 1 && path[len(path)-1] == "hooks"; inGroup {
			path = outermostSole(d, path[:len(path)-1]) // a group is nothing without its hooks
		}
		if err := d.Remove(path...); err != nil {
			return err
		}
	}
	return nil
}
