package replay

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/author/lint"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/mask"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
)

// safe reports whether a candidate may be proposed. It reads the rules' file.
func (s *Suggester) safe(c Suggestion) bool {
	cfg := s.judge.cfg
	switch {
	case !c.ReadOnly && broad(c):
		return false
	case c.Permission == rule.Bash && s.takesInDestructive(c):
		return false
	case cfg.Lifted(cfg.FileFor(c.Agent), c.Agent, c.Rule()) != nil:
		return false
	}
	_, err := cfg.Add(c.Agent, c.Rule())
	return err == nil
}

// takesInDestructive reports whether a pattern would allow a command that discards
// work or data, and that no specific rule asks about or denies.
func (s *Suggester) takesInDestructive(c Suggestion) bool {
	policy := s.judge.policy("")
	agent, err := policy.For(c.Agent, "")
	if err != nil {
		return true
	}
	dir, words := policy.Config.Dir, strings.Fields(strings.TrimSuffix(c.Pattern, "*"))
	return slices.ContainsFunc(program.Risks(words), func(args []string) bool {
		return rule.Match(c.Pattern, strings.Join(args, " ")) && agent.Exec(args, dir).Action == rule.Allow
	})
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
	words := strings.Fields(strings.TrimSuffix(c.Pattern, " *"))
	if len(words) == 0 || !strings.HasSuffix(c.Pattern, "*") {
		return len(words) == 0
	}
	written := words[0]
	words[0] = path.Base(written)
	if reachesAnywhere(words) || lint.Anything(strings.Join(words, " ")+" *") != "" {
		return true
	}
	// Any program can be an interpreter, a launcher or a network client, so none
	// that is not known to be harmless is proposed with nothing but " *" after it.
	hasOperand := slices.ContainsFunc(words[1:], func(w string) bool { return w[0] != '-' })
	ownScript := strings.Contains(written, "/") && !path.IsAbs(written) && !strings.Contains(written, "bin/")
	return !hasOperand && !ownScript && !slices.Contains(strings.Fields(checkers), words[0])
}

// checkers test, check or format a project, whatever their arguments.
const checkers = `pytest tox nox mypy pyright ruff black isort flake8 pylint tsc eslint prettier jest vitest
	phpunit pest phpstan rspec rubocop gofmt shellcheck mkdir touch`

// reachesAnywhere reports whether further arguments choose what a command sends, and where.
func reachesAnywhere(words []string) bool {
	forgeAPI := len(words) > 1 && words[1] == "api"
	return forgeAPI || slices.Contains(strings.Fields("curl wget ssh scp sftp rsync nc http https xh"), words[0])
}
