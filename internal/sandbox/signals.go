package sandbox

// This file keeps a command from stopping the user's own processes.

import (
	"fmt"
	"slices"
	"syscall"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// Signal lets a call that no person approved signal only what an agent started.
func (j *judge) Signal(p linux.Process, target int, sig syscall.Signal) linux.Verdict {
	const ownGroup, everyProcess = 0, -1
	switch {
	case target == j.front: // pkill -f finds its own pattern among that process's arguments
		return linux.Verdict{Done: true}
	case j.policy.Request.Approved:
		return linux.Verdict{}
	case target == everyProcess:
		return j.refuseSignal("every process")
	case target == ownGroup:
		return j.signalGroup(p.Group(), sig)
	case target < 0:
		return j.signalGroup(-target, sig)
	case isUsers(linux.Process(target)):
		return j.refuseSignal(describe(linux.Process(target)))
	}
	return linux.Verdict{}
}

// signalGroup keeps a signal to a process group from the user's processes in it. A
// command shares its group with whatever ran planke, and many scripts end with kill 0.
func (j *judge) signalGroup(group int, sig syscall.Signal) linux.Verdict {
	members := linux.InGroup(group)
	agents := slices.DeleteFunc(slices.Clone(members), isUsers)
	switch len(agents) {
	case len(members):
		return linux.Verdict{}
	case 0:
		return j.refuseSignal(describe(members[0]))
	}
	for _, p := range agents {
		if int(p) != j.front { // which would pass it on a second time
			_ = syscall.Kill(int(p), sig)
		}
	}
	return linux.Verdict{Done: true}
}

func (j *judge) refuseSignal(whom string) linux.Verdict {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.refuse(eval.Reason{Permission: rule.Bash, Subject: "a signal to " + whom, Pattern: "kill", Source: "sandbox"},
		fmt.Sprintf("a signal to %s is refused: no agent started it, and no person approved this call. %s", whom, giveUp))
	return linux.Verdict{Errno: syscall.EPERM}
}

func describe(p linux.Process) string {
	return fmt.Sprintf("process %d (`%s`)", p, running(p).Names[0])
}

// isUsers reports whether a process runs, and neither belongs to a command nor is
// the front process of one. A supervisor adopts all that its command leaves behind.
func isUsers(p linux.Process) bool {
	switch {
	case len(p.Args()) == 0:
		return false
	case isSupervisor(p):
		return true
	case slices.ContainsFunc(slices.Collect(p.Lineage()), isSupervisor):
		return false
	}
	// A supervisor that outlives its front is adopted too, perhaps by the agent itself.
	return !slices.ContainsFunc(p.Children(), func(child linux.Process) bool {
		return isSupervisor(child) && child.Program() == p.Program()
	})
}

func isSupervisor(p linux.Process) bool {
	args := p.Args()
	return len(args) == 3 && args[1] == supervisorArg
}
