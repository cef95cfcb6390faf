package state

import (
	"errors"
	"slices"
	"time"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

const maxGrants = 1000 // in one session

// In version 1 of these records, the auto mode is a boolean.
func sessions() kind { return kind{"sessions", 512, 2} }
func autos() kind    { return kind{"auto", 512, 2} }

// A Session is what a person has said for one session of an agent.
type Session struct {
	ID      string        `json:"id"`
	Host    string        `json:"host,omitempty"`
	Project string        `json:"project,omitempty"`
	Auto    *session.Mode `json:"auto,omitempty"` // nil leaves it to the project
	Grants  []Grant       `json:"grants,omitempty"`
}

// A Grant is a pattern that one agent need not ask about again.
type Grant struct {
	session.Grant
	Agent string    `json:"agent"`
	Time  time.Time `json:"time"`
}

// Grant adds the grants that agent does not have yet.
func (s *Session) Grant(agent string, grants ...session.Grant) {
	for _, grant := range grants {
		if !slices.ContainsFunc(s.Grants, func(g Grant) bool { return g.Grant == grant && g.Agent == agent }) {
			s.Grants = append(s.Grants, Grant{grant, agent, time.Now().UTC()})
		}
	}
	s.Grants = s.Grants[max(0, len(s.Grants)-maxGrants):]
}

// Rules returns the grants of an agent as rules.
func (s *Session) Rules(agent string) []rule.Rule {
	var rules []rule.Rule
	for _, g := range s.Grants {
		if g.Agent == agent {
			rules = append(rules, g.Rule())
		}
	}
	return rules
}

// Session returns a session. It is empty if nothing is stored, or on an error.
func (s *Store) Session(id string) (Session, error) {
	stored, err := load[Session](s, sessions(), id)
	stored.ID = id
	return stored, err
}

// Sessions returns the sessions that have grants or their own auto mode, by
// ID. The error names the files that could not be read.
func (s *Store) Sessions() ([]Session, error) {
	records, err := all[Session](s, sessions())
	list := make([]Session, len(records))
	for i, r := range records {
		list[i] = r.Value
	}
	return list, err
}

// UpdateSession changes a session while no other process can.
func (s *Store) UpdateSession(id string, change func(*Session)) error {
	return update(s, sessions(), id, func(stored *Session) bool {
		stored.ID = id
		change(stored)
		return stored.Auto != nil || len(stored.Grants) > 0
	})
}

// ProjectMode returns a project's auto mode. On an error it is off.
func (s *Store) ProjectMode(project string) (session.Mode, error) {
	return load[session.Mode](s, autos(), project)
}

// ProjectModes returns the auto mode of each project in which it is not off.
func (s *Store) ProjectModes() (map[string]session.Mode, error) {
	records, err := all[session.Mode](s, autos())
	modes := map[string]session.Mode{}
	for _, r := range records {
		modes[r.Key] = r.Value
	}
	return modes, err
}

// SetProjectMode sets a project's auto mode. Those of its sessions that had a
// freer mode of their own go back to the project's.
func (s *Store) SetProjectMode(project string, mode session.Mode) error {
	err := update(s, autos(), project, func(stored *session.Mode) bool {
		*stored = mode
		return mode != session.Off
	})
	sessions, _ := s.Sessions() // in one that cannot be read, it is off
	for _, one := range sessions {
		if one.Project == project && one.Auto != nil && *one.Auto > mode {
			err = errors.Join(err, s.UpdateSession(one.ID, func(s *Session) { s.Auto = nil }))
		}
	}
	return err
}

// Recall returns a session, and its auto mode in a project. The session's own
// setting wins. On an error the mode is off.
func (s *Store) Recall(project, id string) (stored Session, _ session.Mode, err error) {
	if id != "" {
		if stored, err = s.Session(id); err != nil {
			return stored, session.Off, err
		}
	}
	if stored.Auto != nil {
		return stored, *stored.Auto, nil
	}
	mode, err := s.ProjectMode(project)
	return stored, mode, err
}
