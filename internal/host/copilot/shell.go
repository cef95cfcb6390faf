package copilot

// Copilot asks about any script that sources a file, whatever the user has allowed.
// So the prefix is for sessions that allow everything. In the others, planke start has
// bash read a file first (BASH_ENV) that hands the command to planke.
//
// Copilot drops a new command from a reply that asks. So a hook of its own adds the
// prefix, before the one that judges.

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"os"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/sandbox"
)

const (
	shellArgument   = "--copilot-shell"
	sessionVariable = "COPILOT_AGENT_SESSION_ID" // which commands have, and hooks do not

	// keyVariable holds the key of the notes. A subagent's shell knows no ID that the hook knows.
	keyVariable = "PLANKE_START"
)

func bashEnvFile(getenv func(string) string) string {
	return host.Below(place.State(getenv), host.ShellFolder, "copilot-bash-env")
}

// launch leaves a BASH_ENV of the user's in place. It sets none if an option says whether
// bash is to read it: the hook would take the variable for a sandbox.
func launch(m *host.Machine, in host.Installation) (args, env []string, err error) {
	file := bashEnvFile(m.Getenv)
	usersOwn := cmp.Or(m.Getenv("BASH_ENV"), file) != file
	if !in.Sandbox || usersOwn || host.HasOption(m.Args, "--bash-env", "--no-bash-env") {
		return m.Args, nil, nil
	}
	err = host.WriteShellFile(file, `[ -z "$`+sessionVariable+`" ] || [ -n "$COPILOT_HOOK_DIR" ] || `+
		`exec %s `+shellArgument+` "$BASH" "$BASH_EXECUTION_STRING"`)
	return append([]string{"--bash-env=on"}, m.Args...), []string{"BASH_ENV=" + file, keyVariable + "=" + rand.Text()}, err
}

func wrap(h *host.Hook, payload host.Object, req live.Request) host.Wrapping {
	_, named := payload["toolArgs"].(host.Object)
	if !named || host.Text(payload, "toolName") != "bash" {
		return host.Bare
	}
	starter := host.Starter()
	dir := spec.Copilot.UserDir(h.Getenv)
	ownSandbox, _ := host.Switch("sandbox.enabled", host.Below(dir, "settings.json"))
	ownSandbox = ownSandbox || host.HasOption(starter.Args, "--sandbox")
	transcript := host.Below(dir, "session-state", req.Session, "events.jsonl")
	switch viaBashEnv := h.Getenv("BASH_ENV") == bashEnvFile(h.Getenv); {
	case viaBashEnv && ownSandbox:
		return host.Nested
	case viaBashEnv:
		return host.ByShell
	case !h.PrefixOnly && h.HasPrefix(req):
		return host.ByPrefix
	case h.PrefixOnly && !ownSandbox && allowsAll(transcript, starter.Args):
		return host.ByPrefix
	}
	return host.Bare
}

// allowsAll reports whether a session allows every tool, path and URL: by its latest
// change of mind or, until it has written one down, by its options.
func allowsAll(transcript string, args []string) bool {
	var event struct {
		Data struct{ AllowAllPermissions bool }
	}
	if json.Unmarshal(host.LastLineWith(transcript, `"type":"session.permissions_changed"`), &event) == nil {
		return event.Data.AllowAllPermissions
	}
	return host.HasOption(args, "--allow-all", "--yolo")
}

func standIn(h *host.Host, args []string) error {
	if len(args) != 4 || args[1] != shellArgument {
		return nil
	}
	shell, command := args[2], args[3]
	run, err := h.Noted(os.Getenv, os.Getenv(keyVariable), command)
	if err != nil {
		return err
	}
	_ = os.Unsetenv("BASH_ENV") // the name is valid
	return sandbox.Exec(run, shell, []string{shell, "--norc", "--noprofile", "-c", command})
}
