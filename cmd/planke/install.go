package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/install"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/text"
)

func installCommand() *cobra.Command {
	var noSandbox bool
	cmd := setupCommand(&cobra.Command{
		Use:   "install [HOST...]",
		Short: "Guard the agents on this machine",
		Long: `Add planke to the settings of each host: opencode, claude, codex, gemini or
copilot, or all that are found. Other settings and comments stay as they are.
It also trusts the rules of the project at hand, as planke trust does. In
OpenCode and Claude Code, commands then run in the sandbox.`,
	}, func(s *setup, hosts []*install.Host, named bool) error {
		if install.Fleeting(s.machine.Program) {
			return errors.New("`go run` deletes the program that hooks would start; use `go install ./cmd/planke`")
		}
		if !named {
			hosts = slices.DeleteFunc(hosts, func(h *install.Host) bool { return !h.Present(s.machine) })
		}
		if len(hosts) == 0 {
			return fmt.Errorf("found no agent; name one to install for it anyway: %s", strings.Join(install.Names(), ", "))
		}
		s.machine.NoSandbox = noSandbox
		var errs []error
		for _, h := range hosts {
			change, err := h.Install(s.machine, s.scope)
			err = s.apply(h, change, err, "installed in", "already in")
			if errs = append(errs, err); err == nil && !change.Empty() && !s.dryRun {
				printHost("", "next: "+h.Todo(s.machine, s.scope))
			}
			if why := h.Unsandboxed(s.machine); err == nil && h.CanSandbox() && why != "" && !noSandbox && !s.dryRun {
				printHost("", "no sandbox, since "+why)
			}
		}
		if !slices.Contains(errs, nil) { // nothing was installed, so nothing else is to change
			return errors.Join(errs...)
		}
		if s.trust(); !noSandbox && slices.ContainsFunc(hosts, (*install.Host).CanSandbox) {
			examineSandbox(s.machine).print(s.machine)
		}
		return errors.Join(errs...)
	})
	cmd.Flags().BoolVar(&noSandbox, "no-sandbox", false, "leave the sandbox out, so that only the text of commands is judged")
	return cmd
}

func uninstallCommand() *cobra.Command {
	return setupCommand(&cobra.Command{
		Use:   "uninstall [HOST...]",
		Short: "Take planke out of the agents' settings",
		Long: `Undo planke install for each host, or for all. Rules, trust, grants and the log
stay.`,
	}, func(s *setup, hosts []*install.Host, named bool) error {
		var errs []error
		changed := false
		for _, h := range hosts {
			if change, err := h.Uninstall(s.machine, s.scope); named || err != nil || !change.Empty() {
				errs, changed = append(errs, s.apply(h, change, err, "removed from", "not in")), true
			}
			other, flag := install.Project, " --project"
			if s.scope == install.Project {
				other, flag = install.User, ""
			}
			if left, err := h.Uninstall(s.machine, other); err == nil && !left.Empty() {
				printHost(h.Name, "still in "+s.machine.Short(left.Path)+"; to remove that: planke uninstall"+flag)
				changed = true
			}
		}
		if !changed {
			fmt.Println("planke is not installed in any agent.")
		}
		return errors.Join(errs...)
	})
}

// A setup is one run of install or uninstall.
type setup struct {
	machine *install.Machine
	scope   install.Scope
	dryRun  bool
}

func setupCommand(cmd *cobra.Command, run func(s *setup, hosts []*install.Host, named bool) error) *cobra.Command {
	dir := dirFlag(cmd)
	project := cmd.Flags().Bool("project", false, "use the project's settings, not the user's")
	dryRun := cmd.Flags().BoolP("dry-run", "n", false, "show the changes and make none")
	cmd.ValidArgs = install.Names()
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		hosts, err := install.Named(args)
		if err != nil {
			return err
		}
		s := &setup{dryRun: *dryRun}
		if *project {
			s.scope = install.Project
		}
		if s.machine, err = machineAt(*dir); err != nil {
			return err
		}
		return run(s, hosts, len(args) > 0)
	}
	return cmd
}

func machineAt(dir string) (*install.Machine, error) {
	program, err := install.Self()
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return &install.Machine{Getenv: os.Getenv, Program: program, Dir: dir, Project: live.Project(dir)}, err
}

// apply makes or shows a change, unless working it out failed with err.
func (s *setup) apply(h *install.Host, change install.Change, err error, did, didNot string) error {
	file := s.machine.Short(change.Path)
	switch {
	case err != nil:
	case change.Empty():
		printHost(h.Name, didNot+" "+file)
	case s.dryRun:
		printHost(h.Name, "would be "+did+" "+file)
		if filepath.Ext(file) == ".json" { // the plugin is long, and planke's alone
			fmt.Print(atomicfile.Diff(file, change.Old, change.New))
		}
	default:
		if err = change.Apply(); err == nil {
			printHost(h.Name, did+" "+file)
		}
	}
	if err != nil {
		return fmt.Errorf("%s is unchanged: %w", h.Name, err)
	}
	return nil
}

// trust trusts the project at hand. Without that the guard is only stricter, so
// a failure is a warning.
func (s *setup) trust() {
	review := live.NewReview(s.machine.Dir, os.Getenv)
	if review.Trusted() {
		return
	}
	err, did := review.Broken(), "would be trusted"
	if err == nil && !s.dryRun {
		err, did = review.Accept(), "trusted"
	}
	if err != nil {
		warnf("%v\nthe project's rules are not trusted; once that is mended, run: planke trust", err)
		return
	}
	printHost("rules", did+" in "+s.machine.Short(review.Project)+":")
	printChange(review)
}

// printHost prints a line of a list that has a host's name in its first column.
func printHost(name, line string) {
	fmt.Printf("%-9s %s\n", name, text.Escape(line))
}
