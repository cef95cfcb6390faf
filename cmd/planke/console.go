package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/console"
	"github.com/leitplanke/planke/internal/place"
)

func consoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Answer the asks of all your agents in one terminal",
		Long: `Console takes the asks of all your agents and projects for as long as it is open,
and shows their decisions and grants. Press ? in it for the keys.`,
		Args: noArgs(dirHint),
	}
	dir := dirFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
			return errors.New("the console needs a terminal; `planke log` prints the decisions")
		}
		at := place.Find(*dir, os.Getenv)
		if at.State == "" {
			return errors.New("the console needs a place for its socket; set HOME or XDG_STATE_HOME")
		}
		return console.Run(console.Options{
			Place:  at,
			Getenv: os.Getenv,
		})
	}
	return cmd
}
