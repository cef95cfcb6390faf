package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// A reading is what the arguments of read, mapfile or getopts ask for.
type reading struct {
	targets []string
	input   input
	flags   string // the letters of the options
	nul     bool   // lines end in NUL
	whole   bool   // a line is not split into fields
	plain   bool   // whole lines are taken
}

func (a *analyzer) reading(name string, args []string, st state, sc scope) reading {
	r, valued := reading{input: sc.input, plain: name != "getopts"}, "dnOsuCc"
	if name == "read" {
		valued = "dinNptu"
	}
	if name == "read" && sc.dialect == Zsh { // in zsh, -p and -n take no value
		valued = "du"
	}
	for i := 0; i < len(args); i++ {
		letters, option := strings.CutPrefix(args[i], "-")
		if !option || letters == "" {
			target, _, _ := strings.Cut(args[i], "?") // zsh's prompt follows it
			a.checkName(target, sc.computed, st, sc)
			r.targets = append(r.targets, target)
			continue
		}
		at := strings.IndexAny(letters, valued)
		if r.flags += letters[:strings.IndexAny(letters+valued, valued)]; at < 0 {
			continue
		}
		value := letters[at+1:]
		if value == "" && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch letter := letters[at]; {
		case letter == 'C':
			a.unknown(sc, name+" runs a callback")
		case letter == 'd' && value == "":
			r.nul = true
		case letter == 'u':
			r.input = sc.inputOf(value, st)
		case letter != 'p' && letter != 't' && letter != 'i':
			r.plain = false
		}
	}
	if r.targets == nil && name == "read" {
		r.targets, r.whole = []string{"REPLY"}, true
	} else if r.targets == nil {
		r.targets = []string{"MAPFILE"}
	}
	noName := func(s string) bool { return !syntax.ValidName(s) }
	r.plain = r.plain && !strings.ContainsAny(r.flags, "kqpz") && !slices.ContainsFunc(r.targets, noName)
	return r
}

// read sets the variables that read, mapfile and getopts fill from their input.
func (a *analyzer) read(name string, args []string, st state, sc scope) state {
	r := a.reading(name, args, st, sc)
	text := r.input.text
	a.spend(len(text))
	lines, separators := r.input.lines(), separatorsOf(a.value(st, "IFS"))
	if r.whole {
		separators = ""
	}
	if r.nul && !strings.Contains(text, "\x00") && !strings.Contains(text, unknown.File) {
		lines = []string{text}
	}
	escapes := name == "read" && !strings.Contains(r.flags, "r") && strings.Contains(text, `\`)
	switch {
	case !r.plain || !r.input.known || escapes || unknown.In(separators):
	case name != "read":
		if !r.nul && !strings.Contains(r.flags, "t") {
			lines = slices.Collect(strings.Lines(text))
		}
		if strings.Contains("\n"+text, "\n\n") || strings.Contains(text, unknown.Text) { // the indexes are not known
			lines = append(value{unknown.Words}, lines...)
		}
		return a.assign(r.targets[0], lines, true, st, sc)
	case len(lines) < maxValues:
		severalKnown := len(lines) > 1 && !unknown.In(text)
		reachesEnd := len(lines) == 0 || severalKnown
		if reachesEnd || strings.HasPrefix(text, "\n") {
			lines = append(lines, "")
		}
		if strings.Contains(text, unknown.Text) && !slices.Contains(lines, unknown.Text) { // it may hold a line end
			lines = append(lines, unknown.Text)
		}
		after := st.ended()
		for _, line := range lines {
			after = a.merge(after, a.readLine(r, line, separators, st, sc))
		}
		return after
	}
	return a.overwrite(st, sc, append(r.targets, "OPTARG")...)
}

// readLine gives each variable a field of a line, and the last the rest.
func (a *analyzer) readLine(r reading, line, separators string, st state, sc scope) state {
	blanks := strings.Map(func(c rune) rune {
		if c == ' ' || c == '\t' || c == '\n' {
			return c
		}
		return -1
	}, separators)
	line = strings.Trim(line, blanks)
	cut := func() (field, rest string) {
		end := strings.IndexAny(line, separators)
		if end < 0 {
			end = len(line)
		}
		if field, rest = line[:end], strings.TrimLeft(line[end:], blanks); unknown.Arbitrary(field) && separators != "" {
			return unknown.Text, unknown.Text // it may hold a separator
		}
		if rest != "" && strings.ContainsAny(rest[:1], separators) {
			rest = strings.TrimLeft(rest[1:], blanks)
		}
		return field, rest
	}
	if strings.ContainsAny(r.flags, "aA") {
		var fields value
		for field := ""; line != "" && line != unknown.Text; fields = append(fields, field) {
			a.spendSteps(1)
			field, line = cut()
		}
		if line != "" {
			fields = append(fields, unknown.Words)
		}
		return a.assign(r.targets[0], fields, true, st, sc)
	}
	for i, target := range r.targets {
		field, rest := cut()
		if i == len(r.targets)-1 && rest != "" {
			field = line
		}
		st, line = a.assign(target, value{field}, true, st, sc), rest
	}
	return st
}
