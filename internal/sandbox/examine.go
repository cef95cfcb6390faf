package sandbox

// This file says what the sandbox would do, without running a command.

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/state"
)

// Probe returns the features that a command started from this process would get.
func Probe() linux.Features {
	box, err := linux.Open()
	if err != nil {
		return linux.Features{Why: err.Error()}
	}
	defer box.Close()
	return box.Features
}

// knownFeatures is Probe without its process, where a supervisor has left the answer.
// An answer that is no longer true does no harm: the next supervisor refuses to
// run with less than the decision has relied on, and corrects it.
func knownFeatures(p *plan.Policy) (f linux.Features) {
	if json.Unmarshal(state.Open(p.Getenv).Cached(featuresKey()), &f) != nil {
		return Probe()
	}
	return f
}

// rememberFeatures leaves the features for [knownFeatures].
func rememberFeatures(p *plan.Policy, f linux.Features) {
	store := state.Open(p.Getenv)
	if data, err := json.Marshal(f); err == nil && !bytes.Equal(store.Cached(featuresKey()), data) {
		store.Cache(featuresKey(), data)
	}
}

// featuresKey tells apart the containers and machines that share a home folder.
func featuresKey() string {
	machine, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/user")
	return "features " + machine + " " + namespace
}

// Containment returns what would hold for a request's command.
func Containment(source RuleSource, req plan.Request) plan.Containment {
	p, err := loadPolicy(source, req, "")
	switch {
	case err != nil:
		return plan.Containment{}
	case req.Nested: // no probe from here can tell
		return plan.Containment{Masking: true}
	case p.Unconfined():
		return containment(linux.Features{})
	}
	return containment(knownFeatures(p))
}

// Hides returns a function that reports whether a search or a bulk git add in the
// request's command would be kept from a file. It costs nothing until it is called.
func Hides(source RuleSource, req plan.Request) func(abs string) bool {
	hides := sync.OnceValue(func() func(string) bool {
		p, err := loadPolicy(source, req, "")
		if err != nil || req.Nested || p.Unconfined() || p.NamesSecretsCommand() {
			return func(string) bool { return false }
		}
		f := knownFeatures(p)
		if f.Supervised() {
			return func(abs string) bool { _, secret := p.Secret(abs); return secret }
		}
		paths := p.Plan(means(f)).Paths.Enforced(f.Mounts)
		return func(abs string) bool { return f.Mounts && paths.Find(abs).Access == plan.Hide }
	})
	return func(abs string) bool { return hides()(abs) }
}

// A Status is how the sandbox would treat the default agent's commands.
type Status struct {
	linux.Features
	Cause, Fix string // if a feature is missing

	Dotenv []string // the project's dotenv files, which its programs get
	Hidden []string // the project's other secrets, and the outside paths that a rule hides
	Off    bool     // a setting turns the sandbox off
	Err    error    // what in the settings stops every command
}

// Examine returns the sandbox's status in a folder.
func Examine(source RuleSource, start string) Status {
	s := Status{Features: Probe()}
	if s.Cause = whyNotMore(s.Features); s.Cause != "" {
		s.Fix = raise(s.Features)
	}
	rules, err := source.PlanRules(start)
	if err != nil {
		s.Err = err
		return s
	}
	p, err := plan.NewPolicy(rules, plan.Request{Start: start}, "")
	if err != nil {
		return s // broken rules are no matter of the sandbox
	}
	if s.Off = p.Unconfined(); s.Off {
		return s
	}
	s.Err = meetsLevel(s.Features, rules.Settings)
	if !containment(s.Features).Hiding {
		return s
	}
	found, _ := p.ProjectSecrets()
	maps.Copy(found, p.Plan(plan.Means{Supervisor: true}).Hidden)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if p.OwnDotenv(name) && !rules.Settings.HidesDotenv() {
			s.Dotenv = append(s.Dotenv, name)
		} else {
			s.Hidden = append(s.Hidden, name)
		}
	}
	return s
}

// raise says how this machine could get the features that it lacks.
func raise(f linux.Features) string {
	holds := func(setting, value string) bool {
		data, _ := os.ReadFile(filepath.Join("/proc/sys", setting))
		return strings.TrimSpace(string(data)) == value
	}
	switch {
	case runtime.GOOS != "linux":
		return "run the agent on Linux, for instance in a virtual machine"
	case f.ConfinesWrites() && !f.Listener:
		return "run planke outside the other sandbox; on WSL, set networkingMode=nat in .wslconfig"
	case f.Listener && !f.Memory:
		return "set kernel.yama.ptrace_scope to 1 and, in a container, allow process_vm_readv"
	case holds("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "give planke an AppArmor profile that allows userns; docs/sandbox.md has one"
	case holds("kernel/unprivileged_userns_clone", "0"):
		return "sudo sysctl kernel.unprivileged_userns_clone=1"
	case holds("user/max_user_namespaces", "0"):
		return "sudo sysctl user.max_user_namespaces=10000"
	}
	return "use Linux 5.12 or later and, in a container, allow user namespaces and mounts"
}
