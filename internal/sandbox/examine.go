package sandbox

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// A Status is how the sandbox would treat the default agent's commands.
type Status struct {
	Level    linux.Level
	Why, Fix string // if the level is not the full one
	Blind    bool   // see the constant

	Hidden []string // at the full level
	Off    bool     // a setting turns the sandbox off
	Err    error    // what in the settings stops every command
}

// Blind says what is lost where the supervisor cannot read a command's arguments.
const Blind = "this system forbids reading another process's memory, so only the writable, read-only and hidden paths hold"

// Probe returns the part of the status that depends on the machine alone.
func Probe() Status {
	box, err := linux.Open()
	if err != nil {
		return Status{Why: err.Error()}
	}
	defer box.Close()
	return Status{Level: box.Level, Why: box.Why, Blind: box.Blind}
}

// Examine returns the sandbox's status in a folder.
func Examine(guard *live.Guard, start string) (s Status) {
	if s = Probe(); s.Level < linux.Full {
		s.Fix = raise(s.Why)
	}
	if _, s.Err = guard.Rules(start).Settings(); s.Err != nil {
		return s
	}
	p, err := loadPolicy(guard, Request{Start: start})
	if err != nil {
		return s // broken rules are no matter of the sandbox
	}
	if s.Off = p.unconfined(); !s.Off {
		s.Hidden, s.Err = slices.Sorted(maps.Keys(p.layout().hidden)), p.meets(s.Level, s.Why)
	}
	return s
}

// raise says how this machine could reach the full level.
func raise(why string) string {
	holds := func(setting, value string) bool {
		data, _ := os.ReadFile("/proc/sys/" + setting)
		return strings.TrimSpace(string(data)) == value
	}
	switch {
	case runtime.GOOS != "linux":
		return "run the agent on Linux, for instance in a virtual machine"
	case strings.Contains(why, "another sandbox"):
		return "run planke outside the other sandbox"
	case holds("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "give planke an AppArmor profile that allows userns; docs/sandbox.md has one"
	case holds("kernel/unprivileged_userns_clone", "0"):
		return "sudo sysctl kernel.unprivileged_userns_clone=1"
	case holds("user/max_user_namespaces", "0"):
		return "sudo sysctl user.max_user_namespaces=10000"
	}
	return "use Linux 5.12 or later and, in a container, allow user namespaces and mounts"
}

// LeftOpen says what a level below the full one does not do.
func LeftOpen(level linux.Level) string {
	if level == linux.Landlock {
		return "programs can read the files that would be hidden, and reach tmux and systemd"
	}
	return "what a command starts is not confined"
}
