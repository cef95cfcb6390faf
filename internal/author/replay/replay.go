package replay

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/mask"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/subject"
)

// A Judge decides recorded calls by one project's rules. A call from elsewhere
// is judged as if its own folder had those rules. It is safe for concurrent use.
type Judge struct {
	Mode session.Mode // whose answers count, as in session.Preview

	cfg      *config.Config
	mu       sync.Mutex
	policies map[string]*eval.Policy
}

// NewJudge fails if the rules are broken, since every call would be denied.
func NewJudge(cfg *config.Config) (*Judge, error) {
	for _, f := range cfg.Files {
		if f.Err != nil {
			return nil, f.Err
		}
	}
	return &Judge{cfg: cfg, policies: map[string]*eval.Policy{}}, nil
}

func (j *Judge) policy(start string) *eval.Policy {
	if !filepath.IsAbs(start) || subject.Within(start, cmp.Or(j.cfg.Root, j.cfg.Dir)) {
		start = ""
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	policy := j.policies[start]
	if policy == nil {
		if len(j.policies) == 256 {
			clear(j.policies)
		}
		cfg := *j.cfg
		if start != "" {
			cfg.Dir, cfg.Root = start, git.Root(start)
		}
		policy = eval.New(&cfg)
		j.policies[start] = policy
	}
	return policy
}

// Decide reports false for a record that is no valid call.
func (j *Judge) Decide(r Record) (eval.Decision, bool) {
	policy := j.policy(r.Start)
	d := session.Preview(policy, r.Call, j.Mode)
	if d.Error == "" {
		return d, true
	}
	_, broken := policy.For(r.Agent, r.Via)
	return d, broken != nil
}

// Counts are numbers of calls by action.
type Counts struct {
	Allow int `json:"allow"`
	Ask   int `json:"ask"`
	Deny  int `json:"deny"`
}

// Of returns the count of an action.
func (c *Counts) Of(a rule.Action) *int {
	return [...]*int{rule.Deny: &c.Deny, rule.Ask: &c.Ask, rule.Allow: &c.Allow}[a]
}

// A Group is calls that have a cause in common.
type Group struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
	Change     string `json:"change,omitempty"` // such as "ask -> allow"
	Calls      int    `json:"calls"`
}

// A tally counts by key in bounded memory. When it is full it forgets the
// rarest keys, so the common ones are counted exactly or nearly so.
type tally[K comparable] map[K]int

const maxKeys = 20_000

func (t tally[K]) add(key K) {
	if _, ok := t[key]; !ok && len(t) >= maxKeys {
		for floor := 1; len(t) > maxKeys/2; floor *= 2 {
			maps.DeleteFunc(t, func(_ K, n int) bool { return n <= floor })
		}
	}
	t[key]++
}

func top(t tally[Group], n int) []Group {
	groups := []Group{}
	for g, calls := range t {
		g.Pattern, g.Calls = brief(g.Pattern), calls
		groups = append(groups, g)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(b.Calls-a.Calls, strings.Compare(a.Permission, b.Permission),
			strings.Compare(a.Pattern, b.Pattern), strings.Compare(a.Change, b.Change))
	})
	return groups[:min(n, len(groups))]
}

// A Summary is the result of a replay.
type Summary struct {
	Calls int `json:"calls"`
	Counts
	Skipped int `json:"skipped"`

	// Before is what the current rules say, if other rules were tried.
	Before *Counts `json:"before,omitempty"`

	Prompts []Group `json:"prompts"`
	Denials []Group `json:"denials"`

	// Changed calls get another answer than from the current rules, if other
	// rules were tried, and else than they got at the time.
	Changed int     `json:"changed"`
	Changes []Group `json:"changes"`
}

// Parallel returns a function that hands records to add on every processor, and
// one that waits until all are done.
func Parallel(add func(Record)) (yield func(Record), wait func()) {
	records := make(chan Record, 64)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for r := range records {
				add(r)
			}
		})
	}
	return func(r Record) { records <- r }, func() { close(records); workers.Wait() }
}

// A Replay sums up calls.
type Replay struct {
	judge, before *Judge

	mu                        sync.Mutex
	summary                   Summary
	prompts, denials, changes tally[Group]
}

// New returns a replay by the current rules, or by others against them.
func New(current, against *Judge) *Replay {
	p := &Replay{judge: current, prompts: tally[Group]{}, denials: tally[Group]{}, changes: tally[Group]{}}
	if against != nil {
		p.judge, p.before, p.summary.Before = against, current, &Counts{}
	}
	return p
}

// Add judges one call. It is safe for concurrent use.
func (p *Replay) Add(r Record) {
	d, ok := p.judge.Decide(r)
	var before eval.Decision
	if p.before != nil {
		before, _ = p.before.Decide(r)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !ok {
		p.summary.Skipped++
		return
	}
	p.summary.Calls++
	*p.summary.Of(d.Action)++
	if d.Action != rule.Allow {
		t := p.prompts
		if d.Action == rule.Deny {
			t = p.denials
		}
		for _, g := range causes(r, d) {
			t.add(g)
		}
	}
	was, stricter := r.Was, d
	if p.judge.Mode != session.Off {
		was = nil // the log has what the rules said, before any mode
	}
	if p.before != nil {
		if was = &before.Action; before.Action < d.Action {
			stricter = before
		}
		*p.summary.Before.Of(before.Action)++
	}
	if was != nil && *was != d.Action {
		p.summary.Changed++
		g := causes(r, stricter)[0]
		g.Change = was.String() + " -> " + d.Action.String()
		p.changes.add(g)
	}
}

// Summary returns the result, with up to n groups of each kind.
func (p *Replay) Summary(n int) Summary {
	s := p.summary
	s.Prompts, s.Denials, s.Changes = top(p.prompts, n), top(p.denials, n), top(p.changes, n)
	return s
}

// causes names the reasons of a decision so that like calls fall together.
func causes(r Record, d eval.Decision) []Group {
	var groups []Group
	for _, reason := range d.Reasons {
		g := Group{Permission: reason.Permission, Pattern: reason.Pattern}
		if !reason.Specific {
			g.Pattern = cmp.Or(reason.Always, reason.Subject)
			program, _, more := strings.Cut(g.Pattern, " ")
			if more && g.Permission == rule.Bash && !strings.HasSuffix(reason.Always, " *") {
				g.Pattern = program + " …" // no narrow pattern fits, as for an interpreter
			}
			g.Pattern = strings.Clone(g.Pattern[:min(len(g.Pattern), 400)])
		}
		if !slices.Contains(groups, g) {
			groups = append(groups, g)
		}
	}
	if len(groups) == 0 {
		return []Group{{Permission: r.Tool, Pattern: cmp.Or(d.Error, "*")}}
	}
	return groups
}

// brief returns the start of a subject, without what may be secret.
func brief(subject string) string {
	subject, _, _ = strings.Cut(subject, "\n")
	runes := []rune(masked(subject))
	if len(runes) > 60 {
		runes = append(runes[:59], '…')
	}
	return string(runes)
}

func masked(s string) string { return new(mask.Masker).Derived(s) }
