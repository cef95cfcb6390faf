package sandbox

import (
	"os"
	"slices"
	"sync"
	"time"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// A judge answers the system calls of a command. It applies the rules that paths
// alone cannot express, and keeps track of what is refused so that it can be
// explained. Its answers begin in changes.go, reads.go, programs.go and signals.go.
type judge struct {
	*supervisor
	view     plan.Paths // as they should be
	enforced plan.Paths // as the kernel has them
	began    time.Time  // by the clock of the files, which lags

	mu        sync.Mutex
	made      pathSet         // by this command, in places where that matters
	renamed   linux.Change    // the latest arrival of a file that it did not make
	ungranted pathSet         // made by the supervisor, so that the kernel lets the command write none of it
	locks     []string        // that the supervisor has made for a credential's owner
	released  map[string]bool // read-only files that git has taken away

	removers   map[linux.Process]remover
	seeSecrets processSet      // commands that sandbox.secrets lists
	approved   processSet      // risky commands that a person or a rule has let start
	rejected   map[string]bool // those that were refused, by the subject of their ask
	stashing   bool            // git stash has been started

	blocked   []linux.Change
	explained bool // the call has ended, and only what it left behind goes on
	hints     []string
	told      []string
}

func newJudge(s *supervisor) *judge {
	return &judge{
		supervisor: s, began: time.Now().Add(-10 * time.Millisecond),
		view: s.plan.Paths.Sorted(), enforced: s.plan.Paths.Enforced(s.features.Mounts),
		released: map[string]bool{}, removers: map[linux.Process]remover{}, rejected: map[string]bool{},
	}
}

// fresh reports whether this command made a path, or a folder that holds it.
func (j *judge) fresh(name string) bool { return j.made.holds(name) }

// inScratch reports whether a path lies in a temp folder or a cache.
func (j *judge) inScratch(name string) bool { return j.isScratch(j.view.Find(name), name) }

// isScratch is inScratch for a path whose place in the view is known.
func (j *judge) isScratch(place plan.Path, name string) bool {
	return !j.policy.Inside(name) && slices.Contains(j.plan.Scratch, place.Name)
}

// cleanUp removes the lock files that the command has left.
func (j *judge) cleanUp() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, name := range j.locks {
		_ = os.Remove(name)
	}
	j.locks = nil
}

// running returns the command that a process is. It has no traits if the process is gone.
func running(p linux.Process) *program.Invocation {
	args := p.Args()
	if len(args) == 0 {
		args = []string{""}
	}
	return program.Running(args)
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
