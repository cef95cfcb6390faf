// Package console is where a person answers asks: the full-screen console for
// all agents, and the prompt of planke run.
//
// Both show an agent's text as text and in full, and ignore a key that comes
// too soon after an ask to have been meant for it.
package console

import (
	"errors"
	"os"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/state"
)

const (
	settleTime = 400 * time.Millisecond // before a new ask takes an answer
	nextTime   = 200 * time.Millisecond // the same after once, against a double tap
	repeatTime = 100 * time.Millisecond // keys closer together than this are one held key
	pollTime   = 500 * time.Millisecond
	noticeTime = 6 * time.Second
	feedSize   = 500
)

// Options is what the console works with.
type Options struct {
	place.Place // where the console was started

	Getenv func(string) string
}

// Run takes all of this user's asks until the person quits.
func Run(opts Options) error {
	server, err := approve.Listen(opts.State)
	if err != nil {
		return err
	}
	defer server.Close()
	m := newModel(opts, server)
	defer m.log.Close()
	_, err = tea.NewProgram(m, tea.WithFPS(30), tea.WithFilter(quitIfUnseen)).Run()
	if errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

// quitIfUnseen ends a console whose terminal has closed without a signal, as
// under nohup. Agents would otherwise wait on it for ever.
func quitIfUnseen(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, ok := msg.(pollMsg); ok && !term.IsTerminal(int(os.Stdin.Fd())) {
		return tea.Quit()
	}
	return msg
}

type pane int

const (
	asksPane pane = iota
	feedPane
	grantsPane
	panes
)

type model struct {
	Options
	Store  *state.Store
	guard  *live.Guard
	server *approve.Server
	log    *state.Follower
	now    func() time.Time

	width, height int
	focus         pane
	at            [panes]int // the selected row of each pane

	asks   []*approve.Waiting
	feed   []state.Entry // newest first
	grants []grant
	autos  []auto // where safe mode or auto mode is on

	detail detail
	armed  time.Time // when the keys start to answer

	// At most one of these is open.
	form    *form
	palette *palette
	popup   popup
	help    bool

	muted    bool
	notice   line
	noticeAt time.Time
}

// A popup lies over the panes and takes the keys, until it sets model.popup to nil
// or esc closes it.
type popup interface {
	key(*model, tea.KeyPressMsg)
	view(width, height int) []line
	keys() line
}

// detail is the selected ask as it has been shown.
type detail struct {
	ask       *approve.Waiting
	width     int
	rows      []line
	must, top int
	read      bool // the first must rows have been on the screen
}

type (
	changedMsg struct{}
	pollMsg    struct{}
	redrawMsg  struct{}
)

func newModel(opts Options, server *approve.Server) *model {
	store := state.Open(opts.Getenv)
	m := &model{Options: opts, Store: store, guard: live.New(opts.Getenv), server: server, now: time.Now}
	m.log = store.Tail(feedSize)
	m.poll()
	return m
}

func (m *model) Init() tea.Cmd { return tea.Batch(m.awaitChange, after(pollTime, pollMsg{})) }

func (m *model) awaitChange() tea.Msg {
	<-m.server.Changed()
	return changedMsg{}
}

func after(d time.Duration, msg tea.Msg) tea.Cmd {
	return tea.Tick(d, func(time.Time) tea.Msg { return msg })
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	armed, byKey := m.armed, false
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		if m.width == 0 { // a terminal that does not know its size
			m.width, m.height = 80, 24
			cmd = func() tea.Msg { return tea.WindowSizeMsg{Width: 80, Height: 24} }
		}
	case changedMsg:
		cmd = tea.Batch(m.refreshAsks(), m.awaitChange)
	case pollMsg:
		m.poll()
		cmd = after(pollTime, msg)
	case tea.KeyPressMsg:
		cmd, byKey = m.key(msg), true
	case tea.PasteMsg:
		if m.form != nil {
			m.form.field.insert(msg.Content)
		}
	}
	m.present(byKey)
	if m.armed != armed {
		cmd = tea.Batch(cmd, after(m.armed.Sub(m.now()), redrawMsg{}))
	}
	return m, cmd
}

// refreshAsks keeps the selection on its ask, and announces new ones.
func (m *model) refreshAsks() tea.Cmd {
	old, selected := m.asks, m.selected()
	m.asks = m.server.Waiting()
	m.keep(asksPane, slices.Index(m.asks, selected))
	if len(old) == 0 && len(m.asks) > 0 && m.now().Sub(m.noticeAt) > time.Second {
		m.notice = nil // it would seem to be about the new ask
	}
	if m.muted || len(m.asks) == 0 {
		return nil
	}
	newest := m.asks[len(m.asks)-1]
	if slices.Contains(old, newest) {
		return nil
	}
	// The command stays out of the notification, which others may see.
	body := newest.Host + " asks in " + projectName(newest.Project)
	note := tea.Notification{Title: "planke", Body: body, OnlyWhenUnfocused: true}
	return tea.Batch(tea.Raw(string(rune(ansi.BEL))), tea.SendNotification(note))
}

// keep selects row i of a pane or, if i is -1, the nearest to the old one.
func (m *model) keep(p pane, i int) {
	if i < 0 {
		i = m.at[p]
	}
	m.at[p] = max(0, min(i, m.length(p)-1))
}

func (m *model) length(p pane) int { return [...]int{len(m.asks), len(m.feed), len(m.grants)}[p] }

func (m *model) selected() *approve.Waiting {
	if len(m.asks) == 0 {
		return nil
	}
	return m.asks[m.at[asksPane]]
}

// present brings the detail up to date with what is about to be drawn. An ask
// that appears without a key press holds the keys for a moment.
func (m *model) present(byKey bool) {
	d, ask, area := &m.detail, m.selected(), m.layout().detail
	if m.form != nil && m.form.ask != nil {
		ask = m.form.ask // even if its caller has left
	}
	if ask == nil || area.height == 0 || m.palette != nil || m.popup != nil || m.help {
		*d = detail{}
		return
	}
	if ask != d.ask {
		*d = detail{ask: ask}
		if m.hold(ask.Since.Add(settleTime)); !byKey {
			m.hold(m.now().Add(settleTime))
		}
	}
	if width := area.width - 4; width != d.width {
		d.width, d.top = width, 0
		d.rows, d.must = describe(&ask.Ask, width, func(content string) string {
			masked, _ := m.guard.Secrets(ask.Project).Set().Mask(content)
			return masked
		})
	}
	d.top = max(0, min(d.top, len(d.rows)-area.rows()))
	if d.top+area.rows() >= d.must {
		d.read = true
	}
}

func (m *model) hold(until time.Time) {
	if until.After(m.armed) {
		m.armed = until
	}
}

func (m *model) tell(l line) { m.notice, m.noticeAt = l, m.now() }

// failed shows err, if there is one.
func (m *model) failed(err error) bool {
	if err != nil {
		m.tell(say(red, err.Error()))
	}
	return err != nil
}
