package console

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/undo"
)

// changes is the view of what one session's calls changed. It lies over the panes.
type changes struct {
	store   *undo.Store
	session string
	history *undo.History
	calls   []*undo.Call
	at      int
	items   []undo.Item // of the call that is shown
}

// openChanges shows the changes of the call that is selected in the feed, or else
// those of its session's latest call that made any.
func (m *model) openChanges() {
	if len(m.feed) == 0 {
		return
	}
	e := m.feed[m.at[feedPane]]
	c := &changes{store: m.guard.FindUndoStore(e.Project), session: e.Session}
	m.failed(c.load())
	if len(c.calls) == 0 {
		m.tell(say(plain, "this session has changed nothing"))
		return
	}
	c.show(c.callFor(e))
	m.popup = c
}

func (c *changes) load() (err error) {
	c.history, err = c.store.History()
	c.calls = c.history.Calls(c.session)
	return err
}

func (c *changes) show(at int) {
	c.at = max(0, min(at, len(c.calls)-1))
	c.items = c.history.Items(c.calls[c.at])
}

// callFor returns the index of the call that an entry of the log is about, or else
// of the last one. Of calls that look alike, it is the nearest in time.
func (c *changes) callFor(e state.Entry) int {
	found, nearest := len(c.calls)-1, time.Duration(math.MaxInt64)
	for i, call := range c.calls {
		alike := call.Tool == e.Tool && call.Time.Before(e.Time) // an edit is recorded before it is logged
		if e.Tool == rule.Bash {
			alike = undo.OneLine(call.Command) == undo.OneLine(e.Subject())
		}
		if distance := call.Time.Sub(e.Time).Abs(); alike && distance < nearest {
			found, nearest = i, distance
		}
	}
	return found
}

func (c *changes) key(m *model, k tea.KeyPressMsg) {
	switch k.String() {
	case "up", "k", "left":
		c.show(c.at - 1)
	case "down", "j", "right":
		c.show(c.at + 1)
	case "q", "c", "enter":
		m.popup = nil
	case "u":
		c.reverse(m, undo.Undo)
	case "U":
		c.reverse(m, undo.Redo)
	}
}

// reverse undoes the call that is shown, or redoes the session's latest undo. It
// does not ask: the files are on the screen, and the other key reverses it.
func (c *changes) reverse(m *model, role undo.Role) {
	shown := c.calls[c.at].Time
	reload := func() bool { // the agent goes on working
		m.failed(c.load())
		at := slices.IndexFunc(c.calls, func(call *undo.Call) bool { return call.Time.Equal(shown) })
		if at < 0 {
			m.popup = nil
			return false
		}
		c.show(at)
		return true
	}
	if !reload() {
		return
	}
	plan := c.history.PlanRedo(undo.Choice{Session: c.session})
	if role == undo.Undo {
		plan = c.history.PlanUndo(undo.Choice{Session: c.session, Call: c.calls[c.at]})
	}
	if len(plan.Calls) == 0 {
		m.tell(say(plain, "there is nothing to "+string(role)))
		return
	}
	servers := plan.Servers()
	if m.failed(plan.Apply(context.Background(), nil)) {
		return
	}
	reload()
	said := say(green, "✓ "+string(role)+"ne")
	if items := plan.Items(); len(items) > 0 && items[0].Verb == undo.Leave {
		left := slices.DeleteFunc(items, func(item undo.Item) bool { return item.Verb != undo.Leave })
		said = say(yellow, fmt.Sprintf("left %s, such as %s (%s)", count(len(left), "file"), left[0].Name, left[0].Why))
	}
	for database, pid := range servers {
		said = said.add(yellow, fmt.Sprintf("; restart process %d, which has %s open", pid, database))
	}
	m.tell(said)
}

func (c *changes) view(width, height int) []line {
	call := c.calls[c.at]
	rows := []line{say(bold, call.Title())}
	if call.Unsure {
		rows = append(rows, say(yellow, "These may include changes of yours."))
	}
	room := max(1, height-2-len(rows))
	items := undo.Fold(c.items, room)
	for i, item := range items {
		if i == room-1 && len(items) > room {
			rows = append(rows, say(faint, fmt.Sprintf("  and %d more", len(items)-i)))
			break
		}
		st, mark := plain, " "
		if item.Undone {
			st = faint
		} else if item.Lost {
			st, mark = red, "!"
		}
		rows = append(rows, say(st, fmt.Sprintf("%s %-8s %s", mark, item.Verb, item)))
	}
	var standing line
	if call.Undone() {
		standing = say(green, "undone")
	}
	title := say(bold, fmt.Sprintf("Changes of call %d of %d", call.Number, len(c.calls)))
	return box(title, standing, nil, rows, width, len(rows)+2, true)
}

func (*changes) keys() line { return keys("u", "undo", "U", "redo", "↑↓", "call", "esc", "back") }
