package install

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/leitplanke/planke/internal/config"
)

const codexReview = "start codex and trust the hook in its review (or /hooks); until then it skips the hook without a word"

func codex() *Host {
	return &Host{
		Name: "codex", userFile: "hooks.json", projectFile: ".codex/hooks.json",
		folder: func(m *Machine) string { return m.folder("CODEX_HOME", ".codex") },
		format: &hookFormat{
			host: "codex", event: "PreToolUse", grouped: true, key: "command",
			fields: config.Map{{Key: "timeout", Value: timeout}, {Key: "onFailure", Value: "block"}},
		},
		Gaps: []string{
			"an ask has no prompt: it goes to planke console, or is refused",
			"text typed into a running shell is unseen (--disable unified_exec_tty forbids such shells)",
			"web search is unseen",
		},
		todo: func(*Machine, Scope) string { return codexReview },
		switchedOff: func(m *Machine, file string, _ Scope) *Problem {
			if data, _ := read(file); bytes.HasPrefix(data, []byte("\ufeff")) {
				return problem(m.Short(file)+" begins with a byte order mark, so Codex ignores all of it", "save it as UTF-8 without one")
			}
			return m.notStrictJSON(file)
		},
		inquire: codexSkipsHook,
	}
}

// codexSkipsHook asks Codex itself, which alone can tell whether its record
// of the review still fits the hook.
func codexSkipsHook(m *Machine, file string, _ Scope) *Problem {
	hooks, err := codexHooks(m.Dir)
	if err != nil {
		return problem("cannot ask codex whether it has reviewed the hook: "+err.Error(), "put a current codex on PATH")
	}
	for _, h := range hooks {
		switch {
		case !sameFile(h.SourcePath, file) || !strings.Contains(h.Command, " hook codex"):
		case !h.Enabled:
			return problem("the hook is disabled in Codex", "enable it with /hooks")
		case h.TrustStatus != "trusted" && h.TrustStatus != "managed":
			return problem("Codex has not reviewed the hook as it now is", codexReview)
		default:
			return nil
		}
	}
	return problem("Codex does not load "+m.Short(file), "trust the project in Codex, and see that its config.toml leaves the hooks feature on")
}

type codexHook struct {
	SourcePath, Command, TrustStatus string
	Enabled                          bool
}

// codexHooks returns the hooks that Codex finds for a folder.
func codexHooks(dir string) ([]codexHook, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := command(ctx, "codex", "app-server")
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer func() {
		cancel()
		_ = cmd.Wait()
	}()
	quoted, _ := json.Marshal(dir) // a string always encodes
	fmt.Fprintf(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"planke","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%s]}}
`, quoted)
	for replies := json.NewDecoder(out); ; {
		var reply struct {
			ID     any
			Result struct{ Data []struct{ Hooks []codexHook } }
		}
		if err := replies.Decode(&reply); err != nil {
			return nil, errors.New("it gave no answer")
		}
		if reply.ID == 2.0 {
			if len(reply.Result.Data) == 0 {
				return nil, errors.New("it lists no hooks")
			}
			return reply.Result.Data[0].Hooks, nil
		}
	}
}
