package live

import (
	"errors"
	"fmt"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// A Review is what trusting a project would change.
type Review struct {
	Project  string
	Old, New config.Snapshot

	// Damage says why the old copy could not be read, if so. Old is then empty.
	Damage error

	store *state.Store
}

// NewReview compares the rules that apply in dir with those that are trusted.
func NewReview(dir string, getenv func(string) string) *Review {
	g := New(getenv)
	r := g.Rules(dir)
	return &Review{Project: r.Project, Old: r.trust.Rules, New: r.Config.Update(r.trust.Rules), Damage: r.trustErr, store: g.store}
}

// Trusted reports whether there is nothing to accept.
func (r *Review) Trusted() bool { return r.Damage == nil && r.New.Equal(r.Old) }

// Broken returns the mistakes in the files under review, which rule out trust.
func (r *Review) Broken() error {
	var errs []error
	for _, b := range r.New.Blocks {
		if b.Error != "" && b.Agent == "" { // a broken agent stops only itself
			errs = append(errs, errors.New(b.Error))
		}
	}
	return errors.Join(errs...)
}

// Accept trusts the rules as they were when the review was made.
func (r *Review) Accept() error {
	if r.Trusted() {
		return nil
	}
	if err := r.Broken(); err != nil {
		return err
	}
	return r.store.SetTrust(r.Project, r.New)
}

// Revoke withdraws all trust from the project.
func (r *Review) Revoke() error { return r.store.SetTrust(r.Project, config.Snapshot{}) }

// Trust trusts the project's rules that apply in dir, as they are now.
func Trust(dir string, getenv func(string) string) error { return NewReview(dir, getenv).Accept() }

// ErrUntrusted is Save's error for rules that it wrote but could not trust.
var ErrUntrusted = errors.New("the project has other rules that are not trusted; run `planke trust` to make the saved ones hold")

// Save writes grants into a project's rules, and returns the last file that it
// changed. A trusted project stays trusted. A grant that cannot be saved does
// not stop the others.
func Save(project string, getenv func(string) string, grants []state.Grant) (path string, _ error) {
	trusted := NewReview(project, getenv).Trusted()
	var errs []error
	for _, grant := range grants {
		c := New(getenv).Rules(project).Config
		change, err := c.Add(blockFor(c, grant.Agent), grant.Rule())
		if err == nil {
			err = change.Apply()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s %q is not saved: %w", grant.Permission, grant.Pattern, err))
			continue
		}
		path = change.Path
	}
	switch {
	case path == "":
	case trusted:
		errs = append(errs, Trust(project, getenv))
	default:
		errs = append(errs, ErrUntrusted)
	}
	return path, errors.Join(errs...)
}

// blockFor returns the agent whose block takes a grant. The default agent's go
// to the top level, unless it has rules of its own that would beat them.
func blockFor(c *config.Config, agent string) string {
	if agent != session.Agent(eval.Call{}) {
		return agent
	}
	blocks, _ := c.Agent(agent) // Add reports a broken one
	for _, b := range blocks {
		if len(b.Rules) > 0 {
			return agent
		}
	}
	return ""
}
