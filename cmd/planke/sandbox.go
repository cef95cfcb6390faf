package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/sandbox"
)

// examineSandbox is what doctor and install say of the sandbox.
func examineSandbox(machine *host.Machine) finding {
	s := sandbox.Examine(live.New(os.Getenv), machine.Start)
	f := finding{Name: "sandbox", Status: "level " + s.Level().String(), Gaps: sandbox.LeftOpen(s.Features)}
	if s.Cause != "" {
		f.Problems = append(f.Problems, host.Problem{Cause: s.Cause, Fix: s.Fix})
	}
	switch {
	case s.Err != nil:
		f.Status = statusBroken
		f.Problems = append(f.Problems, host.Problem{Cause: s.Err.Error(), Fix: "mend it; until then no command runs"})
	case s.Off:
		f.Status, f.Problems, f.Gaps = `switched off by "unconfined": ["*"] in planke.json`, nil, nil
	default:
		f.Hidden = s.Hidden
	}
	return f
}

// printHidden lists the files that commands cannot open.
func printHidden(machine *host.Machine, hidden []string) {
	const most = 10
	var names []string
	for _, name := range hidden[:min(len(hidden), most)] {
		names = append(names, machine.Short(name))
	}
	if len(hidden) > most {
		names = append(names, fmt.Sprintf("and %d more", len(hidden)-most))
	}
	if len(names) > 0 {
		printHost("", "hidden from commands: "+strings.Join(names, ", "))
		printHost("", `a command that needs them goes under "sandbox": {"secrets": [...]} in planke.json`)
	}
}
