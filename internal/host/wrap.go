package host

// This file gets a command into the sandbox. Where a host lets planke stand in for
// its shell, the command's text stays as it is. Elsewhere the hook puts a prefix
// before it:
//
//	. ~/.local/state/planke/shell/enter KEY; npm test
//
// The host's own rules still see each command of the script, and the sourced file
// replaces the shell by planke before any of them runs.

import (
	"bytes"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/sandbox"
	"github.com/leitplanke/planke/internal/text"
)

// A Wrapping is the way in which a command gets into the sandbox.
type Wrapping uint8

// The wrappings.
const (
	Bare     Wrapping = iota // it does not
	ByShell                  // the host starts planke in place of its shell
	ByPrefix                 // the hook puts a prefix before the command
	Nested                   // as ByShell, but inside the host's own sandbox, where less holds
)

// ShellFolder is the folder in planke's state for the files that hosts' shells start or read.
const ShellFolder = "shell"

// EnterArgument is planke's first argument when the prefix starts it. The host's
// name, the key, the shell and its script follow.
const EnterArgument = "--enter"

// EnterCommand returns the words with which the prefix begins, or "" if there is
// no state folder.
func (h *Host) EnterCommand(getenv func(string) string) string {
	if file := h.enterFile(getenv); file != "" {
		return ". " + text.Quote(file)
	}
	return ""
}

func (h *Host) enterFile(getenv func(string) string) string {
	return Below(place.State(getenv), ShellFolder, h.Name)
}

// prefixKey returns the key in the prefix of a request's command, and that command. A
// host may trim it and set it in a script of its own, so the key holds its length.
func prefixKey(req live.Request) (key, command string) {
	command = strings.TrimSpace(Text(req.Call.Input, "command"))
	sum := fnv.New32a()
	sum.Write([]byte(req.Session))
	return fmt.Sprintf("%08x-%d", sum.Sum32(), len(command)), command
}

// prefixed returns a request's command with the prefix, and writes the file that this names.
func (h *Hook) prefixed(req live.Request) (string, error) {
	key, command := prefixKey(req)
	arguments := h.host.Name + ` "$1" "${BASH:-$ZSH_ARGZERO}" "${BASH_EXECUTION_STRING-$ZSH_EXECUTION_STRING}"`
	err := WriteShellFile(h.host.enterFile(h.Getenv), "exec %s "+EnterArgument+" "+arguments)
	return h.host.EnterCommand(h.Getenv) + " " + key + "; " + command, err
}

// HasPrefix reports whether a request's command begins with the prefix.
func (h *Hook) HasPrefix(req live.Request) bool {
	_, found := h.cutPrefix(Text(req.Call.Input, "command"))
	return found
}

func (h *Hook) cutPrefix(prefixed string) (command string, found bool) {
	rest, entered := strings.CutPrefix(prefixed, h.host.EnterCommand(h.Getenv)+" ")
	key, command, ended := strings.Cut(rest, "; ")
	return command, entered && ended && strings.Trim(key, "0123456789abcdef-") == ""
}

// OtherHook returns what the protocol's function of that name does, or "".
func (h *Host) OtherHook(start string, getenv func(string) string) string {
	if h.Protocol == nil || h.Protocol.OtherHook == nil {
		return ""
	}
	return h.Protocol.OtherHook(start, getenv)
}

func (h *Hook) noteKey(session string) string {
	if key := h.host.Protocol.NoteKey; key != nil {
		return key(h.Getenv)
	}
	return session
}

// prepareRun leaves the note that the sandbox needs, and returns the command with
// its prefix if it needs one.
func (h *Hook) prepareRun(wrapping Wrapping, req live.Request, result live.Result) (prefixed string, err error) {
	key, command := h.noteKey(req.Session), Text(req.Call.Input, "command")
	switch wrapping {
	case Bare:
		return "", nil
	case ByPrefix:
		key, command = prefixKey(req)
		prefixed, err = h.prefixed(req)
		result.Run.Recorded = !req.Wrapped
	}
	// The note of the hook that had the call first knows what a person said to it.
	noted := result.Echo && len(readNotes(h.Getenv, key, commandTopic(command))) > 0
	if err == nil && !noted {
		err = leaveNote(h.Getenv, key, command, note{Run: result.Run, Thread: req.Thread, Stamp: req.Stamp})
	}
	return prefixed, err
}

// WriteShellFile sees to it that a file in the [ShellFolder] holds a line of
// shell, in which %s stands for this program.
func WriteShellFile(file, format string) error {
	if file == "" {
		return errors.New("there is no folder for planke's state; set HOME or XDG_STATE_HOME")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	content := fmt.Appendf(nil, "# Written by planke: runs an agent's command in the sandbox.\n"+format+"\n",
		text.Quote(self))
	if old, _ := os.ReadFile(file); bytes.Equal(old, content) {
		return nil
	}
	return atomicfile.Write(file, content, 0o600)
}

// removePrefix takes the prefix off a request's command. An earlier hook may have
// put it there, or the model may have copied it.
func (h *Hook) removePrefix(req *live.Request) {
	command, found := h.cutPrefix(Text(req.Call.Input, "command"))
	if !found {
		return
	}
	req.Call.Input["command"] = command
	if original, ok := req.Call.Input[originalField].(Object); ok {
		original["command"] = command
	}
	for _, call := range req.Also {
		call.Input["command"] = command
	}
}

// WithCommand returns a tool's input with another command in it.
func WithCommand(input any, command string) Object {
	changed := Object{}
	if fields, ok := input.(Object); ok {
		maps.Copy(changed, fields)
	}
	changed["command"] = command
	return changed
}

// Enter runs a script that has the prefix in it, without the prefix. Like
// [sandbox.Exec] it returns only with an error.
func (h *Host) Enter(key, shell, script string) error {
	if script == "" || shell == "" {
		return errors.New("the sandbox needs bash or zsh; send the command again without choosing a shell")
	}
	if err := h.restoreHooksVariables(); err != nil {
		return err
	}
	before, after, found := strings.Cut(script, h.EnterCommand(os.Getenv)+" "+key+"; ")
	_, digits, _ := strings.Cut(key, "-")
	length, err := strconv.ParseUint(digits, 10, 31)
	if !found || err != nil {
		return errors.New("the agent has altered the command since it was judged; ask the user to run: planke doctor")
	}
	run, noted := takeNote(os.Getenv, key, after[:min(int(length), len(after))])
	if !noted {
		if len(readNotes(os.Getenv, key, "")) == 0 {
			return errors.New("this command has not been judged; send it again")
		}
		// Another hook has rewritten what follows the prefix.
		if run, err = h.Noted(os.Getenv, key, before+after); err != nil {
			return err
		}
	}
	shell = FindShell(filepath.Clean(strings.TrimPrefix(shell, "-")))
	return sandbox.Exec(run, shell, []string{shell, "-c", before + after})
}
