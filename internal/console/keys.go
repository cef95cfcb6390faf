package console

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// A form is a dialog in the console. It answers ask or, if that is nil, only
// saves a grant.
type form struct {
	*dialog
	ask            *approve.Waiting
	project, agent string
	save           bool
}

// file names where the grant that is being edited would be saved.
func (f *form) file() string {
	if f.answer.Grants[f.step].IsHost() {
		return config.SettingsFile
	}
	return "opencode.json"
}

func (m *model) key(k tea.KeyPressMsg) tea.Cmd {
	key := k.String()
	m.notice = nil
	switch {
	case key == "ctrl+c" && m.form == nil && m.palette == nil && m.popup == nil:
		return tea.Quit
	case key == "esc" || key == "ctrl+c" || m.help:
		m.form, m.palette, m.popup, m.help = nil, nil, nil, false
		return nil
	case m.form != nil:
		m.formKey(k)
		return nil
	case m.palette != nil:
		return m.paletteKey(k)
	case m.popup != nil:
		m.popup.key(m, k)
		return nil
	}

	switch key {
	case "q":
		return tea.Quit
	case "ctrl+z":
		m.tell(say(yellow, "agents would wait on a suspended console; q quits"))
	case "ctrl+p":
		m.palette = &palette{commands: m.commands()}
	case "?":
		m.help = true
	case "tab", "right":
		m.focus = (m.focus + 1) % panes
	case "shift+tab", "left":
		m.focus = (m.focus + panes - 1) % panes
	case "1", "2", "3":
		m.focus = pane(key[0] - '1')
	case "up", "k":
		m.move(-1)
	case "down", "j":
		m.move(1)
	case "pgup", "b":
		m.scroll(-1)
	case "pgdown", "space":
		m.scroll(1)
	case "home", "g":
		m.scroll(-far)
	case "end", "G":
		m.scroll(far)
	case "o", "a", "r":
		m.answerKey(k)
	case "c":
		m.openChanges()
	case "enter":
		if m.focus == feedPane {
			m.openChanges()
		}
	case "x", "delete", "s":
		m.grantKey(key)
	}
	return nil
}

const far = 1 << 20 // pages

func (m *model) move(rows int) { m.keep(m.focus, max(0, m.at[m.focus]+rows)) }

func (m *model) scroll(pages int) {
	l := m.layout()
	if m.focus == asksPane {
		m.detail.top += pages * max(1, l.detail.rows()-1)
	} else {
		m.move(pages * l.lists[m.focus].rows())
	}
}

func (m *model) answerKey(k tea.KeyPressMsg) {
	ask, key := m.detail.ask, k.String()
	switch {
	case ask == nil:
	case k.IsRepeat || m.now().Before(m.armed):
		m.hold(m.now().Add(repeatTime))
		m.tell(say(yellow, "that key came too soon to be meant for this ask; press it again"))
	case key == "r":
		m.form = &form{dialog: newReject(), ask: ask}
	case key == "a" && len(ask.Offers()) == 0:
		m.tell(say(yellow, noAlways(&ask.Ask)))
	case !m.detail.read:
		m.focus = asksPane
		m.scroll(1)
		m.hold(m.now().Add(nextTime))
		m.tell(say(yellow, "not answered: there was more of this call to read; end jumps to its last line"))
	case key == "a":
		m.form = &form{dialog: newAlways(ask.Offers()), ask: ask, project: ask.Project, agent: ask.Call.Agent}
	default:
		m.answer(ask, approve.Answer{Reply: approve.Once})
		m.hold(m.now().Add(nextTime))
	}
}

func (m *model) formKey(k tea.KeyPressMsg) {
	f := m.form
	if key := k.String(); key == "tab" && f.ask != nil && f.answer.Reply == approve.Always {
		f.save = !f.save
	}
	if !f.key(k) {
		return
	}
	m.form = nil
	delivered := f.ask == nil || m.answer(f.ask, f.answer)
	if !delivered || !f.save {
		return
	}
	var grants []state.Grant
	for _, g := range f.answer.Grants {
		grants = append(grants, state.Grant{Grant: g, Agent: f.agent})
	}
	m.save(f.project, grants)
}

// answer reports whether the ask's caller was still there.
func (m *model) answer(ask *approve.Waiting, answer approve.Answer) bool {
	delivered := m.server.Answer(ask, answer)
	if m.tell(answered(answer)); !delivered {
		m.tell(say(yellow, "not answered: that call is no longer waiting"))
	}
	m.asks = slices.DeleteFunc(m.asks, func(w *approve.Waiting) bool { return w == ask })
	m.keep(asksPane, -1)
	return delivered
}

func (m *model) grantKey(key string) {
	if m.focus != grantsPane || len(m.grants) == 0 {
		return
	}
	g := m.grants[m.at[grantsPane]]
	if key == "s" {
		edit := newAlways([]session.Grant{g.Grant.Grant})
		m.form = &form{dialog: edit, project: g.project, agent: g.Agent, save: true}
	} else {
		m.revoke(g)
	}
}
