package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/author/expect"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/text"
)

type usageError string

func (e usageError) Error() string { return string(e) }

const errEmptySession = usageError("--session is empty; `planke log` shows the sessions' IDs")

const (
	sessionVariable = "PLANKE_SESSION"
	onlyAgent       = "only the agent of this `name`"
)

func grantsCommand() *cobra.Command {
	cmd := grantsListCommand("grants")
	cmd.Short = `List, add, revoke or save what "always" has granted`
	cmd.Long = `A grant lifts an ask for one agent in one session. No grant beats a deny.`
	cmd.AddCommand(grantsListCommand("list"), grantsAddCommand(), grantsRevokeCommand(), grantsSaveCommand())
	return cmd
}

// A selection is the flags and arguments that pick grants.
type selection struct {
	cmd            *cobra.Command
	dir, agent, id *string
	permission     string
	patterns       []string
}

func selectionFlags(cmd *cobra.Command) *selection {
	return &selection{cmd: cmd, dir: dirFlag(cmd), agent: agentFlag(cmd), id: cmd.Flags().String("session", "", "the session's `ID`")}
}

func (s *selection) picks(g state.Grant) bool {
	return (*s.agent == "" || g.Agent == *s.agent) && (s.permission == "" || g.Permission == s.permission) &&
		(len(s.patterns) == 0 || slices.Contains(s.patterns, g.Pattern))
}

// named returns the session that the flag or the environment names, or "".
func (s *selection) named() (string, error) {
	if *s.id == "" && s.cmd.Flags().Changed("session") {
		return "", errEmptySession
	}
	return cmp.Or(*s.id, os.Getenv(sessionVariable)), nil
}

// sessions returns the selected sessions, each with only its selected grants.
// Those of other projects count if everywhere is set and --dir is not.
func (s *selection) sessions(store *state.Store, everywhere bool) (selected []state.Session) {
	all, err := store.Sessions()
	if err != nil {
		warnf("%v", err)
	}
	project := projectOf(*s.dir)
	everywhere = everywhere && !s.cmd.Flags().Changed("dir")
	for _, one := range all {
		one.Grants = slices.DeleteFunc(one.Grants, func(g state.Grant) bool { return !s.picks(g) })
		if len(one.Grants) > 0 && (one.ID == *s.id || !s.cmd.Flags().Changed("session") && (everywhere || one.Project == project)) {
			selected = append(selected, one)
		}
	}
	return selected
}

func grantsListCommand(name string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: "List grants", Args: noArgs("`planke grants` goes with list, add, revoke or save")}
	sel, asJSON := selectionFlags(cmd), jsonFlag(cmd)
	cmd.Flag("agent").Usage = onlyAgent
	cmd.RunE = func(*cobra.Command, []string) error {
		sessions := sel.sessions(state.Open(os.Getenv), true)
		if *asJSON {
			return printGrantsJSON(sessions)
		}
		if len(sessions) == 0 {
			return done(nil, "No grants.")
		}
		w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		for _, s := range sessions {
			fmt.Fprintln(w, paletteFor(os.Stdout).bold(text.Escape(strings.TrimSpace(s.Host+" session "+s.ID+" in "+s.Project))))
			for _, g := range s.Grants {
				fmt.Fprintf(w, "  %s\t%s\t%s\n", text.Escape(g.Agent), text.Escape(g.Permission), text.Escape(g.Pattern))
			}
		}
		return w.Flush()
	}
	return cmd
}

func printGrantsJSON(sessions []state.Session) error {
	type line struct {
		Host    string `json:"host,omitempty"`
		Session string `json:"session"`
		Project string `json:"project"`
		state.Grant
	}
	enc := json.NewEncoder(os.Stdout)
	for _, s := range sessions {
		for _, g := range s.Grants {
			if err := enc.Encode(line{s.Host, s.ID, s.Project, g}); err != nil {
				return err
			}
		}
	}
	return nil
}

func grantsAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add [PERMISSION] PATTERN [PERMISSION PATTERN]...",
		Short: "Grant a pattern, by default for bash in the project's latest session",
		Example: `  planke grants add 'npm run e2e *'
  planke grants add --session ID webfetch 'https://go.dev/*'`,
	}
	sel := selectionFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		grants, err := parseGrants(args)
		if err != nil {
			return err
		}
		store, project := state.Open(os.Getenv), projectOf(*sel.dir)
		id, err := sel.named()
		if err != nil {
			return err
		}
		if id == "" {
			id = lastEntry(store, func(e *state.Entry) bool { return e.Project == project && e.Session != "" }).Session
		}
		if id == "" {
			return fmt.Errorf("the log has no session in %s; name one with --session", project)
		}
		agent := session.Agent(eval.Call{Agent: *sel.agent})
		if cfg, err := loadConfig(*sel.dir, ""); err == nil {
			if err := expect.CheckAgent(cfg, agent); err != nil && lastEntry(store, func(e *state.Entry) bool { return e.Agent == agent }).Agent == "" {
				warnf("%v, so this may grant nothing", err)
			}
		}
		if err := updateSession(store, id, project, func(s *state.Session) { s.Grant(agent, grants...) }); err != nil {
			return err
		}
		for _, g := range grants {
			fmt.Println(text.Escape(fmt.Sprintf("Granted %s %s to %s in session %s.", g.Permission, text.Quote(g.Pattern), agent, id)))
		}
		return nil
	}
	return cmd
}

func parseGrants(args []string) (grants []session.Grant, _ error) {
	const hint = `as in: planke grants add bash 'git push *'`
	if len(args) == 0 {
		return nil, errors.New("the pattern to grant is missing, " + hint)
	}
	if len(args) == 1 && !slices.Contains(config.Permissions(), args[0]) {
		args = []string{rule.Bash, args[0]}
	}
	for pair := range slices.Chunk(args, 2) {
		if len(pair) == 1 || pair[0] == "" || strings.ContainsAny(pair[0], " /") || strings.TrimSpace(pair[1]) == "" {
			return nil, errors.New("give a permission and one quoted pattern, " + hint)
		}
		permission := config.Canonical(pair[0])
		if !slices.Contains(config.Permissions(), permission) && pair[1] != "*" {
			return nil, fmt.Errorf("%q is no permission, and a tool's only pattern is '*'; quote the pattern, %s", pair[0], hint)
		}
		grants = append(grants, session.Grant{Permission: permission, Pattern: pair[1]})
	}
	return grants, nil
}

// lastEntry returns the log's last entry that matches, or the zero Entry.
func lastEntry(store *state.Store, match func(*state.Entry) bool) state.Entry {
	tail := store.Tail(1)
	defer tail.Close()
	tail.Match = match
	if entries, _ := tail.Next(); len(entries) > 0 { // a log that cannot be read has none
		return entries[0]
	}
	return state.Entry{}
}

// updateSession changes a session, which is in project unless the log knows better.
func updateSession(store *state.Store, id, project string, change func(*state.Session)) error {
	seen := lastEntry(store, func(e *state.Entry) bool { return e.Session == id })
	if seen.Session == "" {
		warnf("session %s has made no call yet", id)
	}
	return store.UpdateSession(id, func(s *state.Session) {
		s.Host, s.Project = cmp.Or(seen.Host, s.Host), cmp.Or(seen.Project, s.Project, project)
		change(s)
	})
}

// lastGranted returns the ID of the session with the newest grant, or "".
func lastGranted(sessions []state.Session) (id string) {
	var newest time.Time
	for _, s := range sessions {
		if granted := s.Grants[len(s.Grants)-1].Time; granted.After(newest) {
			id, newest = s.ID, granted
		}
	}
	return id
}

// eachSession makes a command that acts on the grants with given patterns.
func eachSession(cmd *cobra.Command, everywhere bool, act func(*state.Store, *selection, state.Session) error) *cobra.Command {
	sel := selectionFlags(cmd)
	cmd.Flag("agent").Usage = onlyAgent
	all := cmd.Flags().Bool("all", false, "every pattern of every session")
	cmd.Long = cmd.Short + `.
With no pattern, it takes all the grants of one session: that of --session or
$PLANKE_SESSION, or else the project's session with the newest grant.`
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if len(args) > 1 && (args[1] == "*" && !strings.Contains(args[0], "*") || slices.Contains(config.Permissions(), config.Canonical(args[0]))) { // as for add
			sel.permission, args = config.Canonical(args[0]), args[1:]
		}
		store := state.Open(os.Getenv)
		switch sel.patterns = args; {
		case *all && len(args) > 0:
			return errors.New("name patterns as `planke grants` lists them, or pass --all, but not both")
		case !*all && len(args) == 0:
			id, err := sel.named()
			if err == nil {
				err = cmd.Flags().Set("session", cmp.Or(id, lastGranted(sel.sessions(store, false))))
			}
			if err != nil {
				return err
			}
		}
		sessions := sel.sessions(store, everywhere)
		for _, pattern := range args {
			if !slices.ContainsFunc(sessions, func(s state.Session) bool {
				return slices.ContainsFunc(s.Grants, func(g state.Grant) bool { return g.Pattern == pattern })
			}) {
				return fmt.Errorf("no grant here has the pattern %q; `planke grants` lists them", pattern)
			}
		}
		if len(sessions) == 0 && *sel.id != "" {
			return done(nil, "No grants in session %s.", text.Escape(*sel.id))
		} else if len(sessions) == 0 {
			return done(nil, "No grants.")
		}
		for _, s := range sessions {
			err = errors.Join(err, act(store, sel, s))
		}
		return err
	}
	return cmd
}

func grantsRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke [[PERMISSION] PATTERN... | --all]", Short: "Withdraw grants"}
	return eachSession(cmd, true, func(store *state.Store, sel *selection, s state.Session) error {
		if err := store.UpdateSession(s.ID, func(s *state.Session) { s.Grants = slices.DeleteFunc(s.Grants, sel.picks) }); err != nil {
			return err
		}
		for _, g := range s.Grants {
			fmt.Println(text.Escape(fmt.Sprintf("Revoked %s %s in session %s.", g.Permission, text.Quote(g.Pattern), s.ID)))
		}
		return nil
	})
}

// forAgent names an agent, unless it is the default one.
func forAgent(name string) string {
	if name == session.Agent(eval.Call{}) {
		return ""
	}
	return " for " + name
}

func grantsSaveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "save [[PERMISSION] PATTERN... | --all]", Short: "Write the project's grants into its opencode.json"}
	return eachSession(cmd, false, func(_ *state.Store, _ *selection, s state.Session) error {
		saved, err := live.Save(s.Project, os.Getenv, s.Grants)
		for _, g := range saved.Grants {
			what := g.Permission + " " + text.Quote(g.Pattern) + forAgent(g.Agent)
			fmt.Println(text.Escape("Saved " + what + " in " + g.Path + "."))
		}
		if saved.Untrusted {
			warnf("%s", live.UntrustedSave)
		}
		return err
	})
}
