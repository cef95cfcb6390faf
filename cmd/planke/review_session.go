package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/secret"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/text"
	"github.com/leitplanke/planke/internal/undo"
)

// A sessionChoice is the session that review, undo and redo are about.
type sessionChoice struct {
	dir, session string
	repo         *git.Repo
	secrets      func() *secret.Set
	rules        *live.Rules
	history      *undo.History
}

// sessionFlags adds --dir and --session, and the completions for them and for a
// call's number. The folder need not exist: a call may have removed it.
func sessionFlags(cmd *cobra.Command) *sessionChoice {
	s := new(sessionChoice)
	cmd.Flags().StringVar(&s.dir, "dir", ".", "the project's `folder`")
	cmd.Flags().StringVar(&s.session, "session", "", "the session's `ID`, or its start (default the project's latest)")
	_ = cmd.MarkFlagDirname("dir")
	_ = cmd.RegisterFlagCompletionFunc("session", s.completion(func() []string { return s.history.Sessions() }))
	numbers := s.completion(func() (list []string) {
		for _, c := range s.history.Calls(s.session) {
			list = append(list, fmt.Sprintf("%d\t%s", c.Number, c.Title()))
		}
		return list
	})
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 || slices.Contains(os.Args, "--") || cmd.Name() == string(undo.Redo) {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return numbers(cmd, args, typed)
	}
	return s
}

func (s *sessionChoice) completion(list func() []string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		if s.load() != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return list(), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// load reads the project's history, and settles which session is meant.
func (s *sessionChoice) load() error {
	if _, err := os.Getwd(); err != nil && !filepath.IsAbs(s.dir) { // the shell still knows a folder that is gone
		s.dir = filepath.Join(os.Getenv("PWD"), s.dir)
	}
	guard := live.New(os.Getenv)
	store := guard.FindUndoStore(s.dir)
	s.rules, s.repo = guard.Rules(store.Project), git.Open(store.Project, os.Getenv)
	s.secrets = sync.OnceValue(func() *secret.Set { return guard.Secrets(store.Project).Set() })
	var err error
	if s.history, err = store.History(); err != nil {
		warnf("%v", err)
	}
	latest := s.history.Latest()
	if latest == nil && !isFolder(s.dir) {
		return fmt.Errorf("%s is not a folder", s.dir)
	}
	typed := s.session
	logged := lastEntry(state.Open(os.Getenv), func(e *state.Entry) bool {
		return e.Project == store.Project && strings.HasPrefix(e.Session, typed) && !e.During
	})
	matches := slices.DeleteFunc(s.history.Sessions(), func(id string) bool { return !strings.HasPrefix(id, typed) })
	switch {
	case typed == "" && latest != nil && latest.Time.After(logged.Time):
		s.session = latest.Session
	case typed == "":
		s.session = logged.Session
	case slices.Contains(matches, typed) || logged.Session == typed:
	case len(matches) > 1:
		return fmt.Errorf("several sessions start with %q: %s", typed, strings.Join(matches, ", "))
	case len(matches) == 1:
		s.session = matches[0]
	case logged.Session != "":
		s.session = logged.Session
	default:
		return fmt.Errorf("%s has no session %q%s", store.Project, typed, s.whereElse())
	}
	return nil
}

// whereElse points to another session that has changed something, if this one has not.
func (s *sessionChoice) whereElse() string {
	latest := s.history.Latest()
	if latest == nil || latest.Session == "" || len(s.history.Calls(s.session)) > 0 {
		return ""
	}
	return "; the latest session with changes is --session " + text.Quote(latest.Session)
}

func sessionName(id string) string {
	if id == "" {
		return "the calls without a session"
	}
	return "session " + text.Escape(id)
}

// arguments returns the call whose number is given, if any, and the paths after "--".
func (s *sessionChoice) arguments(cmd *cobra.Command, args []string) (call *undo.Call, paths []string, _ error) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		// As with git -C, a path starts from the folder that --dir names.
		for _, name := range args[dash:] {
			path := filepath.Clean(subject.Join(undo.Resolve(s.dir), name))
			paths = append(paths, filepath.Join(undo.Resolve(filepath.Dir(path)), filepath.Base(path)), undo.Resolve(path))
		}
		args = args[:dash]
	}
	if len(args) == 0 {
		return nil, paths, nil
	}
	calls := s.history.Calls(s.session)
	number, err := strconv.Atoi(strings.TrimPrefix(args[0], "#"))
	switch {
	case err != nil || len(args) > 1:
		stray := args[len(args)-1]
		return nil, nil, fmt.Errorf("%s takes one call's number, and paths after --, as in: planke %[1]s -- %s",
			cmd.Name(), text.Quote(stray))
	case number < 1 || number > len(calls):
		return nil, nil, fmt.Errorf("there is no call %d in %s, which has %d; `planke review` lists them",
			number, sessionName(s.session), len(calls))
	}
	return calls[number-1], paths, nil
}
