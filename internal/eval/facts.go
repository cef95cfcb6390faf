package eval

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// Facts say what kind of call a decision is about. The zero Facts promise nothing.
type Facts struct {
	shell.Facts

	// Commands are all that a bash call runs, those that need no rule included.
	Commands []Command

	// Hosts are the machines that the call's text names, without ports.
	Hosts []string

	Unknown bool // a part of the script cannot be known
	Edits   bool // it changes files that its text names, or git's work tree
	Inline  bool // it holds inline code, as python -c does

	ReadsOnly        bool // it is known to do nothing but read or search
	ChangesOnlyFiles bool // it is known to do nothing but read and change files

	// ReadsOrInline says that it runs nothing of the project: each command is
	// inline code, or only reads, searches or changes files.
	ReadsOrInline bool

	// Chosen says that each command that does more than read and change files
	// is chosen, and that there is one.
	Chosen bool
}

// A Command is one command of a call.
type Command struct {
	*shell.Command

	// Check is its bash check. It is an allow where no rule is needed.
	Check Reason

	// Chosen says that a specific allow or a grant names the command and, if it
	// is a runner, its script.
	Chosen bool

	allow  *rule.Rule // the specific allow or the grant that matches it, if any
	call   *checker
	covers bool // what it launches needs no allow
}

// Ask returns the command's check as an ask, with Always and Stake filled in.
// It is for safe mode, which asks about some commands that a catch-all allows.
// It is not safe for concurrent use.
func (c Command) Ask(note string) Reason {
	r := c.Check
	r.Action, r.Note = rule.Ask, note
	r.Always, r.Stake = spell(c.Command, c.call.policy.Project).always(), c.call.stake(c.Command)
	return r
}

// toolFacts returns the facts of a tool that is not bash.
func toolFacts(tool string) Facts {
	switch tool {
	case rule.Read, rule.Glob, rule.Grep, rule.Listing:
		return Facts{ReadsOnly: true, ChangesOnlyFiles: true, ReadsOrInline: true}
	case rule.Edit, rule.Write, rule.Patch, multiEdit:
		return Facts{Edits: true, ChangesOnlyFiles: true, ReadsOrInline: true}
	}
	return Facts{}
}

// note takes in one effect of a script.
func (f *Facts) note(e shell.Effect) {
	switch e.Kind {
	case shell.Edit, shell.Rewrite:
		f.Edits = f.Edits || !subject.Device(e.Text)
	case shell.Fetch:
		f.Hosts = append(f.Hosts, strings.Trim(subject.ParseURL(e.Text).Host, "[]"))
	case shell.Unknown, shell.Unreadable:
		f.Unknown = true
	}
}

// sumUp derives the facts of a script from those of its commands.
func (f *Facts) sumUp() {
	f.ReadsOnly, f.ChangesOnlyFiles, f.ReadsOrInline = !f.Unknown && !f.Edits, !f.Unknown, !f.Unknown
	someChosen, allChosen := false, !f.Unknown
	for _, c := range f.Commands {
		f.Hosts = append(f.Hosts, c.Hosts()...)
		inline, onlyFiles := c.holdsInline(), c.surelyHas(program.ChangesOnlyFiles)
		f.Inline = f.Inline || inline
		f.ReadsOnly = f.ReadsOnly && c.surelyHas(program.ReadsOnly)
		f.ChangesOnlyFiles = f.ChangesOnlyFiles && onlyFiles
		passive := onlyFiles || c.onlyLaunches()
		if !passive && !inline {
			f.ReadsOrInline = false
		}
		if !passive || c.Has(program.NetworkClient) {
			someChosen = someChosen || c.Chosen
			allChosen = allChosen && c.Chosen
		}
	}
	f.Chosen = someChosen && allChosen
	slices.Sort(f.Hosts)
	f.Hosts = slices.DeleteFunc(slices.Compact(f.Hosts), func(host string) bool { return host == "" || unknown.In(host) })
}

// surelyHas reports whether a command has a mark, and is no look-alike or otherwise changed
// program.
func (c Command) surelyHas(mark program.Trait) bool {
	if c.NeedsNoRule && !c.Listed { // a function, whose body has commands of its own
		return true
	}
	return c.Has(mark) && len(c.Taints) == 0 && !strings.Contains(c.Program, "/")
}

// holdsInline reports whether the command runs inline code. That of a runner's
// own interpreter, as in uv run python -c, has no command of its own.
func (c Command) holdsInline() bool {
	if c.Inline() {
		return true
	}
	return c.Has(program.Runner) && slices.ContainsFunc(c.Uses, func(use program.Use) bool {
		return use.Kind == program.Runs && len(use.Args) > 0 && program.Parse(use.Args).Inline()
	})
}

// onlyLaunches reports whether all that matters about a command is the one that it starts.
func (c Command) onlyLaunches() bool {
	acts := c.Has(program.NetworkClient | program.Irreversible | program.Privileged | program.Remote)
	return launches(c.Command) && !acts && c.Script() == "" && !c.holdsInline()
}

// chosen reports whether an allow for the command, or for one of its launchers,
// names what it runs.
func (s *spelled) chosen(allow *rule.Rule) bool {
	if allow != nil && s.namedBy(allow.Pattern) {
		return true
	}
	return slices.ContainsFunc(s.launchers, func(launcher Command) bool {
		if launcher.Chosen && launcher.Has(program.Remote) && !s.Has(program.Irreversible) {
			return true // whoever chose ssh has chosen to run commands there
		}
		part, matches := s.partOf(launcher.allow)
		return matches && s.namedBy(part)
	})
}

// namedBy reports whether a pattern that matches the command also names its script or its inline
// code. npm run * does not, since it would match any other script too.
func (s *spelled) namedBy(pattern string) bool {
	if (Command{Command: s.Command}).holdsInline() {
		return literal(pattern) != ""
	}
	script := s.Script()
	if script == "" {
		return true
	}
	for _, args := range [][]string{s.Plain, s.Args} {
		other := slices.Concat([]string{s.Program}, args[1:])
		if at := max(1, slices.Index(other, script)); at < len(other) {
			other[at] = rule.Unnamed
		}
		if rule.Match(pattern, join(other)+s.Outputs) {
			return false
		}
	}
	return true
}
