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
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/all"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/text"
)

func installCommand() *cobra.Command {
	var noSandbox bool
	cmd := setupCommand(&cobra.Command{
		Use:   "install [HOST...]",
		Short: "Guard the agents on this machine",
		Long: `Add planke to the settings of each host: opencode, claude, codex, gemini or
copilot, or all that are found. Other settings and comments stay as they are.
Commands then run in the sandbox. It also trusts the rules of the project at
hand, as planke trust does.

With --system, run as root, it uses the hosts' managed settings instead, which
guard every user and which no project can switch off.`,
	}, func(s *setup) error {
		s.machine.NoSandbox = noSandbox
		return s.install()
	})
	cmd.Flags().BoolVar(&noSandbox, "no-sandbox", false,
		"leave the sandbox out, so that only the text of commands is judged")
	return cmd
}

func uninstallCommand() *cobra.Command {
	return setupCommand(&cobra.Command{
		Use:   "uninstall [HOST...]",
		Short: "Take planke out of the agents' settings",
		Long: `Undo planke install for each host, or for all. Rules, trust, grants and the log
stay.`,
	}, (*setup).uninstall)
}

// A setup is one run of install or uninstall.
type setup struct {
	machine *host.Machine
	hosts   []*host.Host
	named   bool // the user has chosen the hosts
	scope   host.Scope
	dryRun  bool
}

func setupCommand(cmd *cobra.Command, run func(*setup) error) *cobra.Command {
	dir := dirFlag(cmd)
	scope := scopeFlags(cmd, "use the project's settings, not the user's", "use the managed settings, for every user")
	dryRun := cmd.Flags().BoolP("dry-run", "n", false, "show the changes and make none")
	cmd.ValidArgs = all.Names()
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		s := &setup{named: len(args) > 0, scope: scope(), dryRun: *dryRun}
		if s.hosts, err = all.Select(args); err != nil {
			return err
		}
		if s.scope == host.System && !s.dryRun && os.Geteuid() != 0 {
			return errors.New("only root can change the managed settings; run this with sudo")
		}
		if s.machine, err = host.NewMachine(*dir); err != nil {
			return err
		}
		return run(s)
	}
	return cmd
}

// scopeFlags adds --project and --system, and returns a function for their scope.
func scopeFlags(cmd *cobra.Command, projectUsage, systemUsage string) func() host.Scope {
	project, system := cmd.Flags().Bool("project", false, projectUsage), cmd.Flags().Bool("system", false, systemUsage)
	cmd.MarkFlagsMutuallyExclusive("project", "system")
	return func() host.Scope {
		switch {
		case *project:
			return host.Project
		case *system:
			return host.System
		}
		return host.User
	}
}

func (s *setup) install() error {
	if host.Temporary(s.machine.Program) {
		return errors.New("`go run` deletes the program that hooks would start; use `go install ./cmd/planke`")
	}
	if s.scope == host.System {
		if err := s.machine.CheckShared(); err != nil {
			return err
		}
	} else if !s.named { // the managed settings also serve agents that come later
		s.hosts = slices.DeleteFunc(s.hosts, func(h *host.Host) bool { return !h.Present(s.machine) })
	}
	if len(s.hosts) == 0 {
		return fmt.Errorf("found no agent; name one to install for it anyway: %s", strings.Join(all.Names(), ", "))
	}
	var errs []error
	for _, h := range s.hosts {
		errs = append(errs, s.installIn(h))
	}
	// If nothing was installed, nothing else is to change. And root's trust is no user's.
	if slices.Contains(errs, nil) && s.scope != host.System {
		s.trust()
		if !s.machine.NoSandbox {
			examineSandbox(s.machine).print(s.machine)
		}
		s.showSafeMode()
	}
	return errors.Join(errs...)
}

func (s *setup) installIn(h *host.Host) error {
	changes, err := h.Install(s.machine, s.scope)
	if err = s.apply(h, changes, err, "installed in", "already in"); err != nil || s.dryRun {
		return err
	}
	if changesAny(changes) {
		printHost("", "next: "+h.Todo(s.machine, s.scope))
	}
	if why := h.Unsandboxed(s.machine); why != "" && !s.machine.NoSandbox {
		printHost("", "no sandbox, since "+why)
	}
	return nil
}

func (s *setup) showSafeMode() {
	if mode, _ := state.Open(os.Getenv).ProjectMode(s.machine.Project); mode == session.Off && !s.dryRun {
		fmt.Print("\nFor far fewer prompts, with every change open to undo, run: planke auto safe\n")
	}
}

func (s *setup) uninstall() error {
	var errs []error
	found := false
	for _, h := range s.hosts {
		if changes, err := h.Uninstall(s.machine, s.scope); s.named || err != nil || changesAny(changes) {
			errs, found = append(errs, s.apply(h, changes, err, "removed from", "not in")), true
		}
		for _, other := range host.Scopes() {
			if other != s.scope && h.InstalledIn(s.machine, other) {
				file := s.machine.Short(h.File(s.machine, other))
				printHost(h.Name, "still in "+file+"; to remove that: planke uninstall"+other.Flag())
				found = true
			}
		}
	}
	if !found {
		fmt.Println("planke is not installed in any agent.")
	}
	return errors.Join(errs...)
}

func changesAny(changes []host.Change) bool {
	return slices.ContainsFunc(changes, func(c host.Change) bool { return !c.Empty() })
}

// apply makes or shows a host's changes, unless working them out failed with err.
func (s *setup) apply(h *host.Host, changes []host.Change, err error, did, didNot string) error {
	if err != nil {
		return fmt.Errorf("%s is unchanged: %w", h.Name, err)
	}
	if !changesAny(changes) {
		printHost(h.Name, didNot+" "+s.machine.Short(changes[0].Path))
	}
	for _, change := range changes {
		switch file := s.machine.Short(change.Path); {
		case change.Empty():
		case s.dryRun:
			printHost(h.Name, "would be "+did+" "+file)
			if filepath.Ext(file) != ".ts" { // the plugin is long, and planke's alone
				fmt.Print(atomicfile.Diff(file, change.Old, change.New))
			}
		default:
			if err := change.Apply(); err != nil {
				return fmt.Errorf("%s is unchanged: %w", file, err)
			}
			printHost(h.Name, did+" "+file)
		}
	}
	return nil
}

// trust trusts the project at hand. Without that the guard is only stricter, so
// a failure is a warning.
func (s *setup) trust() {
	review := live.NewReview(s.machine.Start, os.Getenv)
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
