package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/secret"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/text"
	"github.com/leitplanke/planke/internal/undo"
)

// maxListed is how many files of a call are listed, unless it is asked for by number.
const maxListed = 8

func reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review [N] [-- PATH...]",
		Short: "Show what an agent's session did",
		Long: `Review shows what the project's latest session did: each call that changed
something, with its number and its files, and then the hosts reached, the secrets
masked and what was refused. What git could not restore comes first, behind a "!".

With a number N it shows all files of that call. After --, name the only files and
folders to show. "planke undo" takes a call back.`,
		Example: `  planke review
  planke review 3 --patch`,
	}
	choice, asJSON := sessionFlags(cmd), jsonFlag(cmd)
	withPatch := cmd.Flags().BoolP("patch", "p", false, "add the diff, without the files that read denies")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := choice.load(); err != nil {
			return err
		}
		only, paths, err := choice.arguments(cmd, args)
		if err != nil {
			return err
		}
		r := review{Project: choice.history.Project, Session: choice.session, Calls: []reviewedCall{}}
		r.Hosts, r.Masked, r.Refused = []string{}, []string{}, []string{}
		for _, c := range choice.history.Calls(choice.session) {
			if only == nil || c == only {
				r.addCall(choice, c, paths, *withPatch)
			}
		}
		if len(args) == 0 {
			r.readLog()
		}
		if *asJSON {
			return printJSON(os.Stdout, r)
		}
		out, limit := bufio.NewWriter(os.Stdout), maxListed
		if len(args) > 0 {
			limit = 0
		}
		r.print(out, paletteFor(os.Stdout), choice, limit)
		return out.Flush()
	}
	return cmd
}

// A review is what a session did. It is also the JSON.
type review struct {
	Project string         `json:"project"`
	Session string         `json:"session"`
	Host    string         `json:"host,omitempty"`
	Calls   []reviewedCall `json:"calls"`
	Hosts   []string       `json:"hosts"`
	Masked  []string       `json:"masked"`
	Refused []string       `json:"refused"`
}

type reviewedCall struct {
	Number      int         `json:"number"`
	Time        time.Time   `json:"time"`
	Tool        string      `json:"tool"`
	Command     string      `json:"command"`
	Background  bool        `json:"background,omitempty"`
	Unsure      bool        `json:"unsure,omitempty"`
	Interrupted bool        `json:"interrupted,omitempty"`
	Undone      bool        `json:"undone,omitempty"`
	Files       []undo.Item `json:"files"`
	Patch       string      `json:"patch,omitempty"`

	title string
}

func (r *review) addCall(s *sessionChoice, c *undo.Call, paths []string, withPatch bool) {
	items := slices.DeleteFunc(s.history.Items(c), func(item undo.Item) bool {
		return len(paths) > 0 && !slices.ContainsFunc(paths, func(dir string) bool { return subject.Within(item.Path, dir) })
	})
	if r.Host = c.Host; len(items) == 0 {
		return
	}
	var patch strings.Builder
	for _, item := range items {
		if withPatch && !item.Git {
			patch.WriteString(s.diff(item))
		}
	}
	r.Calls = append(r.Calls, reviewedCall{
		Number: c.Number, Time: c.Time, Tool: c.Tool, Command: c.Command, title: c.Title(),
		Background: c.Role == undo.Background, Unsure: c.Unsure, Interrupted: c.Interrupted, Undone: c.Undone(),
		Files: items, Patch: patch.String(),
	})
}

// diff returns an item's diff, or a line that says why it has none.
func (s *sessionChoice) diff(item undo.Item) string {
	if item.Verb == undo.Moved || strings.HasSuffix(item.Name, "/") {
		return ""
	}
	name := text.Escape(item.Name)
	if s.deniesRead(item.Path) {
		return name + ": not shown, since read denies it\n"
	}
	// Masking knows today's values, and not those that such a file used to hold.
	if secret.MayHoldValues(filepath.Base(item.Path)) && s.repo.Ignored(item.Path, false) {
		return name + ": not shown, since it may hold secrets\n"
	}
	old, changed, err := s.history.Contents(item.Change)
	switch {
	case err != nil:
		return fmt.Sprintf("%s: not shown, since %v\n", name, err)
	case bytes.IndexByte(old, 0) >= 0 || bytes.IndexByte(changed, 0) >= 0:
		return name + ": not shown, since it is no text\n"
	case bytes.Equal(old, changed) && item.Verb == undo.Changed:
		return fmt.Sprintf("%s: mode %o, was %o\n", name, item.Change.After.Mode, item.Change.Before.Mode)
	}
	diff, _ := s.secrets().Mask(atomicfile.Diff(item.Name, old, changed))
	return diff
}

func (s *sessionChoice) deniesRead(path string) bool {
	for _, policy := range s.rules.Policies("", "") {
		if agent, err := policy.For("", ""); err != nil || agent.File(rule.Read, path, false).Action == rule.Deny {
			return true
		}
	}
	return false
}

// readLog adds the hosts that the session reached, the secrets masked and the refusals.
func (r *review) readLog() {
	seen := map[[2]any]bool{}
	add := func(list *[]string, what string) {
		if key := [2]any{list, what}; what != "" && !seen[key] {
			seen[key], *list = true, append(*list, what)
		}
	}
	for e, err := range state.Open(os.Getenv).Entries() {
		if err != nil {
			warnf("%v", err)
		}
		if e.Session != r.Session || e.Project != r.Project {
			continue
		}
		r.Host = cmp.Or(r.Host, e.Host)
		what := strings.TrimSpace(strings.TrimPrefix(e.Tool+" ", rule.Bash+" ") + e.Subject())
		if e.During && len(e.Reasons) > 0 {
			what = e.Reasons[0].Subject
		}
		switch {
		case e.Outcome == session.Masked:
			add(&r.Masked, what)
		case e.Outcome == session.Lost || e.Outcome == session.Asked:
		case e.Outcome.Action() == rule.Deny:
			add(&r.Refused, what)
		case e.During && len(e.Reasons) > 0 && e.Reasons[0].Permission == rule.WebFetch:
			add(&r.Hosts, what)
		case e.Tool == rule.WebFetch:
			add(&r.Hosts, subject.ParseURL(e.Subject()).Host)
		}
	}
}

func (r *review) print(w io.Writer, p palette, s *sessionChoice, limit int) {
	if len(r.Calls) == 0 {
		fmt.Fprintf(w, "No changes are recorded in %s%s.\n", sessionName(r.Session), text.Escape(s.whereElse()))
	} else {
		fmt.Fprintf(w, "Changes of %s (%s) in %s\n", sessionName(r.Session), text.Escape(r.Host), text.Escape(r.Project))
	}
	r.printLosses(w, p)
	for _, c := range r.Calls {
		var marks []string
		for i, is := range [...]bool{c.Undone, c.Interrupted} {
			if is {
				marks = append(marks, [...]string{"undone", "its end was not seen"}[i])
			}
		}
		title := fmt.Sprintf("\n%2d  %s  %s", c.Number, p.dim(c.Time.Format("15:04")), p.bold(c.title))
		if len(marks) > 0 {
			title += p.dim("  (" + strings.Join(marks, ", ") + ")")
		}
		fmt.Fprintln(w, title)
		if printItems(w, p, "  ", c.Files, limit) {
			fmt.Fprintf(w, "    %s\n", p.dim(fmt.Sprintf("`planke review %d` lists them all", c.Number)))
		}
		for line := range strings.Lines(c.Patch) {
			fmt.Fprintln(w, paintDiff(p, strings.TrimSuffix(line, "\n")))
		}
	}
	var notes []string
	if len(r.Hosts) > 0 {
		notes = append(notes, "Reached  "+text.Escape(strings.Join(r.Hosts, ", ")))
	}
	if len(r.Masked) > 0 {
		notes = append(notes, "Masked   "+text.Escape(strings.Join(r.Masked, ", ")))
	}
	for _, what := range r.Refused[:min(len(r.Refused), maxListed)] {
		notes = append(notes, "Refused  "+undo.OneLine(what))
	}
	if more := len(r.Refused) - maxListed; more > 0 {
		notes = append(notes, fmt.Sprintf("         and %d more, which `planke log` lists", more))
	}
	if slices.ContainsFunc(r.Calls, func(c reviewedCall) bool { return c.Unsure }) {
		notes = append(notes, "Some calls show all changes between their start and their end, which may include yours.")
	}
	if len(notes) > 0 {
		fmt.Fprintf(w, "\n%s\n", strings.Join(notes, "\n"))
	}
}

// printLosses says which calls a reader should look at first.
func (r *review) printLosses(w io.Writer, p palette) {
	var numbers []string
	for _, c := range r.Calls {
		if slices.ContainsFunc(c.Files, func(item undo.Item) bool { return item.Lost && !item.Undone }) {
			numbers = append(numbers, fmt.Sprint(c.Number))
		}
	}
	if len(numbers) > 0 {
		calls := "call" + strings.Repeat("s", min(1, len(numbers)-1)) + " " + strings.Join(numbers, ", ")
		fmt.Fprintf(w, "%s Git cannot restore what %s removed or overwrote; `planke undo` can.\n",
			p.action(rule.Deny, "!"), calls)
	}
}

// printItems lists items, in about limit lines unless that is 0, and reports
// whether it had to leave some out.
func printItems(w io.Writer, p palette, indent string, items []undo.Item, limit int) (shortened bool) {
	shown := items
	if limit > 0 {
		shown = undo.Fold(items, limit)
	}
	for i, item := range shown {
		if limit > 0 && i == limit {
			fmt.Fprintf(w, "%s  and %d more\n", indent, len(shown)-limit)
			return true
		}
		mark, why := " ", ""
		if item.Lost || item.Verb == undo.Leave {
			mark = p.action(rule.Deny, "!")
		}
		if item.Why != "" {
			why = p.dim("  (" + text.Escape(item.Why) + ")")
		}
		fmt.Fprintf(w, "%s%s %-8s %s%s\n", indent, mark, item.Verb, text.Escape(item.String()), why)
	}
	return len(shown) < len(items)
}

func paintDiff(p palette, line string) string {
	switch {
	case strings.HasPrefix(line, "+"):
		return p.paint("32", line)
	case strings.HasPrefix(line, "-"):
		return p.paint("31", line)
	}
	return line
}
