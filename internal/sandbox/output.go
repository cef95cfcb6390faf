package sandbox

// This file passes a command's output on, with secret values masked.

import (
	"context"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/secret"
	"github.com/leitplanke/planke/internal/session"
)

// An output relays what the command prints.
type output struct {
	once   sync.Once
	finder *secret.Finder

	relays   []*relay
	terminal *terminal // nil unless the command has one of its own
	logged   []string  // the names of the masked values
}

// secrets returns the finder of the values that the command must not show.
func (s *supervisor) secrets() *secret.Finder {
	s.output.once.Do(func() {
		// The supervisor sees each file that is opened, and the rules each that a reader names.
		accountedFor := s.features.Supervised() || s.policy.Decision.Facts.ReadsOnly
		s.output.finder = secret.NewFinder(secret.Sources{
			Place: s.policy.Rules.Place, Settings: s.policy.Rules.Settings, Environ: os.Environ(), Getenv: s.policy.Getenv,
			Exposed: !accountedFor, Reported: accountedFor,
		})
	})
	return s.output.finder
}

// revealed is called before a program gets a file, to read or to write.
func (s *supervisor) revealed(path string) { s.secrets().Notice(path) }

// startOutput returns the command's streams, whose files are closed once it has
// them. It also takes the model's keys out of the command's environment.
func (s *supervisor) startOutput(cmd *linux.Command) (streams linux.Streams, err error) {
	finder := s.secrets()
	dotenvFiles := finder.Prepare() // before the command can move them
	for _, path := range secret.FilesRead(s.policy.Decision.Facts) {
		finder.Notice(path)
	}
	if !s.policy.NamesSecretsCommand() {
		agent := credential.Agent{Host: s.policy.Request.Host, Getenv: s.policy.Getenv}
		for _, file := range s.policy.Rules.Config.Files {
			agent.Settings = append(agent.Settings, file.Path)
		}
		cmd.Env = agent.WithoutModelKeys(cmd.Env, dotenvFiles)
	}

	for _, fd := range []int{unix.Stdout, unix.Stderr} {
		var r *relay
		switch {
		case discards(fd):
			continue
		case fd == unix.Stderr && sameFile(unix.Stdout, unix.Stderr): // one relay keeps their order
			r = s.output.relays[0]
		default:
			if r, err = newRelay(fd, finder, showsOtherValues(s.policy.Decision.Facts)); err != nil {
				return streams, err
			}
			var pipe unix.Stat_t
			_ = unix.Fstat(r.from, &pipe) // it is open
			s.output.relays, streams.Pipes = append(s.output.relays, r), append(streams.Pipes, pipe.Ino)
		}
		if streams.Files[fd], err = r.input(); err != nil {
			return streams, err
		}
		if fd == unix.Stderr {
			s.notes.out.Close()
			s.notes.out, r.noting = r, true
		}
	}
	if term.IsTerminal(unix.Stdout) && sameFile(unix.Stdin, unix.Stdout) && mayReadTerminal(unix.Stdin) {
		if streams.Files[unix.Stdin], err = s.output.relays[0].input(); err != nil {
			return streams, err
		}
		if s.output.terminal, err = openTerminal(s.output.relays[0]); err != nil {
			return streams, err
		}
		s.session = terminalSession{s.session, s.output.terminal}
		streams.Terminal = true
		cmd.Program, cmd.Args = linux.Self(), append([]string{"planke", leaderArg, cmd.Program}, cmd.Args...)
	}
	for _, r := range s.output.relays {
		go r.run()
	}
	return streams, nil
}

// showsOtherValues reports whether a call may print a dotenv file that is not on
// this disk: from git's history, a container or another machine.
func showsOtherValues(facts eval.Facts) bool {
	return slices.ContainsFunc(facts.Commands, func(c eval.Command) bool {
		return c.Names[0] == "git" || c.Has(program.NetworkClient|program.ThroughDaemon)
	})
}

// discards reports whether nobody can see what is written to a descriptor.
func discards(fd int) bool {
	var st, null unix.Stat_t
	if unix.Fstat(fd, &st) != nil {
		return true
	}
	return st.Mode&unix.S_IFMT == unix.S_IFCHR && unix.Stat(os.DevNull, &null) == nil && st.Rdev == null.Rdev
}

func sameFile(a, b int) bool {
	var first, second unix.Stat_t
	return unix.Fstat(a, &first) == nil && unix.Fstat(b, &second) == nil &&
		first.Dev == second.Dev && first.Ino == second.Ino
}

// A terminalSession lets go of the user's terminal while an ask may need it.
type terminalSession struct {
	Session
	terminal *terminal
}

func (t terminalSession) AskDuring(ctx context.Context, req plan.Request, r eval.Reason, who string) (bool, string) {
	defer t.terminal.pause()()
	return t.Session.AskDuring(ctx, req, r, who)
}

// endOutput is called when the command's first process has ended. It passes on
// what was printed so far, and reports whether more may come.
func (s *supervisor) endOutput() (lingers bool) {
	for _, r := range s.output.relays {
		if r.end() {
			lingers = true
		}
	}
	if s.output.terminal != nil {
		s.output.terminal.close()
	}
	if err := s.secrets().KeepFormer(); err != nil {
		s.notes.say("the secret values that this command took out of their files will not be masked: " + err.Error())
	}
	s.logMasks()
	return lingers
}

// closeOutput is called last, and returns when nothing more can be printed.
func (s *supervisor) closeOutput() {
	for _, r := range s.output.relays {
		<-r.done
	}
	s.logMasks()
}

func (s *supervisor) logMasks() {
	for _, r := range s.output.relays {
		for _, name := range r.masked() {
			if !slices.Contains(s.output.logged, name) {
				s.output.logged = append(s.output.logged, name)
				s.session.LogDuring(s.policy.Request, secret.Reason(name), session.Masked)
			}
		}
	}
}
