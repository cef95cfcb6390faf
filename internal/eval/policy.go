package eval

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// A Policy is the rules that hold in one folder. It is safe for concurrent use.
type Policy struct {
	Config  *config.Config
	Project *subject.Project

	agents      sync.Map // [2]string{agent, via} to *Agent
	guarded     func() pathSet[guardKind]
	credentials func() credentials
	hostFolders func() hostFolders
}

// Load reads the rules for an agent that starts in dir, as they are written.
// If getenv is nil, it is os.Getenv.
func Load(dir string, getenv func(string) string) *Policy {
	if getenv == nil {
		getenv = os.Getenv
	}
	at := place.Find(dir, getenv)
	options := config.Options{Dir: at.Start, Getenv: getenv}
	if at.Git {
		options.Root = at.Project
	}
	return New(config.Load(options))
}

// Open is Load with an error if dir is no folder or a file of top-level rules is broken.
func Open(dir string, getenv func(string) string) (*Policy, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	p := Load(dir, getenv)
	return p, p.Err()
}

// New returns the policy of a config. If a file is broken, the calls that it
// would govern are denied.
func New(cfg *config.Config) *Policy {
	p := &Policy{Config: cfg, Project: subject.NewProject(cmp.Or(cfg.Root, cfg.Dir), cfg.Home)}
	p.guarded = sync.OnceValue(p.findGuarded)
	p.credentials = sync.OnceValue(p.findCredentials)
	p.hostFolders = sync.OnceValue(p.findHostFolders)
	return p
}

func (p *Policy) getenv(name string) string {
	if p.Config.Getenv == nil {
		return os.Getenv(name)
	}
	return p.Config.Getenv(name)
}

// Err returns the mistake that stops every agent, if there is one.
func (p *Policy) Err() (err error) {
	for _, file := range p.Config.Files {
		err = graverError(err, file.Err)
	}
	return err
}

// graverError returns the first of two errors, unless that is nil or a mere merge conflict.
func graverError(a, b error) error {
	onlyBIsBroken := config.Conflicted(a) && b != nil && !config.Conflicted(b)
	if a == nil || onlyBIsBroken {
		return b
	}
	return a
}

// For returns the rules of an agent, which via started unless that is empty.
// An agent that no file names has the top-level rules. A merge conflict is no
// error here, since some calls are still judged during one.
func (p *Policy) For(name, via string) (*Agent, error) {
	key := [2]string{cmp.Or(name, "build"), via}
	if agent, ok := p.agents.Load(key); ok {
		return agent.(*Agent), nil
	}
	blocks, err := p.Config.Agent(key[0])
	if err = graverError(p.Err(), err); err != nil && !config.Conflicted(err) {
		return nil, err
	}
	agent := p.With(key[0], p.Config.Files, blocks)
	if agent.conflict = err; via != "" {
		if agent.caller, err = p.For(via, ""); err != nil {
			return nil, err
		}
		agent.conflict = cmp.Or(agent.conflict, agent.caller.conflict)
	}
	stored, _ := p.agents.LoadOrStore(key, agent)
	return stored.(*Agent), nil
}

// With returns an agent that has the given top-level files and blocks of its own
// in place of the policy's, so that rules can be tried out. It does not look
// whether they are broken.
func (p *Policy) With(name string, files, blocks []*config.File) *Agent {
	return &Agent{policy: p, name: cmp.Or(name, "build"), files: files, blocks: blocks}
}

// gitFolder returns the path of the project's .git.
func (p *Policy) gitFolder() string { return subject.Join(p.Project.Root, ".git") }

// source returns where a rule was written, as a message shows it.
func (p *Policy) source(pos rule.Pos) string {
	if filepath.IsAbs(pos.File) {
		pos.File = p.Project.Short(pos.File)
	}
	return pos.String()
}
