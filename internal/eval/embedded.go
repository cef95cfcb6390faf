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

// embedded checks the commands that a program's arguments spell out, since the
// program may be a launcher that planke does not know. Only a specific rule
// counts for them, and a deny asks.
func (c *checker) embedded(launcher *shell.Command) {
	if !mayLaunch(launcher) || !c.some(rule.Bash, (*list).restrictive) {
		return
	}
	args := launcher.Args
	dashes := slices.Index(args, "--")
	if launcher.Listed {
		if dashes > 0 {
			c.possible(launcher, args[dashes+1:], false)
		}
		return
	}
	for i := 1; i < len(args); i++ {
		option, value, _ := strings.Cut(args[i], "=")
		switch before := args[i-1]; {
		case i > maxLeading && i != dashes+1:
		case announcesCommand(option) && strings.Contains(value, " "):
			c.possibleLine(launcher, value)
		case announcesCommand(before) && strings.Contains(args[i], " "):
			c.possibleLine(launcher, args[i])
		case !strings.HasPrefix(args[i], "-"):
			c.possible(launcher, args[i:], before == "--" || before == "exec" || before == "run")
		}
	}
}

// possibleLine checks each command of a line that the launcher may give to a shell.
func (c *checker) possibleLine(launcher *shell.Command, line string) {
	for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }) {
		words, _ := split(command)
		c.possible(launcher, words, true)
	}
}

// possible checks a command that the launcher may start, and those that this one launches.
func (c *checker) possible(launcher *shell.Command, args []string, announced bool) {
	for announced && len(args) > 0 && strings.Contains(args[0], "=") {
		args = args[1:]
	}
	if len(args) == 0 || unknown.Leads(args[0]) {
		return
	}
	if c.guesses++; c.guesses > maxGuesses {
		note := "the arguments could spell more commands than the limit of " + strconv.Itoa(maxGuesses)
		c.add(rule.Bash, "…", verdict{rule: builtInRule("*", rule.Ask)}.unsure(note), "")
		return
	}
	command := &shell.Command{
		Invocation: program.Parse(args[:min(len(args), maxWords)]), Program: args[0], Dir: launcher.Dir, Parent: launcher,
		Shown: launcher.Shown,
	}
	c.guess(command, announced)
	for _, use := range command.Uses {
		if announced && use.Kind == program.Runs && len(use.Args) < len(args) {
			c.possible(launcher, use.Args, true)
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
	case "--", "exec", "run", "-c", "--command", "--cmd", "--exec", "--run":
		return true
	}
	return false
}

// guess judges a command that its Parent may start. Unless the command is
// announced, by -- or the like, it must be more than a word that a subcommand
// could be as well: tool rm x is not rm.
func (c *checker) guess(command *shell.Command, announced bool) {
	launcher := command.Parent
	s := c.spell(command, true)
	v := c.judge(rule.Bash, func(l *list) verdict {
		v := l.permit(s)
		mistakable := !announced && !unmistakable(command) && len(operandsOf(v.rule.Pattern)) == 0
		switch {
		case v.action == rule.Allow:
			return v
		case mistakable, v.note == unknownArgument:
			return noObjection
		}
		return v.unsure("")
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

// unmistakable reports whether words read as a command of a known program, and
// as little else: they have one of its subcommands, or name a host.
func unmistakable(c *shell.Command) bool {
	hasSubcommand := slices.ContainsFunc(c.Words, func(w program.Word) bool { return !w.Option && w.Names != nil })
	return hasSubcommand || slices.ContainsFunc(c.Hosts(), func(host string) bool { return strings.Contains(host, ".") })
}
