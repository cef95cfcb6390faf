package lint

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
)

// checkCommand looks at a specific pattern of bash.
func (b *block) checkCommand(r *rule.Rule) {
	if b.checkClaudeTail(r) {
		return
	}
	b.checkArguments(r)
	b.checkLookalike(r)
	if r.Action == rule.Allow && !b.checkAnything(r) {
		b.checkDestructive(r)
	}
}

// checkArguments reports a pattern that names a command and nothing after it.
func (b *block) checkArguments(r *rule.Rule) {
	if strings.ContainsAny(r.Pattern, "*?|;&<>'\"") || b.meantExactly(r) {
		return
	}
	typical := map[string]string{
		"git status": "--short", "git push": "origin main", "git diff": "HEAD", "git log": "-5", "ls": "-l", "rm": "-r src",
	}
	longer, open := r.Pattern+" "+cmp.Or(typical[r.Pattern], "ARGUMENT"), r.Pattern+" *"
	got := b.all.check(rule.Bash, longer)
	strictEnough := r.Action != rule.Allow && got.Action < r.Action
	if got.Action == r.Action || strictEnough || got.Pattern == open {
		return
	}
	f := b.report(r.Pos, Warning, MissesArguments, fmt.Sprintf("write %q", open),
		"%q matches only without arguments: `%s` %s", r.Pattern, longer, is(got.Action))
	loosensNothing := r.Action == rule.Deny || (r.Action == rule.Ask && !b.deniesUnder(open))
	if loosensNothing && Anything(open) == "" {
		f.mend = b.repattern(r, open)
	}
}

// meantExactly reports whether a pattern without wildcards is commonly written to match no more than it does.
func (b *block) meantExactly(r *rule.Rule) bool {
	const takeNoArguments = "pwd whoami hostname id date uptime env printenv set export clear true false"
	words := strings.Fields(r.Pattern)
	if len(words) == 0 || slices.Contains(strings.Fields(takeNoArguments), r.Pattern) {
		return true
	}
	last := words[len(words)-1]
	if strings.ContainsAny(last, "/~.$") || strings.HasSuffix(last, "version") {
		return true
	}
	if r.Action != rule.Allow {
		return false
	}
	// With arguments, these do more: make runs other targets, and git branch stops listing.
	doesMore := words[0] == "make" || words[0] == "just" || len(program.Risks(words)) > 0 ||
		slices.Contains([]string{"git branch", "git tag", "git remote", "git reflog"}, r.Pattern)
	spelledOut := last[0] == '-' || len(words) > 3
	return doesMore || spelledOut || Anything(r.Pattern+" *") != "" || b.allowsUnder(r.Pattern+" ")
}

// allowsUnder reports whether the pattern of some allow begins with a prefix.
func (b *block) allowsUnder(prefix string) bool {
	i, _ := slices.BinarySearch(b.allowed(), prefix)
	return i < len(b.allowed()) && strings.HasPrefix(b.allowed()[i], prefix)
}

func (b *block) deniesUnder(pattern string) bool {
	overlaps := func(i int) bool { return rule.Overlap(b.denied()[i], pattern) }
	return slices.ContainsFunc(b.nearDenied().Near(pattern), overlaps)
}

// commands returns the sorted patterns of the bash rules with an action.
func (b *block) commands(action rule.Action) []string {
	var patterns []string
	for _, r := range b.all.agent.Rules(rule.Bash) {
		if r.Action == action {
			patterns = append(patterns, r.Pattern)
		}
	}
	slices.Sort(patterns)
	return patterns
}

// checkClaudeTail reports Claude Code's way to say "and any arguments".
func (b *block) checkClaudeTail(r *rule.Rule) bool {
	command, ok := strings.CutSuffix(r.Pattern, ":*")
	words := strings.Fields(command)
	if !ok || len(words) == 0 || mayHoldColon(words) {
		return false
	}
	pattern := strings.Join(words, " ") + " *"
	b.report(r.Pos, Error, ClaudePattern, fmt.Sprintf("write %q", pattern),
		`":*" is Claude Code's syntax, and here needs a colon in the command: %q misses %s`,
		r.Pattern, call(rule.Bash, example(pattern)),
	).mend = b.repattern(r, pattern)
	return true
}

// mayHoldColon reports whether a command's last word may go on with a colon, as a URL or the name of a task does.
func mayHoldColon(words []string) bool {
	const runners = "run yarn pnpm bun rake rails artisan console composer make just task mise nx turbo gradle gradlew " +
		"mvn mvnw drush magento gulp grunt sf"
	last, before := words[len(words)-1], words[:len(words)-1]
	isRunner := func(word string) bool { return slices.Contains(strings.Fields(runners), path.Base(word)) }
	isTask := last[0] != '-' && slices.ContainsFunc(before, isRunner)
	return isTask || strings.ContainsAny(last, "/.:*") || strings.HasPrefix(last, "http")
}
