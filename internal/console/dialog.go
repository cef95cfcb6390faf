package console

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/session"
)

// A dialog completes an answer that takes text: the patterns of Always, one
// after the other, or the message of Reject.
type dialog struct {
	answer approve.Answer
	step   int // the grant that is being edited
	field  field
}

func newAlways(offers []session.Grant) *dialog {
	return &dialog{answer: approve.Answer{Reply: approve.Always, Grants: offers}, field: newField(offers[0].Pattern)}
}

func newReject() *dialog { return &dialog{answer: approve.Answer{Reply: approve.Reject}} }

// noAlways says why ask has no offers.
func noAlways(ask *approve.Ask) string {
	if ask.Session == "" {
		return "always needs a session: pass --session ID or set PLANKE_SESSION"
	}
	return "no pattern can safely stand for this call, so it takes once or reject"
}

// key takes a key and reports whether the answer is complete.
func (d *dialog) key(k tea.KeyPressMsg) bool {
	if s := k.String(); s != "enter" && s != "ctrl+j" {
		d.field.key(k)
		return false
	}
	typed := strings.TrimSpace(d.field.String())
	if d.answer.Reply == approve.Reject {
		d.answer.Message = typed
		return true
	}
	if typed == "" {
		return false
	}
	d.answer.Grants[d.step].Pattern = typed
	if d.step+1 == len(d.answer.Grants) {
		return true
	}
	d.step++
	d.field = newField(d.answer.Grants[d.step].Pattern)
	return false
}

func (d *dialog) view(width int) line {
	label := say(bold+";"+red, "reject").add(plain, ", message (optional): ")
	if d.answer.Reply == approve.Always {
		label = say(bold+";"+green, "always").add(plain, " allow "+d.answer.Grants[d.step].Permission)
		if n := len(d.answer.Grants); n > 1 {
			label = label.add(faint, fmt.Sprintf(" (%d of %d)", d.step+1, n))
		}
		label = label.add(plain, ": ")
	}
	label = label.fit(min(label.width(), width*2/3))
	return label.join(d.field.view(width - label.width()))
}
