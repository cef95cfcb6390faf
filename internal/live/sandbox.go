package live

import (
	"github.com/leitplanke/planke/internal/sandbox"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// PlanRules returns what is in force in a start folder, for the sandbox. It
// fails if a planke.json is broken.
func (g *Guard) PlanRules(start string) (plan.Rules, error) {
	r := g.Rules(start)
	settings, err := r.Settings()
	return plan.Rules{Place: r.Place, Config: r.Config, Settings: settings, Policies: r.Policies}, err
}

// Containment returns what would hold for a command. It takes some milliseconds.
func (g *Guard) Containment(req plan.Request) plan.Containment { return sandbox.Containment(g, req) }

// Hides returns the function for eval.Context that reports whether the sandbox
// keeps a file from a command. It costs nothing until it is called.
func (g *Guard) Hides(req plan.Request) func(abs string) bool { return sandbox.Hides(g, req) }
