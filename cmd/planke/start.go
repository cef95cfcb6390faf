package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/all"
)

func startCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "start HOST [ARGUMENT...]",
		Short: "Start an agent so that a repository cannot switch planke off",
		Long: `Start opencode, claude, codex, gemini or copilot with the arguments, and with
whatever keeps planke on in this folder. If something in the folder or among the
arguments would still switch it off, name that and do not start the agent.`,
		Example: "  planke start claude --model opus",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("start takes a host, as in: planke start claude")
			}
			return nil
		},
		ValidArgs: all.Names(),
	}
	cmd.Flags().SetInterspersed(false) // what follows the host is the host's
	dir := dirFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		h, err := all.Named(args[0])
		if err != nil {
			return err
		}
		program, err := exec.LookPath(h.Name)
		if err != nil {
			return fmt.Errorf("%s is not on PATH", h.Name)
		}
		machine, err := host.NewMachine(*dir)
		if err != nil {
			return err
		}
		args, env, problem := h.Launch(machine, args[1:])
		if problem != nil {
			return fmt.Errorf("%s is not started: %s\nfix: %s", h.Title, problem.Cause, problem.Fix)
		}
		for _, entry := range append(env, "PWD="+machine.Start) {
			name, value, _ := strings.Cut(entry, "=")
			err = errors.Join(err, os.Setenv(name, value))
		}
		if err = errors.Join(err, os.Chdir(machine.Start)); err != nil {
			return err
		}
		return syscall.Exec(program, append([]string{h.Name}, args...), os.Environ())
	}
	return cmd
}
