package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/author/lint"
	"github.com/leitplanke/planke/internal/author/starter"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/mask"
	"github.com/leitplanke/planke/internal/rule"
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
}

// NewSuggester returns a suggester that starts from the judge's rules.
func NewSuggester(j *Judge) *Suggester {
	return &Suggester{judge: j, readOnly: starter.ReadOnly(), calls: tally[needs]{}, approved: tally[Suggestion]{}, rejected: tally[Suggestion]{}}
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
		if r.Answer == Approved {
			s.approved.add(c)
		} else if r.Answer == Rejected && (!c.ReadOnly || len(d.Reasons) == 1) {
			s.rejected.add(c)
		}
	}
	if complete && len(rules) <= maxPerCall {
		var n needs
		slices.SortFunc(rules, compare)
		copy(n[:], rules)
		s.calls.add(n)
	}
}

func compare(a, b Suggestion) int {
	return cmp.Or(strings.Compare(a.Agent, b.Agent), strings.Compare(a.Permission, b.Permission), strings.Compare(a.Pattern, b.Pattern))
}

// candidate returns the rule that would lift an ask, if a catch-all gave it.
func (s *Suggester) candidate(agent string, reason eval.Reason) (Suggestion, bool) {
	c := Suggestion{Permission: reason.Permission, Pattern: reason.Always}
	if c.Pattern == "" || len(c.Pattern) > 200 || reason.MightDeny || strings.Trim(reason.Pattern, "*/") != "" {
		return c, false
	}
	agent = cmp.Or(agent, "build")
	blocks, _ := s.judge.cfg.Agent(agent) // a broken one would have denied
	for _, f := range blocks {
		if slices.ContainsFunc(f.Rules, func(r rule.Rule) bool { return r.CatchAll() && rule.Match(r.Permission, c.Permission) }) {
			c.Agent = agent
		}
	}
	if c.Permission == rule.Bash {
		program, _, _ := strings.Cut(c.Pattern, " ")
		for _, pattern := range s.readOnly {
			if strings.HasPrefix(pattern, program) && rule.Match(pattern, reason.Subject) {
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
	return s.rejected[c] == 0 && (c.ReadOnly || s.approved[c] >= minApprovals)
}

// safe reports whether a candidate may be proposed. It reads the rules' file.
func (s *Suggester) safe(c Suggestion) bool {
	cfg := s.judge.cfg
	if !c.ReadOnly && broad(c) || cfg.Lifted(cfg.FileFor(c.Agent), c.Agent, c.Rule()) != nil {
		return false
	}
	if c.Permission == rule.Bash && strings.HasPrefix(c.Pattern, "find ") && !s.guardsDeleting(c.Agent) {
		return false
	}
	_, err := cfg.Add(c.Agent, c.Rule())
	return err == nil
}

// guardsDeleting reports whether a specific rule asks about rm or denies it.
// Without one, an allow for find would cover find -delete.
func (s *Suggester) guardsDeleting(name string) bool {
	agent, err := eval.New(s.judge.cfg).For(name, "")
	if err != nil {
		return false
	}
	return agent.Exec([]string{"find", "x", "-delete"}, s.judge.cfg.Dir).Action != rule.Allow
}

// broad reports whether a rule would give far more than was approved, or would
// put a secret into the rules.
func broad(c Suggestion) bool {
	if strings.Contains(masked(c.Pattern), mask.Hidden) {
		return true
	}
	if c.Permission != rule.Bash {
		return strings.Trim(c.Pattern, "*/~") == "" && slices.Contains(config.Permissions(), c.Permission)
	}
	// Any program can be an interpreter, a launcher or a network client, so none
	// that is not known to be harmless is proposed with nothing but " *" after it.
	words := strings.Fields(strings.TrimSuffix(c.Pattern, " *"))
	harmless := strings.Fields("pytest tox nox mypy pyright ruff black isort flake8 pylint tsc eslint prettier jest vitest phpunit pest phpstan rspec rubocop gofmt shellcheck mkdir touch")
	if len(words) == 0 || !strings.HasSuffix(c.Pattern, "*") {
		return len(words) == 0
	}
	program := words[0][strings.LastIndexByte(words[0], '/')+1:]
	operand := slices.ContainsFunc(words[1:], func(w string) bool { return w[0] != '-' })
	local := strings.Contains(words[0], "/") && words[0][0] != '/' && !strings.Contains(words[0], "bin/")
	network := slices.Contains(strings.Fields("curl wget ssh scp sftp rsync nc http https xh"), program) || strings.HasPrefix(c.Pattern, "gh api")
	return network || lint.Anything(strings.Join(append([]string{program}, words[1:]...), " ")+" *") != "" ||
		!operand && !local && !slices.Contains(harmless, program)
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
	chosen := []Suggestion{}
	for {
		// Some calls need several rules at once, as "nl f | sed -n 1p" does.
		var options []option
		for rules, count := range open {
			if list := rules.list(); len(list) > 0 && count >= minPrompts*len(list) && len(chosen)+len(list) <= n {
				options = append(options, option{list, count})
			}
		}
		slices.SortFunc(options, func(a, b option) int {
			return cmp.Or(b.prompts*len(a.rules)-a.prompts*len(b.rules), slices.CompareFunc(a.rules, b.rules, compare))
		})
		best := slices.IndexFunc(options, func(o option) bool { return !slices.ContainsFunc(o.rules, unsafe) })
		if best < 0 {
			return chosen
		}
		for _, c := range options[best].rules {
			open, c.Prompts = without(open, c)
			c.Approvals = s.approved[Suggestion{Agent: c.Agent, Permission: c.Permission, Pattern: c.Pattern, ReadOnly: c.ReadOnly}]
			chosen = append(chosen, c)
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
		_ = slices.DeleteFunc(rules[:], func(other Suggestion) bool { return other == c }) // it zeroes the place that is freed
		rest[rules] += count
	}
	done = rest[needs{}]
	delete(rest, needs{})
	return rest, done
}
