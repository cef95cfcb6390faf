package sandbox

import "github.com/leitplanke/planke/internal/sandbox/linux"

// connections decide where the command may connect to.
type connections struct{}

// startNetwork is called before a supervised command starts.
func (s *supervisor) startNetwork(*linux.Command) linux.Network { return nil }

// endNetwork is called when the command's first process has ended, before the notes close.
func (s *supervisor) endNetwork() {}
