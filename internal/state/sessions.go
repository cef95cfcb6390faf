package state

import (
	"errors"
	"slices"
	"time"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/rule"
)

const maxGrants = 1000 // in one session

func sessions() kind { return kind{"sessions", 512} }
func autos() kind    { return kind{"auto", 512} }

// A Session is what a person has said for one session of an agent.
type Session struct {
	ID      string  `json:"id"`
	Host    string  `json:"host,omitempty"`
	Project string  `json:"project,omitempty"`
	Auto    *bool   `json:"auto,omitempty"` // nil leaves it to the project
	Grants  []Grant `json:"grants,omitempty"`
}

// A Grant is a pattern that one agent need not ask about again.
type Grant struct {
	approve.Grant
	Agent string    `json:"agent"`
	Time  time.Time `json:"time"`
}

// Grant adds the grants that agent does not have yet.
func (s *Session) Grant(agent string, grants ...approve.Grant) {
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
	session, err := load[Session](s, sessions(), id)
	session.ID = id
	return session, err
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
	return update(s, sessions(), id, func(session *Session) bool {
		session.ID = id
		change(session)
		return session.Auto != nil || len(session.Grants) > 0
	})
}

// ProjectAuto reports whether auto mode is on for a project.
func (s *Store) ProjectAuto(project string) (bool, error) { return load[bool](s, autos(), project) }

// AutoProjects returns the projects for which auto mode is on, in order.
func (s *Store) AutoProjects() ([]string, error) {
	records, err := all[bool](s, autos())
	var projects []string
	for _, r := range records {
		if r.Value {
			projects = append(projects, r.Key)
		}
	}
	return projects, err
}

// SetProjectAuto turns auto mode on or off for a project. Off also ends it in the
// project's sessions that had turned it on for themselves.
func (s *Store) SetProjectAuto(project string, on bool) error {
	err := update(s, autos(), project, func(auto *bool) bool {
		*auto = on
		return on
	})
	if on {
		return err
	}
	sessions, _ := s.Sessions() // in one that cannot be read, it is off
	for _, session := range sessions {
		if session.Project == project && session.Auto != nil && *session.Auto {
			err = errors.Join(err, s.UpdateSession(session.ID, func(s *Session) { s.Auto = nil }))
		}
	}
	return err
}

// Auto reports whether auto mode is on for a session in a project. The session's
// own setting wins. On an error it is off.
func (s *Store) Auto(project, id string) (bool, error) {
	session, err := s.Session(id)
	switch {
	case err != nil:
		return false, err
	case session.Auto != nil:
		return *session.Auto, nil
	}
	return s.ProjectAuto(project)
}
