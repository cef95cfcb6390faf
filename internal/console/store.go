package console

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// A grant is a row of the grants pane.
type grant struct {
	state.Grant
	host, session, project string
}

func (g grant) is(other state.Grant) bool {
	return g.Grant.Grant == other.Grant && g.Agent == other.Agent
}

// A scope is a project, or one session in it.
type scope struct{ project, session string }

func (s scope) String() string {
	if s.session != "" {
		return "session " + shortID(s.session)
	}
	return projectName(s.project)
}

// An auto is a scope whose auto mode is not off.
type auto struct {
	scope
	mode session.Mode
}

func projectName(project string) string { return filepath.Base(project) }

// poll reads what other processes have changed. Callers thus pay nothing for
// the feed, and it shows what happened before the console was opened.
func (m *model) poll() {
	entries, logErr := m.log.Next()
	slices.Reverse(entries)
	m.feed = append(entries, m.feed...)
	m.feed = m.feed[:min(len(m.feed), feedSize)]
	if m.at[feedPane] > 0 {
		m.keep(feedPane, m.at[feedPane]+len(entries))
	}

	sessions, sessionsErr := m.Store.Sessions()
	projects, projectsErr := m.Store.ProjectModes()
	if m.now().Sub(m.noticeAt) > noticeTime {
		m.failed(errors.Join(logErr, sessionsErr, projectsErr))
	}

	var grants []grant
	var autos []auto
	for _, project := range slices.Sorted(maps.Keys(projects)) {
		autos = append(autos, auto{scope{project: project}, projects[project]})
	}
	for _, s := range sessions {
		if s.Auto != nil && *s.Auto != session.Off {
			autos = append(autos, auto{scope{s.Project, s.ID}, *s.Auto})
		}
		for _, g := range s.Grants {
			grants = append(grants, grant{g, s.Host, s.ID, s.Project})
		}
	}
	slices.SortStableFunc(grants, func(a, b grant) int { return b.Time.Compare(a.Time) })

	// Auto mode or a grant from anywhere may settle asks that wait here.
	if !slices.Equal(autos, m.autos) || len(grants) > len(m.grants) {
		m.server.Recheck()
	}
	at := -1
	if m.focus == grantsPane && len(m.grants) > 0 {
		old := m.grants[m.at[grantsPane]]
		at = slices.IndexFunc(grants, func(g grant) bool { return g.session == old.session && old.is(g.Grant) })
	}
	m.grants, m.autos = grants, autos
	m.keep(grantsPane, at)
}

// setMode sets the auto mode. A session that is turned off goes back to
// its project's setting.
func (m *model) setMode(mode session.Mode, scopes ...scope) {
	defer m.poll()
	for _, s := range scopes {
		var err error
		if s.session == "" {
			err = m.Store.SetProjectMode(s.project, mode)
		} else {
			err = m.Store.UpdateSession(s.session, func(stored *state.Session) {
				if stored.Auto = nil; mode != session.Off {
					stored.Auto, stored.Project = &mode, s.project
				}
			})
		}
		if m.failed(err) {
			return
		}
	}
}

func (m *model) revoke(grants ...grant) {
	defer m.poll()
	for _, g := range grants {
		drop := func(s *state.Session) { s.Grants = slices.DeleteFunc(s.Grants, g.is) }
		if m.failed(m.Store.UpdateSession(g.session, drop)) {
			return
		}
	}
	if len(grants) == 1 {
		m.tell(say(plain, "revoked "+grants[0].Permission+` "`+grants[0].Pattern+`"`))
	} else {
		m.tell(say(plain, "revoked "+count(len(grants), "grant")))
	}
}

// save writes grants into a project's rules.
func (m *model) save(project string, grants []state.Grant) {
	saved, err := live.Save(project, m.Getenv, grants)
	switch {
	case m.failed(err):
	case saved.Untrusted:
		m.tell(say(yellow, live.UntrustedSave))
	default:
		path := saved.Grants[len(saved.Grants)-1].Path
		m.tell(say(green, "✓ saved "+count(len(grants), "rule")+" in "+m.short(path)))
	}
}
