package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
)

// A policy is all that binds one request: the rules of each of its callers, as
// they are and as they are trusted, and the settings.
type policy struct {
	req      Request
	rules    *live.Rules
	project  *subject.Project
	agents   []*eval.Agent
	sources  []*eval.Agent // those, and the agents that started them
	settings []config.Setting
	script   script

	mu    sync.Mutex
	repos map[string]*git.Repo
}

func loadPolicy(guard *live.Guard, req Request) (*policy, error) {
	if len(req.Callers) == 0 {
		req.Callers = []Caller{{}}
	}
	rules := guard.Rules(req.Start)
	p := &policy{req: req, rules: rules, script: parseScript(req.Command), repos: map[string]*git.Repo{}}
	p.project = subject.NewProject(rules.Project, rules.Config.Home)
	for _, c := range req.Callers {
		for _, policy := range rules.Policies(c.Agent, c.Via) {
			agent, err := policy.For(c.Agent, c.Via)
			if err != nil {
				return nil, err
			}
			p.agents = append(p.agents, agent)
			if p.sources = append(p.sources, agent); c.Via != "" {
				caller, _ := policy.For(c.Via, "") // it is part of agent
				p.sources = append(p.sources, caller)
			}
		}
	}
	var err error
	p.settings, err = rules.Settings()
	return p, err
}

func (p *policy) getenv(name string) string { return p.rules.Config.Getenv(name) }

// strictest returns the strictest of the agents' answers, and of equal ones one
// with a specific rule.
func (p *policy) strictest(ask func(*eval.Agent) eval.Reason) eval.Reason {
	worst := ask(p.agents[0])
	for _, agent := range p.agents[1:] {
		if r := ask(agent); r.Action < worst.Action || r.Action == worst.Action && catchAll(worst) {
			worst = r
		}
	}
	return worst
}

// anyName stands for whatever a folder may hold. No pattern names it.
const anyName = "\uE000"

// file judges a path. A folder is judged by what could be in it.
func (p *policy) file(permission, abs string, isDir bool) eval.Reason {
	if isDir {
		abs = subject.Join(abs, anyName)
	}
	return p.strictest(func(a *eval.Agent) eval.Reason { return a.File(permission, abs, false) })
}

func (p *policy) exec(argv []string, dir string) eval.Reason {
	return p.strictest(func(a *eval.Agent) eval.Reason { return a.Exec(argv, dir) })
}

func catchAll(r eval.Reason) bool { return (&rule.Rule{Pattern: r.Pattern}).CatchAll() }

// forbids reports whether a specific rule, or a guard, denies.
func forbids(r eval.Reason) bool { return r.Action == rule.Deny && !catchAll(r) }

// guarded reports whether one of the built-in guards denies.
func guarded(r eval.Reason) bool { return forbids(r) && r.Source == rule.Pos{}.String() }

// written returns the rules of some permissions that stand in a file.
func (p *policy) written(permissions ...string) (rules []rule.Rule) {
	for _, agent := range p.sources {
		for _, permission := range permissions {
			rules = append(rules, agent.Rules(permission)...)
		}
	}
	return slices.DeleteFunc(rules, func(r rule.Rule) bool { return r.Pos.File == "" })
}

// repo returns the worktree that holds a path. A project without git still has
// its ignore files.
func (p *policy) repo(dir string) *git.Repo {
	root := git.Root(dir)
	if root == "" {
		root = p.project.Root
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repos[root] == nil {
		p.repos[root] = git.Open(root, p.getenv)
	}
	return p.repos[root]
}

// values returns what the trusted settings of a name hold.
func (p *policy) values(name string) (values []string) {
	for _, s := range p.settings {
		if s.Name == name && s.Trusted {
			values = append(values, s.Value)
		}
	}
	return values
}

// lists reports whether a setting names the request's command.
func (p *policy) lists(name string) bool {
	patterns := p.values(name)
	return slices.Contains(patterns, "*") || p.script.only(func(words []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return rule.Match(pattern, strings.Join(words, " ")) })
	})
}

// unconfined reports whether the command runs without a sandbox.
func (p *policy) unconfined() bool {
	changesDir := slices.ContainsFunc(p.script.commands, func(words []string) bool { return words[0] == "cd" })
	return p.lists(config.Unconfined) || !p.script.writes && !changesDir && p.script.only(inspects)
}

// advice tells how a setting would help, or why it does not yet.
func (p *policy) advice(name, what string) string {
	advice := fmt.Sprintf("The user can list %s under sandbox.%s in %s", what, name, config.SettingsFile)
	switch {
	case slices.ContainsFunc(p.settings, func(s config.Setting) bool { return s.Name == name && !s.Trusted }):
		return advice + "; what it lists there now counts only after `planke trust`."
	case name != config.Writable:
		return advice + "; a listed command must then run in a call of its own."
	}
	return advice + "."
}

// least returns the highest level that a setting asks for, if one does.
func (p *policy) least() (level linux.Level, by *config.Setting) {
	for i, s := range p.settings {
		var l linux.Level
		// A project that is not trusted can raise the level, but not silence its loss.
		if s.Name == config.Level && l.UnmarshalText([]byte(s.Value)) == nil && (s.Trusted || l == linux.Full) && l >= level {
			level, by = l, &p.settings[i]
		}
	}
	return level, by
}

// meets returns an error if a level is below the least.
func (p *policy) meets(level linux.Level, why string) error {
	if least, by := p.least(); level < least {
		return fmt.Errorf("the sandbox reaches the level %q, because %s, and %s asks for %q; `planke doctor` says how to raise it", level, why, by.Pos, least)
	}
	return nil
}

// announce makes a lower level known, unless a setting accepts it.
func (p *policy) announce(box *linux.Box, notes *notes) {
	if box.Blind && p.first("blind") {
		notes.say(Blind + ". See `planke doctor`.")
	}
	if _, by := p.least(); box.Level < linux.Full && by == nil && p.first(box.Level.String()) {
		notes.say(fmt.Sprintf("the sandbox's level is %q, because %s: %s. See `planke doctor`, or accept it with sandbox.level in %s.",
			box.Level, box.Why, LeftOpen(box.Level), config.SettingsFile))
	}
}

// first reports whether the session has yet to hear of a topic.
func (p *policy) first(topic string) bool {
	store := state.Open(p.getenv)
	if p.req.Session == "" {
		return true
	}
	if len(store.Notes(p.req.Session, topic)) > 0 {
		return false
	}
	_ = store.Leave(p.req.Session, topic, topic) // or it hears again
	return true
}

// call returns the request as the call of one of its callers.
func (p *policy) call(c Caller) eval.Call {
	dir, _ := os.Getwd()
	call := eval.Call{Tool: rule.Bash, Input: map[string]any{"command": p.req.Command}, Agent: c.Agent, Via: c.Via, Dir: cmp.Or(dir, p.req.Start)}
	if p.req.Host == "opencode" { // where the call chose the folder, which was approved with it
		call.Input["workdir"] = call.Dir
	}
	return call
}
