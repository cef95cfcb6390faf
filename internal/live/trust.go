package live

import (
	"errors"

	"github.com/leitplanke/planke/internal/config"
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
	old := r.trust.Rules
	return &Review{Project: r.Project, Old: old, New: r.Config.Update(old), Damage: r.trustErr, store: g.store}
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
	return r.setTrust(r.New)
}

// Revoke withdraws all trust from the project.
func (r *Review) Revoke() error { return r.setTrust(config.Snapshot{}) }

func (r *Review) setTrust(rules config.Snapshot) error {
	lock, err := r.store.LockRules()
	if err != nil {
		return err
	}
	defer lock.Close()
	return r.store.SetTrust(r.Project, rules)
}

// Trust trusts the project's rules that apply in dir, as they are now.
func Trust(dir string, getenv func(string) string) error { return NewReview(dir, getenv).Accept() }
