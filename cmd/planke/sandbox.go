package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/leitplanke/planke/internal/install"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/sandbox"
	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// examineSandbox is what doctor and install say of the sandbox.
func examineSandbox(machine *install.Machine) finding {
	s := sandbox.Examine(live.New(os.Getenv), machine.Dir)
	f := finding{Name: "sandbox", Status: "level " + s.Level.String()}
	if s.Level < linux.Full {
		f.Problems = append(f.Problems, install.Problem{Cause: s.Why, Fix: s.Fix})
		f.Gaps = append(f.Gaps, sandbox.LeftOpen(s.Level))
	}
	if s.Blind {
		f.Problems = append(f.Problems, install.Problem{Cause: sandbox.Blind, Fix: "set kernel.yama.ptrace_scope to 1 and, in a container, allow process_vm_readv"})
	}
	if s.Level > linux.None {
		f.Gaps = append(f.Gaps, "the network, Docker, and secrets in git or in the environment")
	}
	switch {
	case s.Err != nil:
		f.Status = statusBroken
		f.Problems = append(f.Problems, install.Problem{Cause: s.Err.Error(), Fix: "mend it; until then no command runs"})
	case s.Off:
		f.Status, f.Problems, f.Gaps = `switched off by "unconfined": ["*"] in planke.json`, nil, nil
	case s.Level == linux.Full:
		f.Hidden = s.Hidden
	}
	return f
}

// printHidden lists the files that commands will find empty.
func printHidden(machine *install.Machine, hidden []string) {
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
