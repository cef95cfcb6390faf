package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// A judge answers the system calls of a command. It applies the rules that paths
// alone cannot express, and keeps track of what is refused so that it can be
// explained. Its parts are changes.go, reads.go, programs.go and signals.go.
type judge struct {
	*supervisor
	view  plan.Paths // as they should be
	began time.Time  // by the clock of the files, which lags

	mu       sync.Mutex
	enforced plan.Paths        // as the kernel has them
	spares   map[string]string // by the folder that each may become
	locks    []string          // that the supervisor has made for a credential's owner
	made     map[string]bool   // by this command, in places where that matters
	released map[string]bool   // read-only files that git has taken away

	removers   map[linux.Process]remover
	seeSecrets map[linux.Process]bool // started by a command that sandbox.secrets lists
	approved   map[linux.Process]bool // a person has let it start
	stashing   bool                   // git stash has been started

	blocked []linux.Change
	hints   []string
	told    []string
}

func newJudge(s *supervisor) *judge {
	return &judge{
		supervisor: s, began: time.Now().Add(-10 * time.Millisecond),
		view: s.plan.Paths.Sorted(), enforced: s.plan.Paths.Enforced(s.features.Mounts),
		spares: map[string]string{}, made: map[string]bool{}, released: map[string]bool{},
		removers: map[linux.Process]remover{}, seeSecrets: map[linux.Process]bool{},
		approved: map[linux.Process]bool{},
	}
}

// fresh reports whether this command made a path, or a folder that holds it.
func (j *judge) fresh(name string) bool {
	for ; len(j.made) > 0 && name != "/"; name = filepath.Dir(name) {
		if j.made[name] {
			return true
		}
	}
	return false
}

// inScratch reports whether a path lies in a temp folder or a cache.
func (j *judge) inScratch(name string) bool {
	return !j.policy.Inside(name) && slices.Contains(j.plan.Scratch, j.view.Find(name).Name)
}

// cleanUp removes what the supervisor has made for the command and is not needed.
func (j *judge) cleanUp() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, name := range slices.AppendSeq(j.locks, maps.Values(j.spares)) {
		_ = os.Remove(name)
	}
	j.locks = nil
	clear(j.spares)
}

// running returns the command that a process is. It has no traits if the process is gone.
func running(p linux.Process) *program.Invocation {
	args := p.Args()
	if len(args) == 0 {
		args = []string{""}
	}
	return program.Running(args)
}

// descends reports whether a process, or one that started it, is in a set.
func descends(p linux.Process, set map[linux.Process]bool) bool {
	if len(set) == 0 {
		return false
	}
	for ancestor := range p.Lineage() {
		if set[ancestor] {
			return true
		}
	}
	return false
}

// then returns a verdict that goes on to next if v lets the call through.
func then(v linux.Verdict, next func() linux.Verdict) linux.Verdict {
	switch {
	case v.Wait != nil:
		return linux.Verdict{Wait: func() linux.Verdict { return then(v.Wait(), next) }}
	case v.Errno != 0:
		return v
	}
	return next()
}
