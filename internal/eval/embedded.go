package eval

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/unknown"
)

// maxLeading is how many arguments of its own a launcher is taken to have at most.
const maxLeading = 32

// embedded checks the commands that a program's arguments spell out, since the
// program may be a launcher that planke does not know. Only a specific rule
// counts for them, and a deny asks.
func (c *checker) embedded(launcher *shell.Command) {
	if !mayLaunch(launcher) || !c.some(rule.Bash, (*list).restrictive) {
		return
	}
	env := c.env(launcher.Dir)
	announced := func(e shell.Effect) {
		if e.Kind == shell.Run {
			command := *e.Command
			command.Parent, command.Shown = launcher, launcher.Shown
			c.possible(&command, true)
		}
	}
	args := launcher.Args
	dashes := slices.Index(args, "--")
	if launcher.Listed {
		if dashes > 0 && dashes < len(args)-1 {
			c.possible(commandOf(args[dashes+1:], launcher), false)
		}
		return
	}
	for i := 1; i < len(args); i++ {
		option, value, _ := strings.Cut(args[i], "=")
		switch before := args[i-1]; {
		case i > maxLeading && i != dashes+1, unknown.Leads(args[i]):
		case announcesCommand(option) && strings.Contains(value, " "):
			shell.Analyze(value, env, announced)
		case announcesCommand(before) && strings.Contains(args[i], " "):
			shell.Analyze(args[i], env, announced)
		case before == "--":
			shell.AnalyzeArgs(args[i:], env, announced)
		case !strings.HasPrefix(args[i], "-"):
			c.possible(commandOf(args[i:], launcher), before == "exec" || before == "run")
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

func commandOf(args []string, launcher *shell.Command) *shell.Command {
	return &shell.Command{
		Invocation: program.Parse(args), Program: args[0], Dir: launcher.Dir, Shown: launcher.Shown, Parent: launcher,
	}
}

// possible checks a command that its Parent may start. Unless the command is
// announced, by -- or the like, it must be more than a word that a subcommand
// could be as well: tool rm x is not rm.
func (c *checker) possible(command *shell.Command, announced bool) {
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
