package main

import (
	"context"

	"github.com/leitplanke/planke/internal/live"
)

// shortcut runs a well-formed hook command, which comes before each call of an
// agent, without building the other commands. It returns nil for anything else.
func shortcut(args []string) func() error {
	if len(args) < 2 || args[0] != "hook" || args[1] == "opencode" {
		return nil
	}
	go live.Warm()
	growStack(0)
	cmd := hookCommand()
	if cmd.ParseFlags(args[1:]) != nil || cmd.Flags().NArg() != 1 {
		return nil
	}
	cmd.SetContext(context.Background())
	return func() error { return cmd.RunE(cmd, cmd.Flags().Args()) }
}

// growStack makes the stack as large as a hook needs it while it is still cheap
// to move, which it is not from deep within a parser.
//
//go:noinline
func growStack(i int) byte {
	if i == 0 {
		return 0
	}
	var frame [20 << 10]byte
	frame[i] = 1
	return frame[i-1]
}
