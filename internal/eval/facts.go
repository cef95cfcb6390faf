package eval

import (
	"slices"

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

	// Marks are the traits that any of the commands has, such as program.Destructive.
	Marks program.Trait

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

	// Chosen says that a command is chosen, and that each of the others is
	// chosen too or does nothing but read and change files.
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

	spelled *spelled
}

// Ask returns the command's check as an ask, with Always and Stake filled in.
// It is for safe mode, which asks about some commands that a catch-all allows.
func (c Command) Ask(note string) Reason {
	r := c.Check
	r.Action, r.Note, r.Always = rule.Ask, note, c.spelled.always()
	return r
}

// toolFacts returns the facts of a tool that is not bash.
func toolFacts(tool string) Facts {
	switch tool {
	case rule.Read, rule.Glob, rule.Grep, rule.Listing:
		return Facts{ReadsOnly: true, ChangesOnlyFiles: true, ReadsOrInline: true}
	case rule.Edit, rule.Write, rule.Patch, "multiedit":
		return Facts{Edits: true, ChangesOnlyFiles: true, ReadsOrInline: true}
	}
	return Facts{}
}

// note takes in one effect of a script.
func (f *Facts) note(e shell.Effect) {
	switch e.Kind {
	case shell.Edit:
		f.Edits = f.Edits || !subject.Device(e.Text)
	case shell.Fetch:
		f.addHost(subject.ParseURL(e.Text).Host)
	case shell.Unknown, shell.Unreadable:
		f.Unknown = true
	}
}

func (f *Facts) addHost(host string) {
	if host != "" && !unknown.In(host) && !slices.Contains(f.Hosts, host) {
		f.Hosts = append(f.Hosts, host)
	}
}

func (c *checker) noteCommand(s *spelled, r Reason, v verdict, _ func(*list) verdict) {
	chosen := v.action == rule.Allow && v.specific()
	c.facts.Commands = append(c.facts.Commands, Command{Command: s.Command, Check: r, Chosen: chosen, spelled: s})
}

// sumUp derives the facts of a script from those of its commands.
func (f *Facts) sumUp() {
	for _, c := range f.Commands {
		f.Marks |= c.Traits
		f.Inline = f.Inline || c.Inline()
	}
}
