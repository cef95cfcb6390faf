package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/text"
)

func autoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "auto [on|off]",
		Short: "Turn asks into allows, for a project or a session",
		Long: `Turn auto mode on or off, or say which it is. Auto mode allows what would be
asked, refuses an ask where a deny might apply, and leaves denies alone.`,
		ValidArgs: []string{"on", "off"},
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 || cobra.OnlyValidArgs(cmd, args) != nil {
				return errors.New(`auto takes "on", "off", or nothing to say which it is`)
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
		store, project := state.Open(os.Getenv), live.Project(*dir)
		scope, on := project, len(args) == 1 && args[0] == "on"
		if *id != "" {
			scope = "session " + *id
		}
		var err error
		switch {
		case len(args) == 0:
			on, err = store.Auto(project, *id)
		case *id != "":
			err = updateSession(store, *id, project, func(s *state.Session) { s.Auto = &on })
		default:
			err = store.SetProjectAuto(project, on)
		}
		if err == nil && *asJSON {
			return printJSON(os.Stdout, struct {
				Auto    bool   `json:"auto"`
				Project string `json:"project"`
				Session string `json:"session,omitempty"`
			}{on, project, *id})
		}
		return done(err, "Auto mode is %s for %s.", map[bool]string{true: "on", false: "off"}[on], text.Escape(scope))
	}
	return cmd
}
