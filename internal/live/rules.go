package live

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// maxCached bounds the start folders, and the agents of each, that a long-lived
// process remembers.
const maxCached = 64

// Rules are the rules of one start folder, as they are and as they are trusted.
type Rules struct {
	place.Place
	Config  *config.Config
	Current *eval.Policy

	trust    state.Trust
	trustErr error
	trusted  func() *eval.Policy

	finders finders

	mu      sync.Mutex
	matches map[[2]string]bool // by agent and caller
}

// Rules returns the rules of a start folder. It loads them anew if a rule file
// or the trust has changed.
func (g *Guard) Rules(start string) *Rules {
	g.mu.Lock()
	r := g.rules[start]
	g.mu.Unlock()
	if r != nil && !r.stale() {
		return r
	}
	r = g.load(start)
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.rules) >= maxCached {
		clear(g.rules)
	}
	g.rules[start] = r
	return r
}

func (g *Guard) load(start string) *Rules {
	at := place.Find(start, g.getenv)
	o := config.Options{Dir: at.Start, Getenv: g.getenv}
	if at.Git {
		o.Root = at.Project
	}
	r := &Rules{Place: at, Config: config.Load(o), matches: map[[2]string]bool{}}
	r.Current = eval.New(r.Config)
	r.trusted = sync.OnceValue(func() *eval.Policy { return eval.New(r.Config.WithProject(r.trust.Rules)) })
	if r.trust, r.trustErr = g.store.Trust(at.Project); r.trustErr != nil {
		r.trustErr = fmt.Errorf("%w, and run `planke trust`", r.trustErr)
	}
	return r
}

func (r *Rules) stale() bool {
	return r.Config.Stale() || r.trust.Stale() || git.Root(r.Config.Dir) != r.Config.Root
}

// Policies returns the policies that bind an agent: the current one, and after
// it the trusted one if that differs. The stricter answer holds.
func (r *Rules) Policies(agent, via string) []*eval.Policy {
	key := [2]string{agent, via}
	r.mu.Lock()
	defer r.mu.Unlock()
	matches, known := r.matches[key]
	if !known {
		agents := []string{cmp.Or(agent, session.DefaultAgent)}
		if via != "" {
			agents = append(agents, via)
		}
		matches = r.Config.MatchesTrusted(r.trust.Rules, agents...)
		if len(r.matches) < maxCached {
			r.matches[key] = matches
		}
	}
	if matches {
		return []*eval.Policy{r.Current}
	}
	return []*eval.Policy{r.Current, r.trusted()}
}

// Settings returns what the planke.json files hold, and which of it is trusted.
func (r *Rules) Settings() (config.Settings, error) { return r.Config.Settings(r.trust.Rules) }
