package main

import "github.com/spf13/cobra"

// These flags mean the same in every command that has them.

func dirFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("dir", ".", "the `folder` that the agent starts in")
}

func agentFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("agent", "", "the `name` of the agent (default \"build\")")
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}
