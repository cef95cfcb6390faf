package console

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// A field edits one line of text, with a shell's keys. The one in bubbles is
// not used because its clipboard library searches PATH for several programs
// whenever the binary starts. On WSL each such search takes about 0.1 s.
type field struct {
	text []rune
	at   int
}

func newField(s string) field {
	text := []rune(s)
	return field{text, len(text)}
}

func (f *field) String() string { return string(f.text) }

// insert types s. Line breaks, as in pasted text, become spaces.
func (f *field) insert(s string) {
	text := []rune(strings.Join(strings.FieldsFunc(s, unicode.IsControl), " "))
	f.text = slices.Insert(f.text, f.at, text...)
	f.at += len(text)
}

func (f *field) remove(from, to int) {
	from, to = max(from, 0), min(to, len(f.text))
	f.text, f.at = slices.Delete(f.text, from, to), from
}

func (f *field) key(k tea.KeyPressMsg) {
	switch k.String() {
	case "left", "ctrl+b":
		f.at = max(f.at-1, 0)
	case "right", "ctrl+f":
		f.at = min(f.at+1, len(f.text))
	case "ctrl+left", "alt+left", "alt+b":
		f.at = f.word(-1)
	case "ctrl+right", "alt+right", "alt+f":
		f.at = f.word(1)
	case "home", "ctrl+a":
		f.at = 0
	case "end", "ctrl+e":
		f.at = len(f.text)
	case "backspace", "ctrl+h":
		f.remove(f.at-1, f.at)
	case "delete", "ctrl+d":
		f.remove(f.at, f.at+1)
	case "ctrl+w", "alt+backspace":
		f.remove(f.word(-1), f.at)
	case "ctrl+u":
		f.remove(0, f.at)
	case "ctrl+k":
		f.remove(f.at, len(f.text))
	default:
		f.insert(k.Text)
	}
}

// word returns the far end of the next word in the direction of step.
func (f *field) word(step int) int {
	at := f.at
	for _, space := range []bool{true, false} {
		for i := min(at, at+step); i >= 0 && i < len(f.text) && (f.text[i] == ' ') == space; i += step {
			at += step
		}
	}
	return at
}

// view shows as much of the text around the cursor as fits in width.
func (f *field) view(width int) line {
	under, after := " ", ""
	if f.at < len(f.text) {
		under, after = string(f.text[f.at]), string(f.text[f.at+1:])
	}
	for from := max(0, f.at-width); ; from++ {
		var l line
		if from > 0 {
			l = say(faint, "…")
		}
		if l = l.add(bold, string(f.text[from:f.at])).add(cursor, under); l.width() < width || from == f.at {
			return l.add(bold, after).fit(width)
		}
	}
}
