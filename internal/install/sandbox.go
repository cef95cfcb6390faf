package install

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/opencode"
	"github.com/leitplanke/planke/internal/sandbox"
)

// A sandboxSwitch is the part of a host's file that runs its commands in the sandbox.
type sandboxSwitch interface {
	// set returns the file's content with the sandbox on or off.
	set(path string, content []byte, program string, on bool) ([]byte, error)
	// on reports whether the content has it on.
	on(path string, content []byte) bool
}

// with returns the host's file with planke in it.
func (h *Host) with(path string, old []byte, program string, scope Scope, sandboxed bool) ([]byte, error) {
	if h.sandbox == nil {
		return h.format.with(path, old, program, scope)
	}
	content, err := h.format.with(path, old, program, scope)
	if err != nil {
		return nil, err
	}
	return h.sandbox.set(path, content, program, sandboxed)
}

// without returns the host's file without planke.
func (h *Host) without(path string, content []byte) (_ []byte, err error) {
	if h.sandboxed(path, content) {
		if content, err = h.sandbox.set(path, content, "", false); err != nil {
			return nil, err
		}
	}
	return h.format.without(path, content)
}

func (h *Host) sandboxed(path string, content []byte) bool {
	return h.sandbox != nil && h.sandbox.on(path, content)
}

// CanSandbox reports whether the host lets planke wrap its commands.
func (h *Host) CanSandbox() bool { return h.sandbox != nil }

// Unsandboxed returns why the commands of a host that has planke installed do not
// run in the sandbox, or "" if they do.
func (h *Host) Unsandboxed(m *Machine) string {
	if h.sandbox == nil {
		return "this host has no sandbox of planke's"
	}
	why := "planke was installed with --no-sandbox"
	for _, file := range []string{h.File(m, User), h.File(m, Project), filepath.Join(m.Project, ".claude", "settings.local.json")} {
		content, _ := read(file)
		if _, isClaude := h.sandbox.(prefixSwitch); h.sandboxed(file, content) {
			why = ""
		} else if _, isSet := prefix(file, content); isClaude && isSet {
			why = m.Short(file) + " sets " + sandbox.ClaudeVariable + " to something else"
		}
	}
	return why
}

// pluginSwitch is a constant in OpenCode's plugin.
type pluginSwitch struct{}

func pluginLine(on bool) []byte { return fmt.Append(nil, "\nconst sandbox: boolean = ", on) }

func (pluginSwitch) set(_ string, content []byte, _ string, on bool) ([]byte, error) {
	return opencode.Seal(bytes.Replace(content, pluginLine(!on), pluginLine(on), 1)), nil
}

func (pluginSwitch) on(_ string, content []byte) bool {
	return bytes.Contains(content, pluginLine(true))
}

// prefixSwitch is a variable in Claude Code's settings.
type prefixSwitch struct{}

func prefix(path string, content []byte) (value string, ok bool) {
	if d, err := config.Parse(path, content); err == nil {
		ok, _ = d.Get(&value, "env", sandbox.ClaudeVariable)
	}
	return value, ok
}

func (prefixSwitch) on(path string, content []byte) bool {
	value, _ := prefix(path, content)
	return strings.HasSuffix(value, sandbox.ClaudeArgument)
}

func (s prefixSwitch) set(path string, content []byte, program string, on bool) ([]byte, error) {
	d, err := config.Parse(path, content)
	if err != nil {
		return nil, err
	}
	switch value, _ := prefix(path, content); {
	case value != "" && !s.on(path, content): // the user's own stays
	case on && value != program+sandbox.ClaudeArgument:
		err = d.Set(program+sandbox.ClaudeArgument, "env", sandbox.ClaudeVariable)
	case on || !s.on(path, content):
	case holdsOne(d, []string{"env"}):
		err = d.Remove("env")
	default:
		err = d.Remove("env", sandbox.ClaudeVariable)
	}
	return d.Bytes(), err
}
