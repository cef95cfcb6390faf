package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/text"
)

func logCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show the record of live decisions",
		Args:  noArgs("-n 20 shows the last 20 entries, and --help lists the filters"),
	}
	filter := logFilterFlags(cmd)
	asJSON := jsonFlag(cmd)
	last := cmd.Flags().UintP("last", "n", 0, "only the last `N` entries (default all, or 10 with --follow)")
	follow := cmd.Flags().BoolP("follow", "f", false, "wait for new entries")
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		match, err := filter()
		if err != nil {
			return err
		}
		out := bufio.NewWriter(os.Stdout)
		defer out.Flush()
		store, printEntry, shown := state.Open(os.Getenv), entryPrinter(out, *asJSON), false
		show := func(e *state.Entry) error { shown = true; return printEntry(e) }
		defer func() {
			if err == nil && !shown && !*asJSON {
				warnOfEmptyLog(store)
			}
		}()
		if !cmd.Flags().Changed("last") {
			if !*follow {
				return showLog(store, match, show)
			}
			*last = 10
		}
		tail := store.Tail(int(min(*last, 1<<30)))
		defer tail.Close()
		tail.Match = match
		for ; ; time.Sleep(200 * time.Millisecond) {
			entries, err := tail.Next()
			for i := range entries {
				err = cmp.Or(err, show(&entries[i]))
			}
			if err = cmp.Or(err, out.Flush()); err != nil || !*follow {
				return err
			}
		}
	}
	return cmd
}

func warnOfEmptyLog(store *state.Store) {
	if lastEntry(store, func(*state.Entry) bool { return true }).Time.IsZero() {
		warnf("the log is empty; it records the calls of guarded agents and of `planke run`")
	} else {
		warnf("no entry matches")
	}
}

func showLog(store *state.Store, match func(*state.Entry) bool, show func(*state.Entry) error) error {
	for e, err := range store.Entries() {
		if err == nil && match(&e) {
			err = show(&e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// logFilterFlags adds the filters, and returns what makes their test once parsed.
func logFilterFlags(cmd *cobra.Command) func() (func(*state.Entry) bool, error) {
	flags := cmd.Flags()
	dir := flags.String("dir", "", "only the project that holds this `folder`")
	host := flags.String("host", "", "only this `host`, such as claude or run")
	id := flags.String("session", "", "only the session with this `ID`, or else those that start with it")
	agent := flags.String("agent", "", onlyAgent)
	tool := flags.String("tool", "", "only this `tool`, such as bash")
	actionName := flags.String("action", "", "only calls whose rules said this `action`: allow, ask or deny")
	outcomes := flags.StringSlice("outcome", nil, "only these `outcomes`, such as denied,refused,rejected")
	since := flags.String("since", "", "only from this `time` on: 90m, 48h or 7d ago, or a date")
	hosts := flags.Bool("network", false, "only the connections that commands made or were refused")
	completeFlag(cmd, "action", "allow", "ask", "deny")
	completeFlag(cmd, "outcome", session.Outcomes()...)
	return func() (func(*state.Entry) bool, error) {
		var action rule.Action
		if *actionName != "" {
			if err := action.UnmarshalText([]byte(*actionName)); err != nil {
				return nil, err
			}
		}
		for _, name := range *outcomes {
			if !slices.Contains(session.Outcomes(), session.Outcome(name)) {
				return nil, fmt.Errorf("unknown outcome %q; the outcomes are %v", name, session.Outcomes())
			}
		}
		start, err := parseSince(*since, time.Now())
		if err != nil {
			return nil, err
		}
		var project string
		if *dir != "" {
			project = projectOf(*dir)
		}
		inSession := sessionFilter(*id)
		is := func(want, got string) bool { return want == "" || want == got }
		return func(e *state.Entry) bool {
			byCaller := is(project, e.Project) && is(*host, e.Host) && is(*agent, e.Agent) && inSession(e)
			byTool := is(config.Canonical(*tool), config.Canonical(e.Tool))
			byAction := *actionName == "" || e.Action == action
			byOutcome := len(*outcomes) == 0 || slices.Contains(*outcomes, string(e.Outcome))
			byKind := !*hosts || isConnection(e)
			return byCaller && byTool && byAction && byOutcome && byKind && !e.Time.Before(start)
		}, nil
	}
}

// sessionFilter picks the session with an ID or, if the log has none, those whose
// ID starts with it.
func sessionFilter(id string) func(*state.Entry) bool {
	exact := func(e *state.Entry) bool { return e.Session == id }
	if id != "" && lastEntry(state.Open(os.Getenv), exact).Session != "" {
		return exact
	}
	return func(e *state.Entry) bool { return strings.HasPrefix(e.Session, id) }
}

func isConnection(e *state.Entry) bool {
	return e.During && len(e.Reasons) > 0 && e.Reasons[0].Permission == rule.WebFetch
}

// parseSince returns the time that a value of --since stands for.
func parseSince(value string, now time.Time) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	if number, ok := strings.CutSuffix(value, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if ago, err := time.ParseDuration(value); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if start, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			return start, nil
		}
	}
	today := now.Format(time.DateOnly)
	return time.Time{}, fmt.Errorf("--since takes a time such as 90m, 48h, 7d or %s, not %q", today, value)
}

func entryPrinter(w io.Writer, asJSON bool) func(*state.Entry) error {
	if asJSON {
		enc := json.NewEncoder(w)
		enc.SetEscapeHTML(false)
		return func(e *state.Entry) error { return enc.Encode(e) }
	}
	p := paletteFor(os.Stdout)
	var who string
	return func(e *state.Entry) error {
		// Who made the calls stands once, above each run of them.
		now := strings.Join([]string{e.Host, e.Agent, e.Project, cmp.Or(e.Session, "no session")}, "  ")
		if now != who {
			who = now
			fmt.Fprintln(w, p.bold(text.Escape(who)))
		}
		colour := e.Outcome.Action()
		if e.Outcome == session.Lost {
			colour = rule.Ask
		}
		_, err := fmt.Fprintf(w, "  %s  %s  %s%s\n", p.dim(e.Time.Local().Format(time.DateTime)),
			p.action(colour, fmt.Sprintf("%-8s", text.Escape(string(e.Outcome)))),
			text.Escape(entrySubject(e)), p.dim(text.Escape(entryCause(e))))
		return err
	}
}

// entrySubject names an entry's call, after what happened while it ran.
func entrySubject(e *state.Entry) string {
	call := strings.TrimSpace(e.Tool + " " + e.Subject())
	if !e.During || len(e.Reasons) == 0 {
		return call
	}
	what := e.Reasons[0].Permission + " " + e.Reasons[0].Subject
	switch {
	case isConnection(e):
		what = "connection to " + e.Reasons[0].Subject
	case e.Outcome == session.Masked || e.Outcome == session.Lost:
		what = e.Reasons[0].Subject
	}
	if e.Program != "" {
		what += " by " + e.Program
	}
	return "↳ " + what + ", during " + call
}

// entryCause names the rule that decided an entry, unless that is a default's allow.
func entryCause(e *state.Entry) string {
	if e.Error != "" {
		return "  (" + e.Error + ")"
	}
	for _, r := range e.Reasons {
		if e.Outcome == session.Masked || e.Outcome == session.Lost {
			break
		}
		if e.During && r.Note != "" {
			return "  (" + r.Note + ")"
		}
		byDefault := r.Action == rule.Allow && r.Source == (rule.Pos{}).String()
		if !byDefault && r.Source != "" {
			return fmt.Sprintf("  (%s %q, %s)", r.Permission, r.Pattern, r.Source)
		}
	}
	return ""
}
