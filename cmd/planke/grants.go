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

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/live"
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
	id := cmd.Flags().String("session", "", "the session's `ID`")
	return &selection{cmd: cmd, dir: dirFlag(cmd), agent: agentFlag(cmd), id: id}
}

func (s *selection) picks(g state.Grant) bool {
	byAgent := *s.agent == "" || g.Agent == *s.agent
	byPermission := s.permission == "" || g.Permission == s.permission
	byPattern := len(s.patterns) == 0 || slices.Contains(s.patterns, g.Pattern)
	return byAgent && byPermission && byPattern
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
		wanted := everywhere || one.Project == project
		if s.cmd.Flags().Changed("session") {
			wanted = one.ID == *s.id
		}
		if wanted && len(one.Grants) > 0 {
			selected = append(selected, one)
		}
	}
	return selected
}

func grantsListCommand(name string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: "List grants"}
	cmd.Args = noArgs("`planke grants` goes with list, add, revoke or save")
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
			title := strings.TrimSpace(s.Host + " session " + s.ID + " in " + s.Project)
			fmt.Fprintln(w, paletteFor(os.Stdout).bold(text.Escape(title)))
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

// startsWithPermission reports whether the first of several arguments names a
// permission or a tool, as it does for add.
func startsWithPermission(args []string) bool {
	if len(args) < 2 {
		return false
	}
	isTool := args[1] == "*" && !strings.Contains(args[0], "*")
	return isTool || slices.Contains(config.Permissions(), config.Canonical(args[0]))
}

// A grantsAction acts on the selected grants of one session.
type grantsAction func(*state.Store, *selection, state.Session) error

// eachSession makes a command that acts on the grants with given patterns.
func eachSession(cmd *cobra.Command, everywhere bool, act grantsAction) *cobra.Command {
	sel := selectionFlags(cmd)
	cmd.Flag("agent").Usage = onlyAgent
	all := cmd.Flags().Bool("all", false, "every pattern of every session")
	cmd.Long = cmd.Short + `.
With no pattern, it takes all the grants of one session: that of --session or
$PLANKE_SESSION, or else the project's session with the newest grant.`
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if startsWithPermission(args) {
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
		drop := func(s *state.Session) { s.Grants = slices.DeleteFunc(s.Grants, sel.picks) }
		if err := store.UpdateSession(s.ID, drop); err != nil {
			return err
		}
		for _, g := range s.Grants {
			fmt.Println(text.Escape("Revoked " + grantText(g.Grant) + " in session " + s.ID + "."))
		}
		return nil
	})
}

// forAgent names an agent, unless it is the default one.
func forAgent(name string) string {
	if name == session.DefaultAgent {
		return ""
	}
	return " for " + name
}

func grantsSaveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "save [[PERMISSION] PATTERN... | --all]",
		Short: "Write the project's grants into its opencode.json, and hosts into planke.json",
	}
	return eachSession(cmd, false, func(_ *state.Store, _ *selection, s state.Session) error {
		saved, err := live.Save(s.Project, os.Getenv, s.Grants)
		for _, g := range saved.Grants {
			what := grantText(g.Grant.Grant) + forAgent(g.Agent)
			fmt.Println(text.Escape("Saved " + what + " in " + g.Path + "."))
		}
		if saved.Untrusted {
			warnf("%s", live.UntrustedSave)
		}
		return err
	})
}
