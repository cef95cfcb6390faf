package sandbox

// This file holds what the judge remembers of paths and processes. A server may
// live for days, so each set forgets what is gone whenever it has doubled.

import (
	"maps"
	"os"
	"strings"

	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// Below these sizes a set forgets nothing.
const (
	fewPaths     = 10_000
	fewProcesses = 1000
)

// A pathSet holds files, and folders with all that is in them.
type pathSet struct {
	names map[string]bool
	kept  int // when it last forgot
}

func (s *pathSet) add(name string) {
	if s.names == nil {
		s.names = map[string]bool{}
	}
	if len(s.names) >= 2*s.kept+fewPaths {
		maps.DeleteFunc(s.names, func(name string, _ bool) bool { _, err := os.Lstat(name); return err != nil })
		s.kept = len(s.names)
	}
	s.names[name] = true
}

// holds takes a clean absolute path.
func (s *pathSet) holds(name string) bool {
	for ; len(s.names) > 0 && name != ""; name = name[:max(strings.LastIndexByte(name, '/'), 0)] {
		if s.names[name] {
			return true
		}
	}
	return false
}

// A processSet holds processes with all that they start.
type processSet struct {
	started map[linux.Process]uint64 // tells each from a later one with the same id
	kept    int                      // when it last forgot
}

func (s *processSet) add(p linux.Process) {
	if s.started == nil {
		s.started = map[linux.Process]uint64{}
	}
	if len(s.started) >= 2*s.kept+fewProcesses {
		maps.DeleteFunc(s.started, func(p linux.Process, at uint64) bool { return p.Started() != at })
		s.kept = len(s.started)
	}
	s.started[p] = p.Started()
}

func (s *processSet) holds(p linux.Process) bool {
	if len(s.started) == 0 {
		return false
	}
	for ancestor := range p.Lineage() {
		if at, ok := s.started[ancestor]; ok && ancestor.Started() == at {
			return true
		}
	}
	return false
}
