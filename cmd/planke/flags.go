package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/author/expect"
	"github.com/leitplanke/planke/internal/config"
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

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}
