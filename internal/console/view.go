package console

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/session"
)

const minWidth, minHeight = 40, 12

// An area is the size of a box, frame included. It is zero for a hidden one.
type area struct{ width, height int }

func (a area) rows() int { return max(0, a.height-2) }

// A layout shows all panes on a wide screen, and the focused one otherwise.
type layout struct {
	lists  [panes]area
	detail area
	wide   bool
}

func (m *model) layout() (l layout) {
	w, h := m.width, m.height-2-len(m.status()) // less the header and the keys
	h -= len(m.banner())
	switch {
	case m.width < minWidth || m.height < minHeight:
	case w >= 120 && h >= 26:
		left, feed := min(w*9/20, 80), h/3
		grants := (h - feed) * 2 / 5
		l.wide = true
		l.lists = [panes]area{{left, h - feed - grants}, {w, feed}, {left, grants}}
		l.detail = area{w - left, h - feed}
	case m.focus != asksPane:
		l.lists[m.focus] = area{w, h}
	case len(m.asks) == 0 && m.form == nil:
		l.lists[asksPane], l.lists[feedPane] = area{w, 4}, area{w, h - 4}
	default:
		if h >= 30 {
			l.lists[feedPane] = area{w, h / 4}
			h -= h / 4
		}
		list := max(1, min(len(m.asks), h/4)) + 2
		l.lists[asksPane], l.detail = area{w, list}, area{w, h - list}
	}
	return l
}

func (m *model) View() tea.View {
	var b strings.Builder
	for i, row := range m.screen() {
		if i > 0 {
			b.WriteByte('\n')
		}
		b.WriteString(row.String())
	}
	v := tea.NewView(b.String())
	v.AltScreen, v.ReportFocus, v.WindowTitle = true, true, "planke"
	if len(m.asks) > 0 {
		v.WindowTitle = fmt.Sprintf("planke (%d waiting)", len(m.asks))
	}
	return v
}

func (m *model) screen() []line {
	if m.width < minWidth || m.height < minHeight {
		tooSmall := fmt.Sprintf("%d waiting. The console needs %d×%d.", len(m.asks), minWidth, minHeight)
		return say(plain, tooSmall).wrap(nil, nil, m.width)
	}
	l := m.layout()
	asks, feed := m.asksBox(l.lists[asksPane]), m.feedBox(l.lists[feedPane])
	grants := m.grantsBox(l.lists[grantsPane])
	body := slices.Concat(asks, m.detailBox(l.detail), feed, grants)
	if l.wide {
		body = slices.Concat(asks, grants, feed)
		for i, row := range m.detailBox(l.detail) {
			body[i] = body[i].join(row)
		}
	}
	switch width := min(m.width-4, 70); {
	case m.palette != nil:
		overlay(body, m.palette.view(width, len(body)-1), (m.width-width)/2, width)
	case m.popup != nil:
		overlay(body, m.popup.view(width, len(body)-1), (m.width-width)/2, width)
	case m.help:
		overlay(body, helpView(width, len(body)-1), (m.width-width)/2, width)
	}
	return slices.Concat(m.header(), body, m.status(), []line{say(plain, " ").join(m.keyHelp())})
}

// overlay draws top over the upper part of body, which fades.
func overlay(body, top []line, x, width int) {
	for i, row := range body {
		body[i] = nil
		for _, s := range row {
			body[i] = append(body[i], span{faint, s.text})
		}
	}
	for i, row := range top {
		y := i + max(1, (len(body)-len(top))/4)
		left, _, _ := body[y].cut(x)
		_, right, covered := body[y].cut(x + width)
		if covered < x+width { // a wide character straddles the edge
			right = right.fit(right.width() - (x + width - covered))
		}
		body[y] = slices.Concat(left.fit(x), row, right)
	}
}

func (m *model) header() []line {
	tabs := say(bold, " planke ")
	for p, name := range []string{"Asks", "Feed", "Grants"} {
		st, n := plain, m.length(pane(p))
		if n > 0 && pane(p) != feedPane {
			name += fmt.Sprintf(" %d", n)
		}
		if pane(p) == m.focus {
			st = tab
		} else if pane(p) == asksPane && n > 0 {
			st = warning
		}
		tabs = tabs.add(plain, " ").add(st, " "+name+" ")
	}
	if len(m.autos) == 0 {
		return []line{spread(tabs, say(faint, "auto off "), max(m.width, 50)).fit(m.width)}
	}
	return append([]line{tabs.fit(m.width)}, m.banner()...)
}

// banner has a row for auto mode and one for safe mode, where they are on.
func (m *model) banner() (rows []line) {
	add := func(mode session.Mode, st style, format string) {
		var names []string
		for _, a := range m.autos {
			if a.mode == mode {
				names = append(names, a.String())
			}
		}
		if len(names) == 0 {
			return
		}
		row := say(st, fmt.Sprintf(format, strings.Join(names, ", "))).fit(m.width)
		for i := range row {
			row[i].style = st
		}
		rows = append(rows, row)
	}
	add(session.On, alarm, " AUTO MODE is on for %s: asks are allowed, denies hold")
	add(session.Safe, calm, " Safe mode is on for %s: what planke can undo needs no answer")
	return rows
}

// status is what stands above the keys: a form, a notice, or more on the
// selection. Only a notice takes more than one row.
func (m *model) status() []line {
	var l line
	switch margin := say(plain, " "); {
	case m.form != nil:
		l = m.form.view(m.width - 2)
	case m.notice != nil && m.now().Sub(m.noticeAt) < noticeTime:
		rows := m.notice.wrap(margin, margin, m.width)
		return rows[:min(len(rows), 3)]
	case m.focus == feedPane && len(m.feed) > 0:
		l = entryReason(m.feed[m.at[feedPane]])
	}
	return []line{say(plain, " ").join(l.fit(m.width - 2))}
}

func (m *model) keyHelp() line {
	var l line
	more := keys("ctrl+p", "commands", "?", "keys")
	switch f := m.form; {
	case f != nil && f.ask == nil:
		l, more = keys("enter", "save in "+f.file(), "esc", "back"), nil
	case f != nil && f.answer.Reply == approve.Reject:
		l, more = keys("enter", "reject", "esc", "back"), nil
	case f != nil && f.save:
		l, more = keys("enter", "allow and save", "tab", "[x] save in "+f.file(), "esc", "back"), nil
	case f != nil:
		l, more = keys("enter", "allow for this session", "tab", "[ ] save in "+f.file(), "esc", "back"), nil
	case m.palette != nil:
		l, more = keys("↑↓", "select", "enter", "run", "esc", "back"), nil
	case m.popup != nil:
		l, more = m.popup.keys(), nil
	case m.help:
		l, more = keys("esc", "back"), nil
	case m.focus == grantsPane && len(m.grants) > 0:
		l = keys("x", "revoke", "s", "save", "↑↓", "select", "tab", "pane")
	case m.detail.ask != nil:
		if l = answerKeys(&m.detail.ask.Ask); len(m.asks) > 1 {
			l = l.add(plain, "   ").join(keys("↑↓", "select"))
		}
	default:
		l = keys("c", "changes", "tab", "pane", "q", "quit")
	}
	if l.width()+more.width()+3 > m.width {
		more = nil
	}
	return spread(l, more, m.width-2)
}

// short writes a path under the home folder with a tilde.
func (m *model) short(path string) string {
	if rest, ok := strings.CutPrefix(path+"/", m.Home+"/"); ok && m.Home != "" {
		return strings.TrimSuffix("~/"+rest, "/")
	}
	return path
}
