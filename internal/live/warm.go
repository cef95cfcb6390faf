package live

import (
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/state"
)

// Warm builds the tables that a first call needs, in the order in which it does.
// A short-lived process runs it on another core while it reads the rules.
func Warm() {
	program.Parse([]string{"cd"})
	state.WarmLog()
}
