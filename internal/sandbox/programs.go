package sandbox

// This file holds the programs that a command starts to the bash rules.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/session"
)

// generic are the programs that answer to the file rules, since no build runs
// without them.
const generic = program.Shell | program.Interpreter | program.Utility

// Exec judges the start of a program.
func (j *judge) Exec(p linux.Process, argv []string) linux.Verdict {
	if argv[0] == linux.Self() { // the leader of the command's terminal
		return linux.Verdict{}
	}
	j.mu.Lock()
	v := j.exec(p, slices.Concat([]string{filepath.Base(argv[0])}, argv[1:]))
	j.mu.Unlock()
	return then(v, func() linux.Verdict { return j.recordExec(p, argv) })
}

func (j *judge) exec(p linux.Process, argv []string) linux.Verdict {
	inv := program.Running(argv)
	delete(j.removers, p)
	j.stashing = j.stashing || gitRuns(inv, "stash")
	// Git does much of its work through itself: a stash is a reset --hard and a
	// clean. The process still has the arguments of the git that started it.
	if inv.Names[0] == "git" && !inv.Has(program.NetworkClient) && isGit(p) {
		j.removers[p] = remover{git: true, gitsOwn: true, rule: eval.Reason{Action: rule.Allow}}
		return linux.Verdict{}
	}
	if inv.Has(program.Privileged) {
		why := argv[0] + " cannot work in the sandbox. " + j.policy.Advice(config.Unconfined, fmt.Sprintf("%q", argv[0]+" *"))
		if os.Geteuid() != 0 {
			j.refuse(eval.Reason{Permission: rule.Bash, Subject: argv[0], Source: "sandbox"}, why)
			return linux.Refuse()
		}
		j.hint(why) // root can still use it to become someone else
	}
	if inv.Has(program.Inspects) && j.features.ConfinesWrites() {
		j.hint(argv[0] + " sees only the processes of its own call here. Alone in a call, or with kill, it sees them all.")
	}
	if j.policy.SeesSecrets(inv, p.Dir) {
		j.seeSecrets.add(p)
	}
	if inv.Has(generic) && !inv.Has(program.NetworkClient) {
		return linux.Verdict{}
	}
	dir := p.Dir()
	if r := j.policy.Exec(inv.Args, dir); plan.Forbids(r) && !j.aboutGeneric(r, dir) {
		j.refuse(r, fmt.Sprintf("%s is denied by %s, also for a program that a command starts. %s",
			brief(inv.Args), cite(r), giveUp))
		return linux.Refuse()
	}
	return j.askAboutRisk(p, inv, dir)
}

// aboutGeneric reports whether a rule denies a command only as a spelling of a
// generic one, as a rule about rm does git clean, or for a generic one that it starts.
func (j *judge) aboutGeneric(r eval.Reason, dir string) bool {
	if r.Command == nil {
		return false
	}
	return r.Command.Has(generic) || slices.ContainsFunc(r.Command.Also, func(args []string) bool {
		return program.Parse(args).Has(generic) && j.policy.Exec(args, dir).Pos == r.Pos
	})
}

// askAboutRisk has safe mode ask before a call that nobody chose starts a command
// that undo cannot take back, or one that acts on another machine.
func (j *judge) askAboutRisk(p linux.Process, inv *program.Invocation, dir string) linux.Verdict {
	req := j.policy.Request
	if !req.Safe || req.Chosen || !inv.Has(program.Irreversible|program.NetworkClient) {
		return linux.Verdict{}
	}
	// Where a program only looks or downloads, it is enough that its connections are judged.
	if inv.Has(program.ReadsOnly) || downloads(p, inv) || j.approved.holds(p) {
		return linux.Verdict{}
	}
	ask, needed := j.riskyCommand(inv, dir)
	if !needed {
		j.approved.add(p)
		return linux.Verdict{}
	}
	if j.rejected[ask.Subject] { // a shell goes on to the next folder on PATH
		return linux.Refuse()
	}
	return linux.Verdict{Wait: func() linux.Verdict {
		allowed, message := j.session.AskDuring(context.Background(), req, ask, inv.Names[0])
		j.mu.Lock()
		defer j.mu.Unlock()
		if !allowed {
			j.rejected[ask.Subject] = true
			j.tell(ask.Subject, fmt.Sprintf("%s was not started: %s. %s", brief(inv.Args), ask.Note, message))
			return linux.Refuse()
		}
		j.approved.add(p)
		return linux.Verdict{}
	}}
}

// riskyCommand returns safe mode's ask about a command, unless the rules of every
// agent have chosen it.
func (j *judge) riskyCommand(inv *program.Invocation, dir string) (ask eval.Reason, needed bool) {
	for _, agent := range j.policy.Agents {
		for _, c := range agent.Commands(inv.Args, dir, nil) {
			if note := session.Unsafe(c); note != "" {
				return c.Ask(note), true
			}
		}
	}
	return ask, false
}

// downloads reports whether a command fetches packages or commits, or is the tool
// of a process that does, as ssh is of git fetch.
func downloads(p linux.Process, inv *program.Invocation) bool {
	if inv.Downloads() != "" {
		return true
	}
	starter := running(p) // which the process still is
	return starter.Names[0] == "git" && starter.Downloads() != ""
}
