package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/leitplanke/planke/internal/host"
)

// inquire asks Codex itself, which alone can tell whether its record of the review
// still fits the hooks.
func inquire(m *host.Machine, in host.Installation) *host.Problem {
	var options []string
	if m.Starting {
		options = hooksOn()
	}
	hooks, err := listHooks(m.Start, options)
	if err != nil {
		cause := "cannot ask codex whether it has reviewed the hook: " + err.Error()
		return &host.Problem{Cause: cause, Fix: "put a current codex on PATH"}
	}
	skipsReview, loaded := host.HasOption(m.Args, "--dangerously-bypass-hook-trust"), false
	for _, h := range hooks {
		reviewed := h.TrustStatus == "trusted" || h.TrustStatus == "managed"
		switch {
		case !host.SameFile(h.SourcePath, in.File) || !strings.Contains(h.Command, " hook codex"):
		case !h.Enabled:
			return &host.Problem{Cause: "the hook is disabled in Codex", Fix: "enable it with /hooks"}
		case !reviewed && !skipsReview:
			return &host.Problem{Cause: "Codex has not reviewed the hook as it now is", Fix: review}
		default:
			loaded = true
		}
	}
	if loaded {
		return nil
	}
	return &host.Problem{
		Cause: "Codex does not load " + m.Short(in.File),
		Fix:   "trust the project in Codex, and see that its config.toml leaves the hooks feature on",
	}
}

type listedHook struct {
	SourcePath, Command, TrustStatus string
	Enabled                          bool
}

// listHooks returns the hooks that Codex finds for a folder.
func listHooks(dir string, options []string) ([]listedHook, error) {
	ctx, cancel := context.WithTimeout(context.Background(), host.Patience)
	defer cancel()
	cmd := host.Command(ctx, "codex", append(options, "app-server")...)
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
			Result struct {
				Data []struct{ Hooks []listedHook }
			}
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
