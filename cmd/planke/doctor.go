package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/all"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/text"
	"github.com/leitplanke/planke/internal/undo"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [HOST...]",
		Short: "Show whether each agent is really guarded",
		Long: `For each host, start the hook or plugin process as that host would, look for
settings that switch it off, and list what planke cannot cover there. The exit
status is 1 if an installed guard is off, the rules are broken, or planke cannot
write its state.`,
		ValidArgs: all.Names(),
	}
	dir, asJSON := dirFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		hosts, err := all.Select(args)
		if err != nil {
			return err
		}
		machine, err := host.NewMachine(*dir)
		if err != nil {
			return err
		}
		findings := append(examineHosts(machine, hosts), examineRules(machine), examineAuto(machine),
			examineSandbox(machine), finding{Name: "secrets", Status: "masked", secretList: listSecrets(machine.Start)},
			examineUndo(machine))
		if err := state.Open(os.Getenv).Check(); err != nil {
			f := finding{Name: "state", Status: statusBroken}
			f.add("calls ask or go unlogged: "+err.Error(), "make the folder writable, or set XDG_STATE_HOME")
			findings = append(findings, f)
		}
		if *asJSON {
			err = printJSON(os.Stdout, findings)
		}
		for _, f := range findings {
			if !*asJSON {
				f.print(machine)
			}
			failed := f.Status == statusOff || f.Status == statusBroken
			if failed && err == nil {
				err = exitStatus(1)
			}
		}
		return err
	}
	return cmd
}

const (
	statusOn     = "on"
	statusOff    = "off"
	statusBroken = "broken"

	statusNoHost    = "not found"
	statusUnguarded = "not installed"
)

// A finding is what doctor says of one host, or of one part of planke.
type finding struct {
	Name     string         `json:"name"`
	Status   string         `json:"status"`
	Files    []string       `json:"files,omitempty"`
	Problems []host.Problem `json:"problems,omitempty"`
	LastCall time.Time      `json:"lastCall,omitzero"`
	Hidden   []string       `json:"hidden,omitempty"`
	Gaps     []string       `json:"notCovered,omitempty"`
	Bytes    int64          `json:"bytes,omitempty"`
	secretList
}

func examineHosts(machine *host.Machine, hosts []*host.Host) (findings []finding) {
	lastCall := map[string]time.Time{}
	for entry, err := range state.Open(os.Getenv).Entries() {
		if err == nil {
			lastCall[entry.Host] = entry.Time
		}
	}
	for _, h := range hosts {
		f := finding{Name: h.Name, Status: statusNoHost}
		if installed := h.Examine(machine); len(installed) > 0 {
			f = examineInstalled(machine, h, installed)
			f.LastCall = lastCall[h.Name]
		} else if h.Present(machine) {
			f.Status = statusUnguarded
			f.add("it is on this machine, and planke is not installed in it", "planke install "+h.Name)
		}
		findings = append(findings, f)
	}
	return findings
}

func examineInstalled(machine *host.Machine, h *host.Host, installed []host.Installation) finding {
	f := finding{Name: h.Name, Status: statusOn, Gaps: h.Setup.Gaps}
	if why := h.Unsandboxed(machine); why != "" {
		f.Gaps = append(f.Gaps, "what commands start, since "+why)
	} else if file := h.OtherHook(machine.Start, machine.Getenv); file != "" {
		f.Gaps = append(f.Gaps, "a command that the hook in "+machine.Short(file)+" rewrites, which may then miss the "+
			"sandbox; so safe mode answers only for calls that read or change files")
	}
	for _, in := range installed {
		if f.Files = append(f.Files, in.File); in.Problem != nil {
			f.Problems = append(f.Problems, *in.Problem)
		}
		if !in.On() {
			f.Status = statusOff
		} else if in.Scope == host.System { // which comes last, and holds whatever becomes of the others
			f.Status = statusOn
		}
	}
	return f
}

func (f *finding) add(cause, fix string) {
	f.Problems = append(f.Problems, host.Problem{Cause: cause, Fix: fix})
}

func examineRules(machine *host.Machine) finding {
	f := finding{Name: "rules", Status: "trusted"}
	loaded := live.New(os.Getenv).Rules(machine.Start).Config
	var errs []error
	for _, file := range append(loaded.Agents(), loaded.Files...) {
		errs = append(errs, file.Err)
	}
	review := live.NewReview(machine.Start, os.Getenv)
	for _, file := range loaded.Files {
		// The user's own need no trust, so they are not named as lacking it.
		named := review.Trusted() || file.Scope == config.Project
		if named && len(file.Rules)+len(file.Policies) > 0 {
			f.Files = append(f.Files, file.Path)
		}
	}
	switch err := errors.Join(errs...); {
	case err != nil:
		f.Status = statusBroken
		for cause := range strings.SplitSeq(err.Error(), "\n") {
			f.add(cause, "mend it; until then the calls that it governs are denied")
		}
	case review.Damage != nil:
		f.Status = "not trusted"
		f.add("the trusted copy cannot be read, so this project's rules can only tighten", "planke trust")
	case !review.Trusted():
		f.Status = "not trusted"
		f.add("this project's rules can only tighten", "planke trust")
	case len(f.Files) == 0:
		f.Status = "defaults"
	}
	return f
}

func examineAuto(machine *host.Machine) finding {
	mode, _ := state.Open(os.Getenv).ProjectMode(machine.Project) // on an error it is off
	f := finding{Name: "auto", Status: "mode " + mode.String()}
	if mode == session.On {
		f.Gaps = []string{"what the rules ask about, since auto mode is on here; planke auto off ends it"}
	}
	return f
}

func examineUndo(machine *host.Machine) finding {
	guard := live.New(os.Getenv)
	store := guard.UndoStore(guard.Rules(machine.Start))
	const megabyte, day = 1 << 20, 24 * time.Hour
	size := undo.Size(os.Getenv)
	return finding{Name: "undo", Bytes: size, Status: fmt.Sprintf(
		"the store holds %.1f MB; this project keeps up to %d MB for %.4g days", float64(size)/megabyte,
		cmp.Or(store.MaxSize, undo.DefaultSize)/megabyte, float64(cmp.Or(store.MaxAge, undo.DefaultAge))/float64(day))}
}

func (f finding) print(machine *host.Machine) {
	status, colours := f.Status, paletteFor(os.Stdout)
	switch status {
	case statusOn:
		status = colours.action(rule.Allow, status)
	case statusOff, statusBroken:
		status = colours.action(rule.Deny, strings.ToUpper(status))
	case statusUnguarded: // here "not installed" would seem to be said of the agent
		status = colours.action(rule.Ask, "unguarded")
	case statusNoHost:
		status = "not on this machine"
	}
	separator := ": "
	for _, file := range f.Files {
		status, separator = status+separator+text.Escape(machine.Short(file)), ", "
	}
	fmt.Printf("%-9s %s\n", f.Name, status)
	for _, p := range f.Problems {
		printHost("", p.Cause)
		printHost("", "fix: "+p.Fix)
	}
	if !f.LastCall.IsZero() {
		printHost("", "last call: "+f.LastCall.Local().Format(time.DateTime))
	} else if f.Status == statusOn {
		printHost("", "last call: none yet")
	}
	printHidden(machine, f.Hidden)
	f.secretList.print()
	for _, gap := range f.Gaps {
		printHost("", "not covered: "+gap)
	}
}
