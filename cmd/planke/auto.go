package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/text"
)

const (
	safeExplained = `Commands and edits in the project now run without a prompt, wherever planke can contain them.
What a specific rule asks about, outside paths, new hosts, deploys and database resets still ask.`

	onExplained = `Unlike safe mode, this also allows changes outside the project, any host on the network, deploys,
database resets and whatever your specific rules ask about. Undo cannot take all of that back.
Only denies still hold. "planke auto safe" keeps asking about these.`
)

func autoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "auto [safe|on|off]",
		Short: "Answer asks without a prompt, for a project or a session",
		Long: `Set the auto mode, or say which it is. No mode lifts a deny.

"safe" answers only the asks whose outcome is contained: commands and edits in
the project, which run in the sandbox and can be undone.

"on" answers every ask, also for outside paths, the network and deploys. It
refuses an ask where a deny might apply.

"off" leaves every ask to you.`,
		Example:   "  planke auto safe\n  planke auto off --session deploy",
		ValidArgs: modeNames(),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 || cobra.OnlyValidArgs(cmd, args) != nil {
				return errors.New(`auto takes "safe", "on", "off", or nothing to say which it is`)
			}
			return nil
		},
	}
	dir, asJSON := dirFlag(cmd), jsonFlag(cmd)
	id := cmd.Flags().String("session", "", "only for the session with this `ID`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("session") && *id == "" { // an unset variable must not mean the whole project
			return errEmptySession
		}
		store, project := state.Open(os.Getenv), projectOf(*dir)
		if len(args) == 1 {
			if err := setMode(store, project, *id, args[0]); err != nil {
				return err
			}
		}
		_, mode, err := store.Recall(project, *id)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(os.Stdout, struct {
				Auto    bool         `json:"auto"`
				Mode    session.Mode `json:"mode"`
				Project string       `json:"project"`
				Session string       `json:"session,omitempty"`
			}{mode != session.Off, mode, project, *id})
		}
		scope := text.Escape(project)
		if *id != "" {
			scope = "session " + text.Escape(*id)
		}
		switch {
		case mode == session.Safe:
			defer warnOfWeakSandbox(project)
			return done(nil, "Safe mode is on for %s.\n%s", scope, safeExplained)
		case mode == session.On && len(args) == 1:
			return done(nil, "Auto mode is on for %s.\n%s", scope, onExplained)
		}
		return done(nil, "Auto mode is %s for %s.", mode, scope)
	}
	return cmd
}

func warnOfWeakSandbox(project string) {
	if !live.New(os.Getenv).Containment(plan.Request{Start: project}).Whole() {
		warnf("there is no full sandbox here, so safe mode answers only for calls that just read or change files; " +
			"`planke doctor` says why")
	}
}

// setMode sets the auto mode of a session or, if id is empty, of the project.
func setMode(store *state.Store, project, id, name string) error {
	mode, err := session.ParseMode(name)
	switch {
	case err != nil:
		return err
	case id == "":
		return store.SetProjectMode(project, mode)
	}
	return updateSession(store, id, project, func(s *state.Session) { s.Auto = &mode })
}
