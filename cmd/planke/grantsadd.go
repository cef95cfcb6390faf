package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/author/expect"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/text"
)

func grantsAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add [PERMISSION] PATTERN [PERMISSION PATTERN]...",
		Short: "Grant a pattern, by default for bash in the project's latest session",
		Example: `  planke grants add 'npm run e2e *'
  planke grants add --session ID webfetch 'https://go.dev/*'
  planke grants add webfetch api.example.com:443`,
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
		agent := cmp.Or(*sel.agent, session.DefaultAgent)
		if cfg, err := loadConfig(*sel.dir, ""); err == nil {
			byAgent := func(e *state.Entry) bool { return e.Agent == agent }
			if err := expect.CheckAgent(cfg, agent); err != nil && lastEntry(store, byAgent).Agent == "" {
				warnf("%v, so this may grant nothing", err)
			}
		}
		if err := updateSession(store, id, project, func(s *state.Session) { s.Grant(agent, grants...) }); err != nil {
			return err
		}
		for _, g := range grants {
			fmt.Println(text.Escape("Granted " + grantText(g) + " to " + agent + " in session " + id + "."))
		}
		return nil
	}
	return cmd
}

func grantText(g session.Grant) string { return g.Permission + " " + text.Quote(g.Pattern) }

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
			const cause = "%q is no permission, and a tool's only pattern is '*'; quote the pattern, %s"
			return nil, fmt.Errorf(cause, pair[0], hint)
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
