package live

import (
	"errors"
	"fmt"
	"slices"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// UntrustedSave tells the user of rules that were saved but do not hold yet.
const UntrustedSave = "the project has other rules that are not trusted; run `planke trust` to make the saved ones hold"

// Saved is what came of saving grants.
type Saved struct {
	Grants    []SavedGrant
	Untrusted bool // the project was not trusted, so they do not hold yet
}

// A SavedGrant is a grant and the file that now holds it.
type SavedGrant struct {
	state.Grant
	Path string
}

// Save writes grants into a project's rules, and hosts into its planke.json. A
// trusted project stays trusted. A grant that cannot be saved does not stop the
// others.
func Save(project string, getenv func(string) string, grants []state.Grant) (saved Saved, _ error) {
	lock, err := state.Open(getenv).LockRules()
	if err != nil {
		return saved, err
	}
	defer lock.Close()
	trusted := NewReview(project, getenv).Trusted()
	var errs []error
	for _, grant := range grants {
		change, err := changeFor(New(getenv).Rules(project).Config, grant)
		if err == nil {
			err = change.Apply()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s %q is not saved: %w", grant.Permission, grant.Pattern, err))
			continue
		}
		saved.Grants = append(saved.Grants, SavedGrant{grant, change.Path})
	}
	if len(saved.Grants) > 0 && trusted {
		if after := NewReview(project, getenv); after.Broken() == nil {
			errs = append(errs, after.store.SetTrust(after.Project, after.New))
		}
	}
	saved.Untrusted = len(saved.Grants) > 0 && !trusted
	return saved, errors.Join(errs...)
}

func changeFor(c *config.Config, grant state.Grant) (atomicfile.Change, error) {
	if grant.IsHost() {
		return c.AddHosts(grant.Pattern)
	}
	return c.Add(blockFor(c, grant.Agent), grant.Rule())
}

// blockFor returns the agent whose block takes a grant. The default agent's go
// to the top level, unless it has rules of its own that would beat them.
func blockFor(c *config.Config, agent string) string {
	blocks, _ := c.Agent(agent) // Add reports a broken one
	hasRules := slices.ContainsFunc(blocks, func(b *config.File) bool { return len(b.Rules) > 0 })
	if agent == session.DefaultAgent && !hasRules {
		return ""
	}
	return agent
}
