package main

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/opencode"
)

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook HOST",
		Short: "Answer an agent's hook (planke install sets this up)",
		Long: `Read the payload that claude, codex, gemini or copilot sends before it uses a
tool, and print the reply that this host honours. No output means no opinion.
For opencode, stay and answer the requests of the plugin.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("hook takes one host, as in: planke hook claude")
			}
			return nil
		},
	}
	timeout := cmd.Flags().Uint16("timeout", 0, "the `seconds` that the host waits for this hook (default: the host's default)")
	project := cmd.Flags().Bool("project", false, "this is a project's hook, which may run as well as the user's")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[0] == "opencode" {
			return opencode.Serve(cmd.Context(), live.New(os.Getenv), os.Stdin, os.Stdout)
		}
		hook, err := host.NewHook(args[0], os.Getenv)
		if err != nil {
			return err
		}
		if hook.Project = *project; *timeout > 0 {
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
			_, err = os.Stdout.Write(reply) // status 2 with a message blocks in every host
		}
		return err
	}
	return cmd
}
