package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

// describe lays out all of an ask in rows of the given width. The first must
// rows have to be seen before it is allowed; the rest is a file's content or a
// tool's long input. Mask takes the secret values out of a file's content.
func describe(ask *approve.Ask, width int, mask func(string) string) (rows []line, must int) {
	if ask.Call.Tool != rule.Bash {
		rows = reasonRows(ask, width)
		return slices.Concat(rows, []line{nil}, inputRows(ask, width, mask)), len(rows)
	}
	if dir := resolve(ask, input(ask.Call, "workdir")); dir != ask.Project {
		rows = say(plain, dir).wrap(say(faint, "in "), say(plain, "   "), width)
	}
	rows = slices.Concat(rows, commandRows(ask, width), []line{nil})
	must = len(rows) - 1
	if ask.Program != "" {
		rows = append(rows, whileRunning(ask).wrap(nil, nil, width)...)
	}
	rows = append(rows, reasonRows(ask, width)...)
	hasStake := slices.ContainsFunc(ask.Reasons, func(r eval.Reason) bool { return r.Stake != "" })
	if ask.Program != "" || hasStake { // the command alone does not tell what a yes means
		must = len(rows)
	}
	return rows, must
}

// whileRunning introduces an ask that a running command has raised.
func whileRunning(ask *approve.Ask) line {
	if slices.ContainsFunc(ask.Reasons, session.AboutConnection) {
		return say(plain, "This is running, and ").add(bold, ask.Program).add(plain, " wants to connect:")
	}
	return say(plain, "This is running, and wants to start ").add(bold, ask.Program).add(plain, ":")
}

// commandRows shows a script with the parts that ask highlighted. The gutter
// tells a new line from a wrapped one, which no text can imitate.
func commandRows(ask *approve.Ask, width int) []line {
	command := ask.Command()
	asks := make([]bool, len(command))
	for _, r := range ask.Reasons {
		for i := max(r.Start, 0); i < min(r.End, len(command)); i++ {
			asks[i] = true
		}
	}
	for i := 1; i < len(command); i++ {
		if !utf8.RuneStart(command[i]) { // keep characters whole
			asks[i] = asks[i-1]
		}
	}
	var rows []line
	gutter, at := "$ ", 0
	for text := range strings.SplitSeq(strings.TrimRight(command, "\n"), "\n") {
		var l line
		for end := at + len(text); at < end; {
			n := slices.Index(asks[at:end], !asks[at])
			if n < 0 {
				n = end - at
			}
			st := plain
			if asks[at] {
				st = asking
			}
			l, at = append(l, say(st, command[at:at+n])...), at+n
		}
		rows = append(rows, l.wrap(say(faint, gutter), say(faint, "↪ "), width)...)
		gutter, at = "> ", at+1
	}
	return rows
}

// reasonRows shows each check that asks, with its rule and the rule's place.
func reasonRows(ask *approve.Ask, width int) []line {
	var rows []line
	indent := say(plain, "  ")
	for _, r := range ask.Reasons {
		subject, remarks := r.Explained()
		head := say(warning, "? ").add(warning, r.Permission).add(plain, " "+subject)
		if r.Permission == rule.Bash && r.End > r.Start {
			rows = append(rows, head.fit(min(head.width(), width))) // the command shows it in full
		} else {
			rows = append(rows, head.wrap(nil, indent, width)...)
		}
		if r.Source != "" {
			rows = append(rows, ruleOf(r).wrap(indent, indent, width)...)
		}
		for _, remark := range remarks {
			st := plain
			if remark == r.Stake {
				st = warning
			}
			rows = append(rows, say(st, remark).wrap(indent, indent, width)...)
		}
		if r.MightDeny {
			const note = "a deny might apply, so no auto mode allows this"
			rows = append(rows, say(red, note).wrap(indent, indent, width)...)
		}
	}
	return rows
}

func ruleOf(r eval.Reason) line {
	return say(faint, "rule ").add(plain, `"`+r.Pattern+`"`).add(faint, " from ").add(cyan, r.Source)
}

// inputRows shows the diff of an edit, or else the tool's input.
func inputRows(ask *approve.Ask, width int, mask func(string) string) []line {
	if diff := diffOf(ask, mask); diff != "" {
		return diffRows(diff, width)
	}
	fields := ask.Call.Input
	if original, ok := fields["original"].(map[string]any); ok && eval.SubjectField(ask.Call.Tool) != "" {
		fields = original // all of it, in the host's words
	}
	var rows []line
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value, ok := fields[name].(string)
		if !ok {
			data, _ := json.Marshal(fields[name]) // it arrived as JSON
			value = string(data)
		}
		l := say(faint, name+": ")
		for i, text := range strings.Split(value, "\n") {
			if i > 0 {
				l = say(plain, "  ")
			}
			rows = append(rows, l.add(plain, text).wrap(nil, say(faint, "↪ "), width)...)
		}
	}
	return rows
}

func input(call eval.Call, name string) string {
	s, _ := call.Input[name].(string)
	return s
}

func resolve(ask *approve.Ask, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(cmp.Or(ask.Call.Dir, ask.Project), path)
}

// summaryDuring names what a running command did or asks to do, and then the command.
func summaryDuring(program string, call eval.Call, reasons []eval.Reason) line {
	l := say(faint, strings.TrimSpace(program+" →")+" ")
	for _, r := range reasons {
		l = l.add(plain, r.Subject+" ")
	}
	return l.add(faint, "in ").join(summary(call, nil))
}

// summary names a call in a list, by its command from the part that asks, or
// else by what was checked.
func summary(call eval.Call, reasons []eval.Reason) line {
	const enough = 500 // bytes for any row
	l, what := say(faint, call.Tool+" "), input(call, "command")
	switch {
	case call.Tool == rule.Bash:
		l = say(faint, "$ ")
		if len(reasons) > 0 && reasons[0].Start > 0 && reasons[0].Start < len(what) {
			l, what = l.add(faint, "… "), what[reasons[0].Start:]
		}
	case len(reasons) > 0 && reasons[0].Permission != rule.ExternalDirectory:
		what = reasons[0].Subject
	default:
		what = cmp.Or(input(call, "filePath"), input(call, "url"), input(call, "path"), input(call, "pattern"))
	}
	for i, text := range strings.Split(strings.TrimRight(what[:min(len(what), enough)], "\n"), "\n") {
		if i > 0 {
			l = l.add(faint, " ↵ ")
		}
		l = l.add(plain, text)
	}
	return l
}

// caller names a host and its agent.
func caller(host, agent string) string { return host + "/" + cmp.Or(agent, session.DefaultAgent) }

// shortID is enough of a session's ID to tell it from others. It takes the end,
// because some hosts start theirs with a time.
func shortID(id string) string {
	if r := []rune(id); len(r) > 12 {
		return "…" + string(r[len(r)-6:])
	}
	return id
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
