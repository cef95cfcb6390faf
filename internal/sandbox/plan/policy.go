package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// Rules are what is in force in one start folder.
type Rules struct {
	place.Place
	Config   *config.Config
	Settings config.Settings

	// Policies returns the policies that bind an agent: the current one first,
	// and the trusted one if that differs.
	Policies func(agent, via string) []*eval.Policy
}

// A Policy is all that binds one request: the rules of each of its callers, as
// they are and as they are trusted, and the settings. It is safe for concurrent use.
type Policy struct {
	Request Request
	Rules   Rules
	Project *subject.Project

	// Call is the request as its first caller's call, and Decision is what the
	// current rules make of that.
	Call     eval.Call
	Decision eval.Decision

	Agents []*eval.Agent // the strictest answer of these holds

	current *eval.Policy
	sources []*eval.Agent // Agents, and the agents that started them
	home    string        // with symlinks resolved, or ""

	clues       func() [][]byte
	credentials func() credential.List

	// Launchers returns the files from which a host starts programs that no hook sees.
	Launchers func() []string

	mu    sync.Mutex
	repos map[string]*git.Repo
}

// NewPolicy returns the policy of a command that starts in dir.
func NewPolicy(rules Rules, req Request, dir string) (*Policy, error) {
	if len(req.Callers) == 0 {
		req.Callers = []Caller{{}}
	}
	p := &Policy{Request: req, Rules: rules, repos: map[string]*git.Repo{}}
	for _, c := range req.Callers {
		for _, policy := range rules.Policies(c.Agent, c.Via) {
			agent, err := policy.For(c.Agent, c.Via)
			if err != nil {
				return nil, err
			}
			p.current, p.Agents = cmp.Or(p.current, policy), append(p.Agents, agent)
			p.sources = append(p.sources, agent)
			if c.Via != "" {
				caller, _ := policy.For(c.Via, "") // it is part of agent
				p.sources = append(p.sources, caller)
			}
		}
	}
	p.Project = p.current.Project
	if rules.Home != "" {
		p.home = p.Real(rules.Home)
	}
	p.Launchers = sync.OnceValue(p.current.Launchers)
	p.clues = sync.OnceValue(p.findClues)
	p.credentials = sync.OnceValue(func() credential.List { return credential.In(p.home, p.Getenv) })
	p.Call = eval.Call{
		Tool: rule.Bash, Input: map[string]any{"command": req.Command},
		Agent: req.Callers[0].Agent, Via: req.Callers[0].Via, Dir: cmp.Or(dir, rules.Start),
	}
	if req.Workdir {
		p.Call.Input["workdir"] = p.Call.Dir
	}
	// What is hidden need not be searched for here: only the facts and the paths count.
	p.Decision = p.current.DecideIn(p.Call, eval.Context{Hides: func(string) bool { return true }})
	return p, nil
}

// Getenv returns a variable as the rules see it.
func (p *Policy) Getenv(name string) string { return p.Rules.Config.Getenv(name) }

// Real returns an absolute path with its symlinks resolved.
func (p *Policy) Real(abs string) string { return p.Project.Resolve(abs).Real }

// Inside reports whether a real path lies in the project.
func (p *Policy) Inside(name string) bool { return subject.Within(name, p.Project.Root) }

// Strictest returns the strictest of the agents' answers, and of equal ones one
// with a specific rule.
func (p *Policy) Strictest(ask func(*eval.Agent) eval.Reason) eval.Reason {
	worst := ask(p.Agents[0])
	for _, agent := range p.Agents[1:] {
		r := ask(agent)
		moreSpecific := r.Action == worst.Action && !worst.Specific
		if r.Action < worst.Action || moreSpecific {
			worst = r
		}
	}
	return worst
}

// anyName stands for whatever a folder may hold. No pattern names it.
const anyName = "\uE000"

// File judges a real path. A folder is judged by what could be in it.
func (p *Policy) File(permission, abs string, isDir bool) eval.Reason {
	judged := abs
	if isDir {
		judged = subject.Join(abs, anyName)
	}
	r := p.Strictest(func(a *eval.Agent) eval.Reason { return a.File(permission, judged, false) })
	r.Subject, r.Path = abs, abs
	return r
}

// Exec judges the start of a program in dir.
func (p *Policy) Exec(argv []string, dir string) eval.Reason {
	return p.Strictest(func(a *eval.Agent) eval.Reason { return a.Exec(argv, dir) })
}

// Forbids reports whether a specific rule, or a guard, denies.
func Forbids(r eval.Reason) bool { return r.Action == rule.Deny && r.Specific }

// written returns the rules of some permissions that stand in a file.
func (p *Policy) written(permissions ...string) (rules []rule.Rule) {
	for _, agent := range p.sources {
		for _, permission := range permissions {
			rules = append(rules, agent.Rules(permission)...)
		}
	}
	return slices.DeleteFunc(rules, func(r rule.Rule) bool { return r.Pos.File == "" })
}

// Repo returns the worktree that holds a folder. A project without git still has
// its ignore files.
func (p *Policy) Repo(dir string) *git.Repo {
	root := cmp.Or(git.Root(dir), p.Project.Root)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repos[root] == nil {
		p.repos[root] = git.Open(root, p.Getenv)
	}
	return p.repos[root]
}

// ProjectRepo returns the project's own worktree.
func (p *Policy) ProjectRepo() *git.Repo { return p.Repo(p.Project.Root) }

// Ignored reports whether git ignores a path, or all that a folder may hold, and
// does not track it.
func (p *Policy) Ignored(name string, isDir bool) bool {
	own := p.ProjectRepo()
	emptied := isDir && own.Ignored(subject.Join(name, anyName), false)
	if emptied || own.Ignored(name, isDir) {
		return !own.Tracked(name)
	}
	repo := p.Repo(filepath.Dir(name)) // a submodule has ignore files of its own
	return repo != own && repo.Ignored(name, isDir) && !repo.Tracked(name)
}

// InOutput reports whether a path is, or lies in, an ignored folder of the project
// that a build or a package manager fills.
func (p *Policy) InOutput(name string, isDir bool) bool {
	if !isDir {
		name = filepath.Dir(name)
	}
	for ; name != p.Project.Root && p.Inside(name); name = filepath.Dir(name) {
		base := filepath.Base(name)
		if rebuilt := place.Output(base) || place.Dependencies(base); rebuilt && p.Ignored(name, true) {
			return true
		}
	}
	return false
}

// Values returns what the trusted settings of a name hold.
func (p *Policy) Values(name string) []string { return p.Rules.Settings.Values(name) }

// Advice tells how a setting would help, or why it does not yet.
func (p *Policy) Advice(name, what string) string {
	advice := fmt.Sprintf("The user can list %s under sandbox.%s in %s", what, name, config.SettingsFile)
	switch {
	case slices.ContainsFunc(p.Rules.Settings, func(s config.Setting) bool { return s.Name == name && !s.Trusted }):
		return advice + "; what it lists there now counts only after `planke trust`."
	case name == config.Unconfined:
		return advice + "; a listed command must then run in a call of its own."
	}
	return advice + "."
}
