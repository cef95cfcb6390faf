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
func (j *judge) Signal(_ linux.Process, target int) linux.Verdict {
	const ownGroup, everyProcess = 0, -1
	if target == j.front { // pkill -f finds its own pattern among that process's arguments
		return linux.Verdict{Done: true}
	}
	if j.policy.Request.Approved || target == ownGroup {
		return linux.Verdict{}
	}
	whom := "every process"
	if target != everyProcess {
		victim := linux.Process(max(target, -target)) // a group is judged by its leader
		args := victim.Args()
		if len(args) == 0 || startedByAgent(victim) {
			return linux.Verdict{}
		}
		whom = fmt.Sprintf("process %d (%s)", victim, brief(args[:1]))
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.refuse(eval.Reason{Permission: rule.Bash, Subject: "a signal to " + whom, Pattern: "kill", Source: "sandbox"},
		fmt.Sprintf("a signal to %s is refused: no agent started it, and no person approved this call. %s", whom, giveUp))
	return linux.Verdict{Errno: syscall.EPERM}
}

// startedByAgent reports whether a process belongs to a command, or is the front
// process of one. A supervisor adopts all that its command leaves behind.
func startedByAgent(p linux.Process) bool {
	if isSupervisor(p) {
		return false
	}
	return slices.ContainsFunc(slices.Collect(p.Lineage()), isSupervisor) ||
		slices.ContainsFunc(p.Children(), isSupervisor)
}

func isSupervisor(p linux.Process) bool {
	args := p.Args()
	return len(args) == 3 && args[1] == supervisorArg
}
