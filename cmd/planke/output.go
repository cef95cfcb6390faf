package main

// Results go to standard output, which is protocol for some commands. Messages
// go to standard error, behind "planke: ". Text from a call or a file passes
// through text.Escape before it reaches either. Colour is for terminals only.

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// statusError is the exit status of every command that could not do its job.
const statusError = 2

// An exitStatus is an error that ends planke with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

func warnf(format string, args ...any) {
	for line := range strings.FieldsFuncSeq(fmt.Sprintf(format, args...), func(r rune) bool { return r == '\n' }) {
		if rest, indented := strings.CutPrefix(line, "\t"); indented { // as cobra's suggestions are
			line = "  " + rest
		}
		fmt.Fprintln(os.Stderr, "planke:", text.Escape(line))
	}
}

// printJSON prints a value on one line.
func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// A palette colours text, or leaves it alone if false.
type palette bool

func paletteFor(f *os.File) palette {
	return palette(os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(f.Fd())))
}

func (p palette) paint(code, s string) string {
	if !p {
		return s
	}
	return "\x1b[" + code + "m" + s + "\x1b[0m"
}

func (p palette) bold(s string) string { return p.paint("1", s) }
func (p palette) dim(s string) string  { return p.paint("2", s) }

func (p palette) action(a rule.Action, s string) string {
	return p.paint([...]string{rule.Deny: "1;31", rule.Ask: "1;33", rule.Allow: "32"}[a], s)
}
