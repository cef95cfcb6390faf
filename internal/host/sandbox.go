package host

import (
	"context"
	"fmt"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox"
)

// decide is the guard's Decide, with the sandbox in mind where the call will run
// in it.
func (h *Hook) decide(ctx context.Context, req live.Request) live.Result {
	if req.Host != "claude" || req.Call.Tool != rule.Bash || !sandbox.WrapsClaude(h.getenv) {
		return h.guard.Decide(ctx, req)
	}
	confined := sandbox.For(req)
	req.Hides = sandbox.Hides(h.guard, confined)
	result := h.guard.Decide(ctx, req)
	if result.Action == rule.Deny {
		return result
	}
	// Without the note the command is confined as the default agent's.
	if err := sandbox.Expect(h.getenv, confined); err != nil && req.Call.Agent != "" {
		return h.guard.Fail(req, fmt.Errorf("the sandbox cannot be told whose command this is: %w", err))
	}
	return result
}
