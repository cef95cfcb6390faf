package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// listRows draws the part of a list of n rows that holds the selected one.
func listRows(n, at int, a area, marked bool, row func(i, width int) line) []line {
	var rows []line
	top := max(0, min(at-a.rows()/2, n-a.rows()))
	for i := top; i < min(n, top+a.rows()); i++ {
		mark, l := say(plain, "  "), row(i, a.width-6)
		if i == at && marked {
			mark = say(accent, "▌ ")
			for j := range l {
				if l[j].style == plain {
					l[j].style = bold
				}
			}
		}
		rows = append(rows, mark.join(l))
	}
	return rows
}

func (m *model) listBox(p pane, a area, title string, empty []line, row func(i, width int) line) []line {
	if a.height == 0 {
		return nil
	}
	n, rows := m.length(p), empty
	if n > 0 {
		rows = listRows(n, m.at[p], a, p == m.focus || p == asksPane, row)
	}
	var foot line
	if n > a.rows() {
		foot = say(faint, fmt.Sprintf("%d of %d", m.at[p]+1, n))
	}
	return box(say(bold, title), nil, foot, rows, a.width, a.height, p == m.focus)
}

// A columns holds the widths that a list gives to projects and callers.
type columns struct{ project, caller int }

func (c *columns) add(project, caller string) {
	c.project = max(c.project, say(plain, projectName(project)).width())
	c.caller = max(c.caller, say(plain, caller).width())
}

func (c *columns) row(project, caller string, width int) line {
	return say(cyan, projectName(project)).fit(min(c.project, width/6)).add(plain, "  ").
		join(say(faint, caller).fit(min(c.caller, width/4))).add(plain, "  ")
}

func (m *model) asksBox(a area) []line {
	var c columns
	for _, ask := range m.asks {
		c.add(ask.Project, caller(ask.Host, ask.Call.Agent))
	}
	empty := []line{say(plain, "Nothing is waiting."), say(faint, "While this is open, all your agents ask here.")}
	return m.listBox(asksPane, a, "Waiting", empty, func(i, width int) line {
		ask := m.asks[i]
		what := summary(ask.Call, ask.Reasons)
		if ask.Program != "" {
			what = summaryDuring(ask.Program, ask.Call, ask.Reasons)
		}
		l := c.row(ask.Project, caller(ask.Host, ask.Call.Agent), width).join(what)
		return spread(l, say(faint, brief(m.now().Sub(ask.Since))), width)
	})
}

func (m *model) feedBox(a area) []line {
	var c columns
	for _, e := range m.feed {
		c.add(e.Project, caller(e.Host, e.Agent))
	}
	return m.listBox(feedPane, a, "Feed", []line{say(faint, "No decisions yet.")}, func(i, width int) line {
		e := m.feed[i]
		format := time.TimeOnly
		if m.now().Sub(e.Time) > 12*time.Hour {
			format = "Jan _2  "
		}
		what := summary(e.Call, e.Reasons)
		if e.During {
			what = summaryDuring(e.Program, e.Call, e.Reasons)
		}
		l := say(faint, e.Time.Local().Format(format)+" ").join(outcome(e).fit(11)).
			join(c.row(e.Project, caller(e.Host, e.Agent), width-12)).join(what)
		if width < 110 || len(e.Reasons) == 0 {
			return l
		}
		return l.fit(width-width/5-1).add(plain, " ").add(faint, e.Reasons[0].Source)
	})
}

func outcome(e state.Entry) line {
	switch name := string(e.Outcome); e.Outcome {
	case session.Denied, session.Refused, session.Rejected:
		return say(red, "✗ "+name)
	case session.Asked:
		return say(yellow, "? "+name)
	case session.Lost:
		return say(warning, "! "+name)
	case session.Auto:
		return say(yellow, "✓ "+name)
	default:
		return say(green, "✓ "+name)
	}
}

func entryReason(e state.Entry) line {
	if e.Error != "" || len(e.Reasons) == 0 {
		return say(red, e.Error)
	}
	r := e.Reasons[0]
	return say(actionStyle(r.Action), r.Action.String()).add(plain, " by "+r.Permission+" ").join(ruleOf(r))
}

func (m *model) grantsBox(a area) []line {
	var c columns
	for _, g := range m.grants {
		c.add(g.project, caller(g.host, g.Agent))
	}
	empty := []line{say(faint, "None. Answering always makes one.")}
	return m.listBox(grantsPane, a, "Grants", empty, func(i, width int) line {
		g := m.grants[i]
		l := c.row(g.project, caller(g.host, g.Agent), width).add(faint, g.Permission+" ").add(plain, g.Pattern)
		return spread(l, say(faint, shortID(g.session)), width)
	})
}

func (m *model) detailBox(a area) []line {
	d := &m.detail
	if a.height == 0 {
		return nil
	}
	if d.ask == nil {
		return box(nil, nil, nil, nil, a.width, a.height, false)
	}
	project := m.short(d.ask.Project)
	if len(project) > a.width/3 {
		project = "…/" + projectName(project)
	}
	title := say(accent, project).add(faint, " · ").add(bold, caller(d.ask.Host, d.ask.Call.Agent))
	if via := d.ask.Call.Via; via != "" {
		title = title.add(faint, " via "+via)
	}
	if d.ask.Session != "" {
		title = title.add(faint, " · "+shortID(d.ask.Session))
	}
	var more []string
	if d.top > 0 {
		more = append(more, "↑ "+count(d.top, "line")+" above")
	}
	if below := len(d.rows) - d.top - a.rows(); below > 0 {
		more = append(more, "↓ "+count(below, "more line")+" (space)")
	}
	var foot line
	if more != nil {
		foot = say(warning, strings.Join(more, "  "))
	}
	return box(title, m.standing(d.ask), foot, d.rows[d.top:], a.width, a.height, m.focus == asksPane)
}

// standing says whether an ask takes an answer now, and for how long.
func (m *model) standing(ask *approve.Waiting) line {
	left := ask.Deadline.Sub(m.now())
	switch {
	case !slices.Contains(m.asks, ask):
		return say(alarm, " no longer waiting ")
	case m.now().Before(m.armed):
		return say(warning, "new")
	case ask.Deadline.IsZero():
		return nil
	case left < time.Minute:
		return say(red, brief(left)+" left")
	}
	return say(faint, brief(left)+" left")
}

// brief writes a duration in its largest unit.
func brief(d time.Duration) string {
	switch {
	case d >= time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d >= time.Minute:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%ds", max(d, 0)/time.Second)
}
