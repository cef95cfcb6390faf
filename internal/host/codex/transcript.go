package codex

import (
	"cmp"
	"encoding/json"
	"net/url"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
)

func transcriptDirs(_ string, getenv func(string) string) []string {
	if dir := spec.Codex.UserDir(getenv); dir != "" {
		return []string{host.Below(dir, "sessions")}
	}
	return nil
}

// An item is the payload of a line of a transcript.
type item struct {
	Type, ID, Name, Cwd, Arguments string
	Input, Action                  any
	CallID                         string `json:"call_id"`
	Item                           struct {
		Type, ID, Cwd string
		Command       []any
	}
}

// maxSeen bounds the calls that are remembered, because Codex may record them twice.
const maxSeen = 256

func transcriptLines(r host.Recorder) func(kind string, line []byte) error {
	var dir string
	seen := map[string]bool{}
	at := func(session, cwd string) bool {
		dir = cmp.Or(cwd, dir)
		return r.At(session, cwd)
	}
	use := func(tool string, input any) error {
		calls, err := host.NewUse(tool, input, dir).Calls(tools)
		r.Use("", calls) // Codex records no answers
		return err
	}
	return func(kind string, line []byte) error {
		var row struct{ Payload *item }
		if err := host.DecodeLine(line, &row); err != nil || row.Payload == nil {
			return cmp.Or(err, host.ErrOtherHost)
		}
		if len(seen) > maxSeen {
			clear(seen)
		}
		switch p := row.Payload; {
		case kind == "session_meta", kind == "turn_context":
			at(p.ID, p.Cwd)
		case p.Type == "function_call":
			seen[p.CallID] = true
			if err := json.Unmarshal([]byte(p.Arguments), &p.Input); err != nil {
				return err
			}
			return use(p.Name, p.Input)
		case p.Type == "custom_tool_call" && p.Name == "apply_patch":
			return use(p.Name, p.Input)
		case p.Type == "local_shell_call":
			seen[p.CallID] = true
			return use("local_shell", p.Action)
		case p.Item.Type == "CommandExecution" && !seen[p.Item.ID]: // started from a script
			if cwd, err := url.Parse(p.Item.Cwd); err == nil && at("", cwd.Path) {
				return use("shell", host.Object{"command": p.Item.Command})
			}
		}
		return nil
	}
}

// A turn is what Codex records of its settings when a turn begins. No payload has them.
type turn struct {
	ApprovalPolicy any                   `json:"approval_policy"`
	SandboxPolicy  struct{ Type string } `json:"sandbox_policy"`
}

// currentTurn returns the settings of a transcript's last turn, or none.
func currentTurn(transcript string) turn {
	var row struct{ Payload turn }
	_ = json.Unmarshal(host.LastLineWith(transcript, `"type":"turn_context"`), &row) // or there is no such line
	return row.Payload
}
