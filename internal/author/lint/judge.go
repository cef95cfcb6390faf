package lint

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
)

// A judge asks the evaluator what some of the files say, so that a finding never
// claims an answer that planke check would not give.
type judge struct {
	*linter
	name          string
	files, blocks []*config.File
	agent         *eval.Agent
}

func (l *linter) newJudge(name string, files, blocks []*config.File) *judge {
	return &judge{l, name, files, blocks, l.policy.With(name, files, blocks)}
}

// check judges a subject by the rules of one permission.
func (j *judge) check(permission, subject string) eval.Reason {
	name, _, _ := strings.Cut(subject, " ")
	if permission != rule.Bash || program.Parse([]string{name}).Listed {
		return j.agent.Check(permission, subject)
	}
	// A program without an entry has no other spellings, so most rules can be left
	// out. That keeps the time linear for generated files with thousands of rules.
	near := func(f *config.File) (rules []rule.Rule) {
		for _, r := range j.index(f).near(permission, subject, 0) {
			rules = append(rules, *r)
		}
		return rules
	}
	return j.with(near).Check(permission, subject)
}

// with returns an agent whose files have other rules.
func (j *judge) with(rulesOf func(*config.File) []rule.Rule) *eval.Agent {
	edit := func(files []*config.File) (edited []*config.File) {
		for _, f := range files {
			other := *f
			other.Rules = rulesOf(f)
			edited = append(edited, &other)
		}
		return edited
	}
	return j.policy.With(j.name, edit(j.files), edit(j.blocks))
}

// decides reports whether a rule is the one that decides a subject.
func (j *judge) decides(r *rule.Rule, permission, subject string) bool {
	got := j.check(permission, subject)
	return got.Pos == r.Pos && got.Action == r.Action
}

// changes reports whether a rule gives a command an action that it would not have without that rule.
func (j *judge) changes(r *rule.Rule, command string) bool {
	others := func(f *config.File) []rule.Rule {
		return slices.DeleteFunc(slices.Clone(f.Rules), func(other rule.Rule) bool { return other.Pos == r.Pos })
	}
	return j.decides(r, rule.Bash, command) && j.with(others).Check(rule.Bash, command).Action != r.Action
}

// index returns the index of a file's rules.
func (l *linter) index(f *config.File) *index {
	if l.indexes[f] == nil {
		l.indexes[f] = newIndex(f.Rules)
	}
	return l.indexes[f]
}
