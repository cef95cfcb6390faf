package sandbox

import "github.com/leitplanke/planke/internal/sandbox/linux"

// An output relays what the command prints, with secret values masked.
type output struct{}

// startOutput returns the command's streams, whose files are closed once it has
// them. The supervisor's own 0, 1 and 2 then lead nowhere.
func (s *supervisor) startOutput(*linux.Command) (linux.Streams, error) { return linux.Streams{}, nil }

// revealed is called before a program reads, writes or makes a file, which may hold secret values.
func (s *supervisor) revealed(path string) {}

// endOutput is called when the command's first process has ended. It passes on
// what was printed so far, and reports whether more may come.
func (s *supervisor) endOutput() (lingers bool) { return false }

// closeOutput is called last, and returns when nothing more can be printed.
func (s *supervisor) closeOutput() {}
