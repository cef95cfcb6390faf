package console

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"syscall"

	tea "charm.land/bubbletea/v2"

	"github.com/leitplanke/planke/internal/approve"
)

// onePrompt makes the asks of one process take turns, as takeTurn does for several.
var onePrompt sync.Mutex

// Prompt puts ask to the person at this process's terminal. The error is
// approve.ErrNobody if there is no terminal to ask on, and an Interrupted if a
// signal or ctrl+c ends the wait.
func Prompt(ctx context.Context, stateDir string, ask approve.Ask) (approve.Answer, error) {
	onePrompt.Lock()
	defer onePrompt.Unlock()
	t, err := openTerminal(stateDir)
	if err != nil {
		return approve.Answer{}, approve.ErrNobody
	}
	defer t.close()

	width, height := t.size()
	rows, _ := describe(&ask, width-2, func(string) string { return "" }) // a command shows no file
	t.print(say(warning, "planke asks").add(faint, " for agent "+ask.Call.Agent+" in "+ask.Project))
	for _, row := range rows {
		t.print(say(plain, "  ").join(row))
	}
	if len(rows)+2 > height {
		t.print(say(warning, fmt.Sprintf("This call takes %d lines. Scroll up to read all of it.", len(rows))))
	}
	if err := t.settle(ctx); err != nil {
		return approve.Answer{}, err
	}

	p := prompt{ask: &ask}
	for !p.done {
		width, _ = t.size()
		t.redraw(p.view(width - 1))
		msg, err := t.read(ctx)
		if err == nil && p.update(msg) {
			err = t.settle(ctx) // or the o of "logout" would answer
		}
		if err != nil {
			t.redraw(nil)
			return approve.Answer{}, err
		}
	}
	t.redraw(nil)
	t.print(answered(p.answer))
	return p.answer, nil
}

// Interrupted is the error of a prompt that a signal ended.
type Interrupted struct{ Signal syscall.Signal }

func (e Interrupted) Error() string { return "the prompt was ended by signal: " + e.Signal.String() }

// A prompt is the state of the one line that takes the answer.
type prompt struct {
	ask    *approve.Ask
	dialog *dialog
	hint   string
	answer approve.Answer
	done   bool
}

// update takes a key. It reports whether that is text which was meant for
// something else, such as the shell.
func (p *prompt) update(msg tea.Msg) (stray bool) {
	if paste, ok := msg.(tea.PasteMsg); ok && p.dialog != nil {
		p.dialog.field.insert(paste.Content)
	}
	k, ok := msg.(tea.KeyPressMsg)
	if !ok {
		return false
	}
	p.hint = ""
	switch key := strings.ToLower(k.Text); {
	case p.dialog != nil && k.Code == tea.KeyEscape:
		p.dialog = nil
	case p.dialog != nil:
		p.done = p.dialog.key(k)
		p.answer = p.dialog.answer
	case key == "o":
		p.done, p.answer = true, approve.Answer{Reply: approve.Once}
	case key == "a" && len(p.ask.Offers()) == 0:
		p.hint = noAlways(p.ask)
	case key == "a":
		p.dialog = newAlways(p.ask.Offers())
	case key == "r":
		p.dialog = newReject()
	case k.Code == tea.KeyEscape, k.String() == "ctrl+d":
		p.done, p.answer = true, approve.Answer{Reply: approve.Reject}
	default:
		return key != ""
	}
	return false
}

func (p *prompt) view(width int) line {
	switch {
	case p.dialog != nil:
		return p.dialog.view(width)
	case p.hint != "":
		return say(yellow, p.hint).fit(width)
	}
	return answerKeys(p.ask).fit(width)
}

func answerKeys(ask *approve.Ask) line {
	if len(ask.Offers()) == 0 {
		return keys("o", "once").add(faint, "   a always   ").join(keys("r", "reject"))
	}
	return keys("o", "once", "a", "always", "r", "reject")
}

// answered confirms an answer.
func answered(a approve.Answer) line {
	switch a.Reply {
	case approve.Once:
		return say(green, "✓ allowed once")
	case approve.Always:
		l := say(green, "✓ allowed for this session:")
		for _, g := range a.Grants {
			l = l.add(plain, " "+g.Permission+` "`+g.Pattern+`"`)
		}
		return l
	}
	return say(red, "✗ rejected")
}
