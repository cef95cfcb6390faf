package main

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/all"
	"github.com/leitplanke/planke/internal/live"
)

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook HOST",
		Short: "Answer an agent's hook (planke install sets this up)",
		Long: `Read the payload that claude, codex, gemini or copilot sends before or after it
uses a tool, and print the reply that this host honours. No output means no
opinion. For opencode, stay and answer the requests of the plugin.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("hook takes one host, as in: planke hook claude")
			}
			return nil
		},
	}
	var entry host.Entry
	flags := cmd.Flags()
	timeout := flags.Uint16("timeout", 0, "the `seconds` that the host waits for this hook (default: the host's default)")
	scope := scopeFlags(cmd, "this hook is in a project's settings", "this hook is in the managed settings")
	flags.BoolVar(&entry.Results, "results", false, "a hook for results is installed too, which masks secrets")
	flags.BoolVar(&entry.Sandbox, "sandbox", false, "run commands in the sandbox, where that takes a hook")
	prefixOnly := flags.Bool("prefix", false, "only add the words that start a command in the sandbox, and judge nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := all.Named(args[0])
		if err != nil {
			return err
		}
		if h.Serve != nil {
			return h.Serve(cmd.Context(), live.New(os.Getenv), os.Stdin, os.Stdout)
		}
		if err := h.RestoreVariables(); err != nil {
			return err // status 2 with a message blocks in every host
		}
		hook := h.NewHook(os.Getenv)
		entry.Scope = scope()
		hook.Entry, hook.PrefixOnly = entry, *prefixOnly
		if *timeout > 0 {
			hook.Timeout = time.Duration(*timeout) * time.Second
		}

		// A host runs the call if its hook times out, so whatever hangs, such as
		// a file system, the hook replies first.
		var replying sync.Mutex
		watchdog := time.AfterFunc(hook.Timeout-hook.Timeout/12, func() {
			replying.Lock()
			if _, err := os.Stdout.Write(hook.Block(errors.New("the hook did not finish in time"))); err != nil {
				os.Exit(statusError)
			}
			os.Exit(0)
		})
		reply, warning := hook.Answer(cmd.Context(), os.Stdin)
		replying.Lock()
		watchdog.Stop()
		if warning != "" {
			warnf("%s", warning)
		}
		if len(reply) > 0 {
			_, err = os.Stdout.Write(reply)
		}
		return err
	}
	return cmd
}
