package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/text"
)

const giveUp = "Do not look for another way to do this; tell the user."

// maxNotes bounds each kind of note of one command.
const maxNotes = 5

// notes are lines for the command's standard error, where the agent reads them.
// A refused program sees only an error number, and its own output may go nowhere.
type notes struct {
	mu  sync.Mutex
	out *os.File
}

func newNotes() *notes {
	fd, _ := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	return &notes{out: os.NewFile(uintptr(fd), "stderr")}
}

func (n *notes) say(line string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	fmt.Fprintln(n.out, "planke:", text.Escape(line))
}

// close ends the notes with the call. What a server is refused later is only logged.
func (n *notes) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.out.Close()
}

// cite names the rule of a reason.
func cite(r eval.Reason) string {
	if guarded(r) {
		return fmt.Sprintf("the built-in %s rule %q", r.Permission, r.Pattern)
	}
	return fmt.Sprintf("the %s rule %q (%s)", r.Permission, r.Pattern, r.Source)
}

// brief returns a command as a note shows it: without secrets, and not too long.
func brief(command string) string {
	words := strings.Fields(command)
	n := slices.IndexFunc(words, func(word string) bool { return strings.ContainsAny(word, "=:") || len(word) > 40 })
	if n < 0 {
		n = len(words)
	}
	return "`" + strings.Join(words[:min(n, 6)], " ") + "`"
}

// refuse tells and logs a refusal. Each rule is told once: a shell tries every
// folder on PATH, and an rm goes on to the next file.
func (j *judge) refuse(r eval.Reason, line string) {
	r.Subject = strings.TrimSuffix(r.Subject, "/"+anyName)
	if key := r.Permission + " " + r.Pattern + " " + r.Source; !slices.Contains(j.told, key) {
		j.told = append(j.told, key)
		j.notes.say(line)
		j.log(r)
	}
}

func (j *judge) log(r eval.Reason) {
	r.Note = "in the sandbox"
	call := j.call
	call.Agent = session.Agent(call)
	err := state.Open(j.getenv).Log(state.Entry{
		Host: j.req.Host, Session: j.req.Session, Project: j.rules.Project, Call: call,
		Outcome: session.Denied, Reasons: []eval.Reason{r},
	})
	if err != nil {
		j.notes.say("the refusal is not logged: " + err.Error())
	}
}

// block remembers a change outside the writable paths, unless it would have
// failed anyway or is one that programs try and do without.
func (j *judge) block(p linux.Process, c linux.Change) {
	dir := filepath.Dir(c.Path)
	needed := dir
	if c.Op == linux.Modify {
		needed = c.Path
	}
	switch {
	case len(j.blocked) >= maxNotes || slices.ContainsFunc(j.blocked, func(b linux.Change) bool { return filepath.Dir(b.Path) == dir }):
	case unix.Access(needed, unix.W_OK) != nil:
	case slices.ContainsFunc([]string{"/__pycache__", "_history", "/.rustup/", "/.pyenv/shims", "/.cargo/."},
		func(part string) bool { return strings.Contains(c.Path, part) }):
	case filepath.Base(c.Path) == "index.lock" && slices.ContainsFunc(p.Args(), func(arg string) bool { return arg == "status" || arg == "diff" || arg == "describe" }):
	default:
		j.blocked = append(j.blocked, c)
	}
}

func (j *judge) hint(line string) {
	if len(j.hints) < maxNotes && !slices.Contains(j.hints, line) {
		j.hints = append(j.hints, line)
	}
}

// explain says what the sandbox did that may have spoilt the command. One that
// succeeded can do without the hints, and without the settings and logs that
// tools try to keep in the home folder.
func (j *judge) explain(status syscall.WaitStatus, opened []linux.Path) {
	j.mu.Lock()
	defer j.mu.Unlock()
	succeeded := status == 0 && !j.script.masks
	for _, c := range j.blocked {
		if r, line := j.whyBlocked(c); !succeeded || r.Pattern != "" || !strings.HasPrefix(c.Path, j.home+"/.") {
			j.notes.say(line)
			j.log(r)
		}
	}
	if succeeded {
		return
	}
	for _, p := range opened {
		if r, ok := j.hidden[p.Name]; ok && (status != 0 || j.loads) {
			j.hint(fmt.Sprintf("%s looked empty, because the sandbox hides it by %s. %s", j.project.Short(p.Name), cite(r), j.advice(config.Secrets, "the command")))
		}
	}
	for _, line := range j.hints {
		j.notes.say(line)
	}
}

func (j *judge) whyBlocked(c linux.Change) (eval.Reason, string) {
	name := j.project.Short(c.Path)
	if r := j.file(rule.Edit, c.Path, c.Dir); r.Action == rule.Deny {
		if r.Subject = name; j.inside(c.Path) && j.disposable(c.Path, c.Dir) {
			return r, fmt.Sprintf("%s cannot be made, because its folder is read-only by %s. It is writable once it exists.", name, cite(r))
		}
		return r, fmt.Sprintf("%s is read-only, by %s. %s", name, cite(r), giveUp)
	}
	r := eval.Reason{Permission: rule.Edit, Subject: name, Source: "sandbox"}
	switch place := j.view.Find(c.Path); {
	case place.Pin || place.Access == linux.Hide:
		return r, name + " is read-only in the sandbox, since it decides what runs outside. " + j.advice(config.Unconfined, "the command")
	case place.Access == linux.Write && !slices.Contains(j.opened, place.Name):
		return r, fmt.Sprintf("%s cannot be made at the sandbox's level %q, since its folder holds something read-only. Use $TMPDIR or another folder.", name, j.level)
	}
	folder := j.project.Short(c.Path)
	if !c.Dir {
		folder = j.project.Short(filepath.Dir(c.Path))
	}
	advice := j.advice(config.Writable, fmt.Sprintf("%q", folder))
	if folder == "~" || system(folder) { // too much to open for every command
		advice = j.advice(config.Unconfined, "the command")
	}
	return r, name + " is read-only in the sandbox, since it is outside the project. " + advice
}
