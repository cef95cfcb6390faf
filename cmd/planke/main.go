// Command planke decides what a coding agent may do, by the rules of
// opencode.json.
package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/sandbox"
)

func main() {
	if err := sandbox.Main(); err != nil {
		warnf("%v", err)
		os.Exit(statusRefused)
	}
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	root := &cobra.Command{
		Use:           "planke",
		Short:         "Make the allow, ask and deny rules of opencode.json hold",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		checkCommand(),
		explainCommand(),
		initCommand(),
		lintCommand(),
		runCommand(),
		consoleCommand(),
		installCommand(),
		uninstallCommand(),
		doctorCommand(),
		testCommand(),
		replayCommand(),
		suggestCommand(),
		hookCommand(),
		trustCommand(),
		grantsCommand(),
		autoCommand(),
		logCommand(),
	)
	root.SetArgs(args)
	err := root.Execute()
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		warnf("%v", err)
		return statusError
	}
	return 0
}
