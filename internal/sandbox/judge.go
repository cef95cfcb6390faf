package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/kernel"
	"github.com/leitplanke/planke/internal/subject"
)

// A judge applies the rules that paths alone cannot express, and keeps track of
// what the kernel refuses so that it can be explained.
type judge struct {
	*layout
	level    kernel.Level
	view     kernel.Paths // as they should be
	enforced kernel.Paths // as they are at the level
	notes    *notes

	mu      sync.Mutex
	made    map[string]bool // by this command, in places where that matters
	gone    map[string]bool // hidden files that were let go
	blocked []kernel.Change
	hints   []string
	told    []string
	loads   bool // a program ran that could need what is hidden, as a search does not

	lastArgs   []string // one rm removes many files
	lastReason eval.Reason
}

func newJudge(l *layout, level kernel.Level, notes *notes) *judge {
	return &judge{
		layout: l, level: level, view: l.paths.At(kernel.Full), enforced: l.paths.At(level), notes: notes,
		made: map[string]bool{}, gone: map[string]bool{},
	}
}

// Exec holds a program to the specific bash denies. Programs that only work on
// files answer to the file rules instead, since no build runs without them.
func (j *judge) Exec(p kernel.Process, argv []string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	name := filepath.Base(argv[0])
	argv[0] = name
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
	if argv[0] != "git" || j.level != kernel.Full {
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
		if slices.ContainsFunc(operands, func(pattern string) bool { return kernel.Within(name, pattern) || rule.Match(pattern, name) }) {
			return name
		}
	}
	return ""
}

// Change judges a change of a file.
func (j *judge) Change(p kernel.Process, c kernel.Change) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	place := j.view.Find(c.Path)
	switch {
	case j.gone[c.Path]:
	case place.Access == kernel.Hide:
		return j.changeHidden(p, c, place)
	case place.Access == kernel.Read:
		j.block(p, c)
		return j.level == kernel.Full // whose error says more
	case j.level == kernel.Landlock && j.beyondLandlock(c):
		j.block(p, c)
		return false
	}
	if c.From != "" && c.Dir && !j.staysHidden(c) {
		return false
	}
	switch {
	case slices.Contains(j.scratch, place.Name) && !j.inside(place.Name):
		return true
	case slices.Contains(j.opened, place.Name) && !j.forNamed(p, c):
		j.block(p, c)
		return false
	case !j.mayEdit(p, c, place):
		return false
	case c.Op == kernel.Remove && !c.Dir:
		return j.mayRemove(p, c.Path)
	case c.Op == kernel.Create && !j.fresh(c.Path) && (c.From == "" || j.removable(c.From)):
		j.made[c.Path] = true
	}
	return true
}

// beyondLandlock reports whether the Landlock level stops a change that the full
// level would let through.
func (j *judge) beyondLandlock(c kernel.Change) bool {
	return j.enforced.Find(c.Path).Access != kernel.Write || c.Op != kernel.Modify && j.enforced.Split(filepath.Dir(c.Path))
}

// changeHidden refuses to change a hidden file, except that a build may clear
// away the copy that an earlier build made.
func (j *judge) changeHidden(p kernel.Process, c kernel.Change, place kernel.Path) bool {
	r, byRule := j.hidden[place.Name]
	if !byRule {
		j.block(p, c)
		return false
	}
	name, _ := j.project.Inside(c.Path)
	output := slices.ContainsFunc(strings.Split(filepath.Dir(name), "/"), func(dir string) bool {
		return slices.Contains([]string{"dist", "build", "out", "target", "tmp", ".next", ".nuxt", ".output", ".svelte-kit"}, dir)
	})
	if output && c.Path == place.Name && c.Op != kernel.Move && j.disposable(filepath.Dir(c.Path), true) {
		// The command cannot remove a mount point, but from outside it is a file.
		if root, err := os.OpenRoot(j.project.Root); err == nil {
			defer root.Close()
			j.gone[c.Path] = j.level < kernel.Full || root.Remove(name) == nil
			return j.gone[c.Path]
		}
	}
	j.refuse(r, fmt.Sprintf("%s is hidden by %s, so it cannot be changed. %s", j.project.Short(c.Path), cite(r), giveUp))
	return false
}

// staysHidden reports whether the hidden files of a folder that is being moved
// would be hidden under their new names too.
func (j *judge) staysHidden(c kernel.Change) bool {
	for name, r := range j.hidden {
		if !kernel.Within(name, c.From) {
			continue
		}
		if moved := c.Path + name[len(c.From):]; !j.inside(moved) || !forbids(j.file(rule.Read, moved, false)) {
			j.refuse(r, fmt.Sprintf("%s holds a file that is hidden by %s, so it cannot be moved. %s", j.project.Short(c.From), cite(r), giveUp))
			return false
		}
	}
	return true
}

// forNamed reports whether a change concerns a path that the command names: the
// path itself, a folder on the way to it, or a new file of the program that was
// given it, such as that of sed -i.
func (j *judge) forNamed(p kernel.Process, c kernel.Change) bool {
	return withinAny(c.Path, j.named) || j.fresh(c.Path) || c.Op == kernel.Create && slices.ContainsFunc(j.named, func(name string) bool {
		if kernel.Within(name, c.Path) {
			return true
		}
		args := p.Args()
		return filepath.Dir(name) == filepath.Dir(c.Path) && len(args) > 0 && program.Parse(args).Traits&program.Shell == 0 &&
			slices.ContainsFunc(args, func(arg string) bool { return j.real(subject.Join(p.Dir(), arg)) == name })
	})
}

// mayEdit applies the edit rules where the paths could not.
func (j *judge) mayEdit(p kernel.Process, c kernel.Change, place kernel.Path) bool {
	r := j.file(rule.Edit, c.Path, c.Dir)
	if r.Action != rule.Deny {
		return true
	}
	listed := slices.Contains(j.listed, place.Name)
	switch {
	case !j.inside(c.Path):
		if kernel.Within(c.Path, j.real(j.git.CommonDir)) || listed && !forbids(r) {
			return true
		}
	case j.sealed && !listed && !j.disposable(c.Path, c.Dir):
	case catchAll(r):
		return true
	case guarded(r) && j.governs(c.Path) && !j.git.Tracked(c.Path) && !isGit(p.Args()):
	case !j.inline(p.Args()):
		return true
	}
	j.refuse(r, fmt.Sprintf("changing %s is denied by %s. %s", j.project.Short(c.Path), cite(r), giveUp))
	return false
}

// governs reports whether rules could come from a path. Those of a dependency or
// a test's fixture do not.
func (j *judge) governs(name string) bool {
	return slices.ContainsFunc(j.guard, func(guard string) bool { return kernel.Within(name, guard) || kernel.Within(guard, name) })
}

func isGit(args []string) bool { return len(args) > 0 && filepath.Base(args[0]) == "git" }

// inline reports whether a process runs code that the agent wrote into its
// command, and not code that a build tool passes along.
func (j *judge) inline(args []string) bool { return j.inlines && isInline(args) }

func isInline(args []string) bool { return len(args) > 0 && program.Parse(args).Inline() }

// mayRemove lets a denied rm, in any spelling, remove only what nobody will miss.
// Other programs remove files as part of their work.
func (j *judge) mayRemove(p kernel.Process, name string) bool {
	args := p.Args()
	if len(args) == 0 || j.fresh(name) {
		return true
	}
	if j.inline(args) {
		args = []string{"rm", j.project.Short(name)}
	}
	if args[0] = filepath.Base(args[0]); !slices.Equal(args, j.lastArgs) {
		j.lastArgs, j.lastReason = args, j.exec(args, p.Dir())
	}
	r := j.lastReason
	if !forbids(r) || !slices.Contains([]string{"rm", "unlink", "find", "git"}, args[0]) || j.removable(name) {
		return true
	}
	j.refuse(r, fmt.Sprintf("removing %s is denied by %s, which spares only temp files, what git ignores and what this command made. %s",
		j.project.Short(name), cite(r), giveUp))
	return false
}

func (j *judge) removable(name string) bool {
	if j.fresh(name) || !j.inside(name) && slices.Contains(j.scratch, j.view.Find(name).Name) || j.disposable(name, false) {
		return true
	}
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&os.ModeSocket != 0
}

// fresh reports whether this command made a path, or a folder that holds it.
func (j *judge) fresh(name string) bool {
	for ; name != "/"; name = filepath.Dir(name) {
		if j.made[name] {
			return true
		}
	}
	return false
}
