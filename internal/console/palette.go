package console

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/session"
)

// A palette finds a command by its words. Its commands are fixed when it opens,
// so that none moves under the cursor.
type palette struct {
	commands []command
	field    field
	at       int
}

type command struct {
	name, detail string
	run          func() tea.Cmd
}

func (m *model) commands() []command {
	var commands []command
	add := func(name, detail string, run func()) {
		commands = append(commands, command{name, detail, func() tea.Cmd { run(); return nil }})
	}
	if autos := m.autoScopes(); len(autos) > 1 {
		add("Turn safe and auto mode off everywhere", "", func() { m.setMode(session.Off, autos...) })
	}
	for _, s := range m.scopes() {
		offer := func(name string, mode session.Mode) {
			add("Turn "+name+" for "+s.String(), m.short(s.project), func() { m.setMode(mode, s) })
		}
		switch {
		case slices.Contains(m.autos, auto{s, session.Safe}):
			offer("safe mode off", session.Off)
			offer("auto mode on", session.On)
		case slices.Contains(m.autos, auto{s, session.On}):
			offer("auto mode off", session.Off)
			offer("safe mode on", session.Safe)
		default:
			offer("safe mode on", session.Safe)
			offer("auto mode on", session.On)
		}
	}
	if asks := slices.Clone(m.asks); len(asks) > 0 {
		add("Reject all waiting asks", count(len(asks), "ask"), func() {
			for _, ask := range asks {
				m.answer(ask, approve.Answer{Reply: approve.Reject})
			}
		})
	}
	if grants := m.grants; len(grants) > 0 {
		add("Revoke all grants", count(len(grants), "grant"), func() { m.revoke(grants...) })
	}
	add("Show changes, to undo them", "c", m.openChanges)
	add("Show asks", "1", func() { m.focus = asksPane })
	add("Show the feed", "2", func() { m.focus = feedPane })
	add("Show grants", "3", func() { m.focus = grantsPane })
	if m.muted {
		add("Unmute the bell", "", func() { m.muted = false })
	} else {
		add("Mute the bell", "", func() { m.muted = true })
	}
	add("Help", "?", func() { m.help = true })
	return append(commands, command{"Quit", "q", func() tea.Cmd { return tea.Quit }})
}

func (m *model) autoScopes() (scopes []scope) {
	for _, a := range m.autos {
		scopes = append(scopes, a.scope)
	}
	return scopes
}

// scopes returns the places to offer auto mode for, the likeliest first: where
// it is on, the selected ask's, and the projects at hand or lately at work.
func (m *model) scopes() []scope {
	const enough = 5
	scopes := m.autoScopes()
	add := func(s scope) {
		if s.project != "" && !slices.Contains(scopes, s) && len(scopes) < len(m.autos)+enough {
			scopes = append(scopes, s)
		}
	}
	if ask := m.selected(); ask != nil {
		add(scope{project: ask.Project})
		add(scope{ask.Project, ask.Session})
	}
	if m.Project != m.Home {
		add(scope{project: m.Project})
	}
	for _, ask := range m.asks {
		add(scope{project: ask.Project})
	}
	for _, e := range m.feed {
		add(scope{project: e.Project})
	}
	add(scope{project: m.Project})
	return scopes
}

// matches returns the commands in whose name each typed word starts a word.
func (p *palette) matches() []command {
	typed := strings.Fields(strings.ToLower(p.field.String()))
	return slices.DeleteFunc(slices.Clone(p.commands), func(c command) bool {
		name := " " + strings.ToLower(c.name)
		return slices.ContainsFunc(typed, func(word string) bool { return !strings.Contains(name, " "+word) })
	})
}

func (m *model) paletteKey(k tea.KeyPressMsg) tea.Cmd {
	p := m.palette
	matches := p.matches()
	switch k.String() {
	case "up", "ctrl+p", "shift+tab":
		p.at = max(p.at-1, 0)
	case "down", "ctrl+n", "tab":
		p.at = max(0, min(p.at+1, len(matches)-1))
	case "enter", "ctrl+j":
		if len(matches) > 0 {
			m.palette = nil
			return matches[p.at].run()
		}
	default:
		p.field.key(k)
		p.at = 0
	}
	return nil
}

func (p *palette) view(width, height int) []line {
	matches := p.matches()
	height = min(height, len(p.commands)+4)
	rows := []line{say(accent, "> ").join(p.field.view(width - 6)), nil}
	rows = append(rows, listRows(len(matches), p.at, area{width, height - 2}, true, func(i, width int) line {
		return spread(say(plain, matches[i].name), say(faint, matches[i].detail), width)
	})...)
	if len(matches) == 0 {
		rows = append(rows, say(faint, "  no command matches"))
	}
	return box(say(bold, "Commands"), nil, nil, rows, width, height, true)
}

func helpView(width, height int) []line {
	var rows []line
	for _, k := range [][2]string{
		{"o", "once: run this call"},
		{"a", "always: allow a pattern for this session and agent"},
		{"a, tab", "and save it in opencode.json, or a host in planke.json"},
		{"r", "reject, with a message for the model if you like"},
		{},
		{"↑ ↓  k j", "select"},
		{"space  b", "page down and up in a long call"},
		{"end  home", "its last and first line"},
		{"tab  1 2 3", "asks, feed, grants"},
		{"c, u", "show a call's changes, and undo them"},
		{"x  s", "revoke the selected grant, or save it"},
		{},
		{"ctrl+p", "commands, safe mode among them"},
		{"q", "quit; waiting asks go back to their hosts"},
	} {
		rows = append(rows, say(accent, k[0]).fit(12).add(plain, k[1]))
	}
	return box(say(bold, "Keys"), nil, nil, rows, width, min(height, len(rows)+2), true)
}
