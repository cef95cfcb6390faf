package sandbox

// This file holds processes to the bash rules.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/subject"
)

// Exec holds a program to the specific bash denies. Programs that only work on
// files answer to the file rules instead, since no build runs without them.
func (j *judge) Exec(p linux.Process, argv []string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	name := filepath.Base(argv[0])
	argv[0] = name
	delete(j.removers, p)
	// Git does much of its work through itself: a stash is a reset --hard and a
	// clean. The process still has the arguments of the git that started it.
	if name == "git" && !slices.Contains(argv, "push") && isGit(p.Args()) {
		j.removers[p] = remover{rule: eval.Reason{Action: rule.Allow}}
		return true
	}
	if slices.Contains([]string{"sudo", "doas", "pkexec", "su"}, name) {
		why := name + " cannot work in the sandbox. " + j.advice(config.Unconfined, fmt.Sprintf("%q", name+" *"))
		if os.Geteuid() != 0 {
			j.refuse(eval.Reason{Permission: rule.Bash, Subject: name, Source: "sandbox"}, why)
			return false
		}
		j.hint(why) // root can still use it to become someone else
	}
	if inspects(argv) {
		j.hint(name + " sees only the processes of its own call here. Alone in a call, or with kill, it sees them all.")
	}
	traits := program.Parse(argv).Traits
	if j.loads = j.loads || traits&(program.Shell|program.Utility) == 0; traits&generic != 0 {
		return true
	}
	dir := p.Dir()
	if hidden := j.stagedByForce(argv, dir); hidden != "" {
		j.refuse(j.hidden[hidden], fmt.Sprintf("%s is hidden by %s, and git would stage its stand-in.", j.project.Short(hidden), cite(j.hidden[hidden])))
		return false
	}
	r := j.exec(argv, dir)
	if !forbids(r) || program.Parse(append(strings.Fields(r.Subject), "")).Traits&generic != 0 {
		return true
	}
	j.refuse(r, fmt.Sprintf("%s is denied by %s, also for a program that a command starts. %s", brief(r.Subject), cite(r), giveUp))
	return false
}

// generic are the programs that answer to the file rules.
const generic = program.Shell | program.Interpreter | program.Utility

// stagedByForce returns a hidden file that a git command would add although it
// is ignored, or "".
func (j *judge) stagedByForce(argv []string, dir string) string {
	if argv[0] != "git" || j.level != linux.Full {
		return ""
	}
	words := program.Parse(argv).Words
	has := func(name string) bool {
		return slices.ContainsFunc(words, func(w program.Word) bool { return w.Is(name) })
	}
	if !has("update-index") && (!has("add") || !has("-f") && !has("--force")) {
		return ""
	}
	var operands []string
	for _, w := range words {
		if w.Global && w.Is("-C") {
			dir = subject.Join(dir, w.Value)
		} else if !w.Option {
			operands = append(operands, filepath.Clean(subject.Join(dir, w.Text)))
		}
	}
	if len(operands) == 1 && has("add") { // only the subcommand, as with -A
		operands = append(operands, j.project.Root)
	}
	for name := range j.hidden {
		if slices.ContainsFunc(operands, func(pattern string) bool { return subject.Within(name, pattern) || rule.Match(pattern, name) }) {
			return name
		}
	}
	return ""
}

func isGit(args []string) bool { return len(args) > 0 && filepath.Base(args[0]) == "git" }

// inline reports whether a process runs code that the agent wrote into its
// command, and not code that a build tool passes along.
func (j *judge) inline(args []string) bool { return j.inlines && isInline(args) }

func isInline(args []string) bool { return len(args) > 0 && program.Parse(args).Inline() }

// A remover is what is known of a process that removes files. One rm can have
// thousands of arguments, and removes as many files.
type remover struct {
	inline bool
	rule   eval.Reason // that denies it as a spelling of rm, or else one that allows
}

// maxRemovers bounds what is remembered over a server's life.
const maxRemovers = 10_000

func (j *judge) remover(p linux.Process) remover {
	r, known := j.removers[p]
	if known {
		return r
	}
	args := p.Args()
	r = remover{inline: j.inline(args), rule: eval.Reason{Action: rule.Allow}}
	if len(args) > 0 && slices.Contains([]string{"rm", "unlink", "find", "git"}, filepath.Base(args[0])) {
		r.rule = j.exec(args, p.Dir())
	}
	if len(j.removers) >= maxRemovers {
		clear(j.removers)
	}
	j.removers[p] = r
	return r
}

// mayRemove lets a denied rm, in any spelling, remove only what nobody will miss.
// Other programs remove files as part of their work.
func (j *judge) mayRemove(p linux.Process, name string) bool {
	r := j.remover(p)
	if !r.inline && !forbids(r.rule) || j.removable(name) {
		return true
	}
	if r.inline {
		r.rule = j.exec([]string{"rm", j.project.Short(name)}, j.project.Root)
	}
	if forbids(r.rule) {
		j.refuse(r.rule, fmt.Sprintf("removing %s is denied by %s, which spares only temp files, what git ignores and what this command made. %s",
			j.project.Short(name), cite(r.rule), giveUp))
	}
	return !forbids(r.rule)
}

func (j *judge) removable(name string) bool {
	if j.fresh(name) || !j.inside(name) && slices.Contains(j.scratch, j.view.Find(name).Name) || j.disposable(name, false) {
		return true
	}
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&os.ModeSocket != 0
}
