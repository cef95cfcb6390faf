package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/author/expect"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/session"
)

// These flags mean the same in every command that has them.

func dirFlag(cmd *cobra.Command) *string {
	dir := cmd.Flags().String("dir", ".", "the `folder` that the agent starts in")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !isFolder(*dir) {
			return fmt.Errorf("%s is not a folder", *dir)
		}
		return nil
	}
	return dir
}

// projectOf returns the project that holds a folder.
func projectOf(dir string) string { return place.Find(dir, os.Getenv).Project }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// noArgs is for a command that takes flags alone. The hint names those that an
// argument was likely meant for.
func noArgs(hint string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%s does not take %q; %s", cmd.Name(), args[0], hint)
		}
		return nil
	}
}

const dirHint = "--dir names a folder"

func agentFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("agent", "", "the `name` of the agent (default \"build\")")
}

// warnOfAgents points out a misspelt name. It is no error, since other hosts
// have agents that OpenCode's files do not name.
func warnOfAgents(cfg *config.Config, names ...string) {
	for _, name := range names {
		if err := expect.CheckAgent(cfg, name); err != nil {
			warnf("%v, so the top-level rules apply", err)
		}
	}
}

// autoFlag takes --auto, which means on, and --auto=safe.
func autoFlag(cmd *cobra.Command) *session.Mode {
	var mode modeValue
	cmd.Flags().Var(&mode, "auto", "answer asks: =safe those whose outcome is contained, =on all; denies hold")
	cmd.Flags().Lookup("auto").NoOptDefVal = session.On.String()
	completeFlag(cmd, "auto", modeNames()...)
	return &mode.Mode
}

// completeFlag has shells offer the values of a flag.
func completeFlag[S ~string](cmd *cobra.Command, name string, values ...S) {
	var words []string
	for _, value := range values {
		words = append(words, string(value))
	}
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func modeNames() []string { return []string{"safe", "on", "off"} }

// A modeValue is the value of the --auto flag.
type modeValue struct{ session.Mode }

func (m *modeValue) Type() string { return "mode" }

func (m *modeValue) Set(name string) (err error) {
	m.Mode, err = session.ParseMode(name)
	return err
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}
