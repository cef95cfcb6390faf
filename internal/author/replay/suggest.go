package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/author/starter"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

const (
	minApprovals = 3 // and no rejection, for what is not read-only
	minPrompts   = 2 // that a rule must remove
	maxPerCall   = 6 // rules that one call may need
)

// A Suggestion is a rule that allows, and the prompts that it removes once the
// suggestions before it are in place.
type Suggestion struct {
	Agent      string `json:"agent,omitempty"`
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
	Prompts    int    `json:"prompts"`
	Approvals  int    `json:"approvals"`
	ReadOnly   bool   `json:"readOnly"`
}

// Rule returns the suggested rule.
func (s Suggestion) Rule() rule.Rule {
	return rule.Rule{Permission: s.Permission, Pattern: s.Pattern, Action: rule.Allow}
}

// needs is the rules that together would allow a call. Unused places are zero.
type needs [maxPerCall]Suggestion

func (n needs) list() []Suggestion {
	return slices.DeleteFunc(n[:], func(c Suggestion) bool { return c == Suggestion{} })
}

// A Suggester collects the prompts that rules could remove.
type Suggester struct {
	Calls, Prompts, Skipped int

	mu                 sync.Mutex
	judge              *Judge
	readOnly           []string
	calls              tally[needs]
	approved, rejected tally[Suggestion]
	hosts              tally[string]
}

// NewSuggester returns a suggester that starts from the judge's rules.
func NewSuggester(j *Judge) *Suggester {
	return &Suggester{
		judge: j, readOnly: starter.ReadOnly(), calls: tally[needs]{}, hosts: tally[string]{},
		approved: tally[Suggestion]{}, rejected: tally[Suggestion]{},
	}
}

// Add judges one call. It is safe for concurrent use.
func (s *Suggester) Add(r Record) {
	d, ok := s.judge.Decide(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !ok {
		s.Skipped++
		return
	}
	if s.Calls++; d.Action != rule.Ask {
		return
	}
	s.Prompts++
	var rules []Suggestion
	complete := true
	for _, reason := range d.Reasons {
		if c, ok := s.candidate(r.Agent, reason); !ok {
			complete = false
		} else if !slices.Contains(rules, c) {
			rules = append(rules, c)
		}
	}
	for _, c := range rules {
		// A rejected call says nothing against a part of it that only reads.
		if blameless := r.Answer == Rejected && c.ReadOnly && len(d.Reasons) > 1; !blameless {
			s.count(c, r.Answer)
		}
	}
	if complete && len(rules) <= maxPerCall {
		var n needs
		slices.SortFunc(rules, compare)
		copy(n[:], rules)
		s.calls.add(n)
	}
}

func (s *Suggester) count(c Suggestion, answer Answer) {
	switch answer {
	case Approved:
		s.approved.add(c)
	case Rejected:
		s.rejected.add(c)
	}
}

func compare(a, b Suggestion) int {
	return cmp.Or(strings.Compare(a.Agent, b.Agent), strings.Compare(a.Permission, b.Permission),
		strings.Compare(a.Pattern, b.Pattern))
}

// candidate returns the rule that would lift an ask, if a catch-all gave it.
func (s *Suggester) candidate(agent string, reason eval.Reason) (Suggestion, bool) {
	c := Suggestion{Permission: reason.Permission, Pattern: reason.Always}
	destructive := reason.Command != nil && reason.Command.Has(program.Destructive|program.Irreversible)
	if c.Pattern == "" || len(c.Pattern) > 200 || reason.MightDeny || reason.Specific || destructive {
		return c, false
	}
	agent = cmp.Or(agent, session.DefaultAgent)
	blocks, _ := s.judge.cfg.Agent(agent) // a broken one would have denied
	isCatchAll := func(r rule.Rule) bool { return r.CatchAll() && rule.Match(r.Permission, c.Permission) }
	for _, f := range blocks {
		if slices.ContainsFunc(f.Rules, isCatchAll) {
			c.Agent = agent
		}
	}
	if c.Permission == rule.Bash {
		name, _, _ := strings.Cut(c.Pattern, " ")
		for _, pattern := range s.readOnly {
			if strings.HasPrefix(pattern, name) && rule.Match(pattern, reason.Subject) {
				c.Pattern, c.ReadOnly = pattern, true
				break
			}
		}
	}
	c.Pattern = strings.Clone(c.Pattern) // it may be part of a long command
	return c, true
}

// wanted reports whether a person's answers speak for a candidate.
func (s *Suggester) wanted(c Suggestion) bool {
	spokenFor := c.ReadOnly || s.approved[c] >= minApprovals
	return spokenFor && s.rejected[c] == 0
}

// Suggest returns up to n rules, those that remove the most prompts first.
func (s *Suggester) Suggest(n int) []Suggestion {
	// open holds, for each kind of call, the rules that it still needs.
	open := maps.Clone(s.calls)
	maps.DeleteFunc(open, func(rules needs, _ int) bool {
		return slices.ContainsFunc(rules.list(), func(c Suggestion) bool { return !s.wanted(c) })
	})
	verdicts := map[Suggestion]bool{}
	unsafe := func(c Suggestion) bool {
		if _, ok := verdicts[c]; !ok {
			verdicts[c] = s.safe(c)
		}
		return !verdicts[c]
	}
	picked := []Suggestion{}
	for {
		// Some calls need several rules at once, as "nl f | sed -n 1p" does.
		var options []option
		for rules, count := range open {
			if list := rules.list(); len(list) > 0 && count >= minPrompts*len(list) && len(picked)+len(list) <= n {
				options = append(options, option{list, count})
			}
		}
		slices.SortFunc(options, func(a, b option) int {
			return cmp.Or(b.prompts*len(a.rules)-a.prompts*len(b.rules), slices.CompareFunc(a.rules, b.rules, compare))
		})
		best := slices.IndexFunc(options, func(o option) bool { return !slices.ContainsFunc(o.rules, unsafe) })
		if best < 0 {
			return picked
		}
		for _, c := range options[best].rules {
			approvals := s.approved[c] // before c changes, since it is the key
			open, c.Prompts = without(open, c)
			c.Approvals = approvals
			picked = append(picked, c)
		}
	}
}

// An option is rules that together remove prompts.
type option struct {
	rules   []Suggestion
	prompts int
}

// without returns what calls still need once a rule is there, and how many need
// nothing more.
func without(open tally[needs], c Suggestion) (rest tally[needs], done int) {
	rest = tally[needs]{}
	for rules, count := range open {
		// DeleteFunc zeroes the place that it frees.
		_ = slices.DeleteFunc(rules[:], func(other Suggestion) bool { return other == c })
		rest[rules] += count
	}
	done = rest[needs{}]
	delete(rest, needs{})
	return rest, done
}
