// These spare each start some system calls and a goroutine.
//go:debug decoratemappings=0
//go:debug updatemaxprocs=0

package main

import (
	"context"
	"runtime/debug"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/stack"
)

// shortcut runs a well-formed hook command, which comes before each call of an
// agent, without building the other commands. It returns nil for anything else.
func shortcut(args []string) func() error {
	if len(args) < 2 || args[0] != "hook" || args[1] == "opencode" {
		return nil
	}
	debug.SetGCPercent(400) // most calls then end before the first collection
	go func() {
		stack.Grow()
		live.Warm()
	}()
	cmd := hookCommand()
	if cmd.ParseFlags(args[1:]) != nil || cmd.Flags().NArg() != 1 {
		return nil
	}
	cmd.SetContext(context.Background())
	return func() error { return cmd.RunE(cmd, cmd.Flags().Args()) }
}
