// Command planke decides what a coding agent may do, by the rules of
// opencode.json.
package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/host/all"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/sandbox"
)

func main() {
	sandbox.Main(func() sandbox.Session {
		guard := live.New(nil)
		guard.Prompt = terminalPrompt
		return guard
	})
	if err := all.StandIn(isCommand); err != nil {
		warnf("%v", err)
		os.Exit(statusRefused)
	}
	os.Exit(run(os.Args[1:]))
}

// isCommand reports whether an argument is meant for planke's own command line.
func isCommand(arg string) bool {
	if strings.HasPrefix(arg, "-") || arg == "help" || arg == "completion" {
		return true
	}
	cmd, _, err := rootCommand().Find([]string{arg})
	return err == nil && cmd.HasParent()
}

func run(args []string) int {
	root := rootCommand()
	root.SetArgs(args)
	return status(root.Execute())
}

// status reports a command's error, and returns the exit status.
func status(err error) int {
	if exit, ok := errors.AsType[exitStatus](err); ok {
		return int(exit)
	}
	if err != nil {
		warnf("%v", err)
		return statusError
	}
	return 0
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "planke",
		Short: "Make the allow, ask and deny rules of opencode.json hold",
		Long: `planke decides what a coding agent may do, by the allow, ask and deny rules of
opencode.json. It contains what an allowed command then does: its changes can be
undone, it reaches only the hosts that it should, and it shows no secret.

To begin, run "planke init", "planke install" and "planke auto safe" in a project.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Decide calls", checkCommand(), explainCommand(), runCommand())
	group("Guard agents", installCommand(), uninstallCommand(), startCommand(), doctorCommand(), trustCommand(),
		hookCommand())
	group("Approve and look back", consoleCommand(), autoCommand(), grantsCommand(), logCommand())
	group("Review and take back", reviewCommand(), undoCommand(), redoCommand())
	group("Write rules", initCommand(), lintCommand(), testCommand(), replayCommand(), suggestCommand())
	root.AddCommand(versionCommand())
	return root
}
