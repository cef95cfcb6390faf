package sandbox

// This file holds a machine's features against what the settings and the
// decision ask for.

import (
	"fmt"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/state"
)

// containment returns what holds on a machine for a confined command.
func containment(f linux.Features) plan.Containment {
	supervised := f.Supervised()
	return plan.Containment{
		Writes: f.ConfinesWrites() || supervised, Hiding: f.Mounts || supervised,
		Network: supervised, Commands: supervised, Undo: true, Masking: true,
	}
}

// LeftOpen says what a machine cannot do for lack of a feature.
func LeftOpen(f linux.Features) (gaps []string) {
	if !f.ConfinesWrites() && !f.Supervised() {
		return []string{"what a command starts is not confined"}
	}
	if !f.Supervised() {
		gaps = append(gaps, "the rules do not bind connections, nor the programs that a command starts")
	}
	switch {
	case f.Mounts:
	case f.Supervised():
		gaps = append(gaps, "secrets, rule files and git's hooks are kept from accidents only")
	default:
		gaps = append(gaps, "programs can read the files that would be hidden")
	}
	if !f.Mounts && !f.ClosesSockets() {
		gaps = append(gaps, "programs can reach tmux and systemd")
	}
	return gaps
}

// whyNotMore says why a machine lacks a feature, if it does.
func whyNotMore(f linux.Features) string {
	if f.Why == "" && !f.Memory {
		return "this system forbids reading another process's memory"
	}
	return f.Why
}

// leastLevel returns the highest level that a setting asks for, if one does.
func leastLevel(settings config.Settings) (least linux.Level, by *config.Setting) {
	for i, s := range settings {
		var level linux.Level
		if s.Name != config.Level || level.UnmarshalText([]byte(s.Value)) != nil {
			continue
		}
		// A project that is not trusted can raise the level, but not silence its loss.
		if counts := s.Trusted || level == linux.Full; counts && level >= least {
			least, by = level, &settings[i]
		}
	}
	return least, by
}

// meetsLevel returns an error if a machine is below the least level.
func meetsLevel(f linux.Features, settings config.Settings) error {
	if least, by := leastLevel(settings); f.Level() < least {
		return fmt.Errorf("the sandbox reaches the level %q, because %s, and %s asks for %q; "+
			"`planke doctor` says how to raise it", f.Level(), f.Why, by.Pos, least)
	}
	return nil
}

// acceptLevel returns an error if the command must not run with the features that
// there are. It makes a lower level known, unless a setting accepts it.
func (s *supervisor) acceptLevel() error {
	f, req, settings := s.features, s.policy.Request, s.policy.Rules.Settings
	if err := meetsLevel(f, settings); err != nil {
		return err
	}
	if lack := containment(f).Lacks(req.Needs); lack != "" {
		return fmt.Errorf("the call was allowed because the sandbox would %s, which it cannot do here, because %s; "+
			"tell the user, and see `planke doctor`", lack, whyNotMore(f))
	}
	_, by := leastLevel(settings)
	accepted := by != nil && f.Level() < linux.Full
	if gaps := LeftOpen(f); len(gaps) > 0 && !accepted && !req.Nested && s.firstTime(gaps[0]) {
		s.notes.say(fmt.Sprintf("the sandbox's level is %q, because %s: %s. See `planke doctor`, "+
			"or accept it with sandbox.level in %s.", f.Level(), whyNotMore(f), gaps[0], config.SettingsFile))
	}
	if s.plan.Partial && !f.Supervised() {
		s.notes.say(fmt.Sprintf("the project has more than %d files, and those in its deepest folders are not hidden",
			plan.ProjectLimit))
	}
	return nil
}

// firstTime reports whether the session has yet to hear of a topic.
func (s *supervisor) firstTime(topic string) bool {
	store, session := state.Open(s.policy.Getenv), s.policy.Request.Session
	if session == "" {
		return true
	}
	if len(store.Notes(session, topic)) > 0 {
		return false
	}
	_ = store.Leave(session, topic, topic) // or it hears again
	return true
}
