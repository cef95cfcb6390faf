package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host"
)

const review = "start codex and trust the hooks in its review (or /hooks); until then it skips them without a word"

func setup() host.Setup {
	return host.Setup{
		UserFile: "hooks.json", ProjectFile: ".codex/hooks.json", SystemFile: "requirements.toml",
		Format: format,
		Todo: func(scope host.Scope) string {
			if scope == host.System {
				return ""
			}
			return review
		},
		SwitchedOff: switchedOff,
		Inquire:     inquire,
		Launch: func(m *host.Machine, _ host.Installation) (args, env []string, err error) {
			return append(hooksOn(), m.Args...), nil, nil
		},
		Gaps: []string{
			"an ask has no prompt: it goes to planke console, or is refused",
			"while Codex's own sandbox is on (any but -s danger-full-access), it takes the place of planke's; " +
				"undo still works, and masking once a command has ended",
			"text typed into a running shell is unseen (--disable unified_exec_tty forbids such shells)",
			"web search is unseen",
		},
	}
}

// hooksOn returns the options that outrank a project's config.toml.
func hooksOn() []string { return []string{"--enable", "hooks"} }

func events() []string { return []string{"PreToolUse", "PostToolUse"} }

func format(scope host.Scope) host.Format {
	command := host.HookCommand{Host: "codex"}
	if scope == host.System {
		return requirements{command}
	}
	return &host.HookFile{
		HookCommand: command, Events: events(), Grouped: true, Key: "command",
		Fields: func(string, host.Entry) config.Map {
			return config.Map{{Key: "timeout", Value: host.HookTimeout}, {Key: "onFailure", Value: "block"}}
		},
	}
}

func switchedOff(m *host.Machine, in host.Installation) *host.Problem {
	if in.Scope == host.System {
		return nil
	}
	for i, arg := range m.Args {
		disabled := arg == "hooks" && i > 0 && m.Args[i-1] == "--disable"
		if disabled || arg == "--disable=hooks" || strings.Contains(arg, "features.hooks=") {
			return &host.Problem{Cause: "an option switches hooks off", Fix: "leave out " + arg}
		}
	}
	return m.NotStrictJSON(in.File)
}

// requirements is the format of the administrator's requirements.toml.
type requirements struct{ host.HookCommand }

func (r requirements) Parts() []host.Part { return []host.Part{host.Block(r.lines)} }

func (r requirements) lines(e host.Entry, rest string) (string, error) {
	lines := "[features]\nhooks = true\n"
	// TOML allows a table once, so the administrator's own has to say the same.
	if words := strings.Fields(strings.ReplaceAll(rest, "=", " = ")); slices.Contains(words, "[features]") {
		if lines = ""; !strings.Contains(strings.Join(words, " "), " hooks = true") {
			return "", errors.New("has a table [features]; add the line `hooks = true` to it")
		}
	}
	for _, event := range events() {
		lines += fmt.Sprintf("\n[[hooks.%s]]\n[[hooks.%[1]s.hooks]]\ntype = \"command\"\ncommand = %s\n"+
			"timeout = %d\nonFailure = \"block\"\n", event, host.QuoteTOML(r.Text(e)), host.HookTimeout)
	}
	return lines, nil
}

func (r requirements) Find(_ string, content []byte) (host.Entry, error) {
	_, rest, _ := strings.Cut(host.BlockIn(content), "\ncommand = ")
	var command string
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&command) // or planke is not in it
	return r.Entry(command), nil
}
