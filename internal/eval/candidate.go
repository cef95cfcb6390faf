package eval

import (
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/unknown"
)

// The limits of the search for commands in arguments.
const (
	maxLeading = 32     // arguments of its own that a launcher is taken to have
	maxWords   = 128    // words of such a command that are looked at
	maxGuesses = 20_000 // such commands in one call
)

// A candidate is a command that the arguments of its Parent spell out. The parent
// may be a launcher that planke does not know.
type candidate struct {
	*shell.Command
	announced bool // it stands after --, exec or the like
}

// commandsInArguments checks the commands that a program's arguments spell out. Only a
// specific rule counts for them, and a deny asks.
func (c *checker) commandsInArguments(launcher *shell.Command) {
	if !mayLaunch(launcher) || !c.some(rule.Bash, (*list).restrictive) {
		return
	}
	found, complete := c.candidates(launcher)
	for _, command := range found {
		c.guess(command)
	}
	if !complete {
		note := "the arguments could spell more commands than the limit of " + strconv.Itoa(maxGuesses)
		c.add(rule.Bash, "…", verdict{rule: builtInRule("*", rule.Ask)}.asAsk(note), "")
	}
}

// candidates returns the commands that a program's arguments spell out, as far as maxGuesses allows.
func (c *checker) candidates(launcher *shell.Command) (found []candidate, complete bool) {
	f := candidateFinder{launcher: launcher, guesses: &c.guesses}
	f.inArguments()
	return f.found, c.guesses <= maxGuesses
}

type candidateFinder struct {
	launcher *shell.Command
	guesses  *int // of the whole call
	found    []candidate
}

func (f *candidateFinder) inArguments() {
	args := f.launcher.Args
	dashes := slices.Index(args, "--")
	if f.launcher.Listed {
		if dashes > 0 {
			f.add(args[dashes+1:], false)
		}
		return
	}
	for i := 1; i < len(args); i++ {
		option, value, _ := strings.Cut(args[i], "=")
		switch before := args[i-1]; {
		case i > maxLeading && i != dashes+1:
		case announcesCommand(option) && strings.Contains(value, " "):
			f.addLine(value)
		case announcesCommand(before) && strings.Contains(args[i], " "):
			f.addLine(args[i])
		case !strings.HasPrefix(args[i], "-"):
			f.add(args[i:], before == "--" || before == "exec" || before == "run")
		}
	}
}

// addLine adds each command of a line that the launcher may give to a shell.
func (f *candidateFinder) addLine(line string) {
	for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }) {
		words, _ := split(command)
		f.add(words, true)
	}
}

// add adds a command, and those that it launches in turn.
func (f *candidateFinder) add(args []string, announced bool) {
	for announced && len(args) > 0 && strings.Contains(args[0], "=") {
		args = args[1:]
	}
	if len(args) == 0 || unknown.Leads(args[0]) {
		return
	}
	if *f.guesses++; *f.guesses > maxGuesses {
		return
	}
	command := &shell.Command{
		Invocation: program.Parse(args[:min(len(args), maxWords)]), Program: args[0],
		Dir: f.launcher.Dir, Parent: f.launcher, Shown: f.launcher.Shown,
	}
	f.found = append(f.found, candidate{command, announced})
	for _, use := range command.Uses {
		switch {
		case use.Kind == program.Runs && announced && len(use.Args) < len(args):
			f.add(use.Args, true)
		case use.Kind == program.Interprets && command.Has(program.Shell):
			f.addLine(use.Text)
		}
	}
}

// mayLaunch reports whether a command could start another that planke does not see.
func mayLaunch(c *shell.Command) bool {
	if c.NeedsNoRule || len(c.Args) < 2 {
		return false
	}
	if !c.Listed {
		return true
	}
	return !c.Has(program.Utility|program.ChangesOnlyFiles) && !launches(c) && c.Names[0] != "git"
}

// launches reports whether a command is known to start another.
func launches(c *shell.Command) bool {
	return slices.ContainsFunc(c.Uses, func(use program.Use) bool {
		return use.Kind == program.Runs || use.Kind == program.Interprets
	})
}

// announcesCommand reports whether launchers commonly put a command after this word.
func announcesCommand(word string) bool {
	switch word {
	case "--", "exec", "run", "-c", "-x", "--command", "--cmd", "--exec", "--run":
		return true
	}
	return false
}

// guess judges a candidate. Unless it is announced, the command or the rule must
// have more than a word that could as well be a subcommand: tool rm x is not rm.
func (c *checker) guess(command candidate) {
	launcher := command.Parent
	s := c.spell(command.Command, true)
	v := c.judge(rule.Bash, func(l *list) verdict {
		v := l.permit(s)
		mistakable := !command.likely() && len(operandsOf(v.rule.Pattern)) == 0
		switch {
		case v.action == rule.Allow:
			return v
		case mistakable, v.note == unknownArgument:
			return noObjection
		}
		return v.asAsk("")
	})
	if v.action == rule.Allow {
		return
	}
	always := s.always()
	subject, what := launcher.Shown, "the command in its arguments"
	if subject == "" {
		subject, what = join(launcher.Plain), "`"+unknown.Show(s.plain)+"`"
	}
	v.note = launcher.Names[0] + " may run " + what
	r := c.reason(rule.Bash, subject, v, always)
	r.Command = launcher
	c.record(r)
}

// likely reports whether the words are announced as a command, or can hardly be
// anything else: they have a subcommand of a known program, or name a host.
func (c candidate) likely() bool {
	hasSubcommand := slices.ContainsFunc(c.Words, func(w program.Word) bool { return !w.Option && w.Names != nil })
	namesHost := slices.ContainsFunc(c.Hosts(), func(host string) bool { return strings.Contains(host, ".") })
	return c.announced || hasSubcommand || namesHost
}
