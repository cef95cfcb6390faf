package lint

// Findings about patterns of bash that take in more than they seem to.

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
)

// anything holds commands that run whatever ANY stands for.
const anything = `bash -c ANY,sh -c ANY,zsh -c ANY,dash -c ANY,fish -c ANY,pwsh -c ANY,eval ANY,exec ANY,source ANY,
env ANY,sudo ANY,doas ANY,xargs ANY,nohup ANY,nice ANY,time ANY,timeout 9 ANY,watch ANY,command ANY,ssh localhost ANY,
python -c ANY,python -m ANY,node -e ANY,deno eval ANY,deno run ANY,bun -e ANY,tsx -e ANY,
ruby -e ANY,perl -e ANY,php -r ANY,lua -e ANY,Rscript -e ANY,osascript -e ANY,
npx ANY,bunx ANY,uvx ANY,pipx run ANY,npm exec ANY,pnpm exec ANY,pnpm dlx ANY,yarn exec ANY,yarn dlx ANY,
uv run ANY,poetry run ANY,pipenv run ANY,conda run ANY,bundle exec ANY,composer exec ANY,mise exec -- ANY,
direnv exec . ANY,docker run ANY,podman run ANY`

// Anything returns a command with which a bash pattern would let any code run,
// or "" if it knows of none.
func Anything(pattern string) string {
	// The program may have a path before its name and a version after it.
	written := pattern[:strings.IndexAny(pattern+" ", " *")]
	wanted := strings.TrimRight(path.Base(written), "0123456789.")
	for command := range strings.SplitSeq(anything, ",") {
		command = strings.TrimSpace(command)
		if name, rest, _ := strings.Cut(command, " "); name == wanted && !strings.HasSuffix(written, "/") {
			command = written + " " + rest
		}
		if rule.Match(pattern, command) {
			return strings.Replace(command, "ANY", "…", 1)
		}
	}
	return ""
}

// checkAnything reports whether an allow lets any code run.
func (b *block) checkAnything(r *rule.Rule) bool {
	command := Anything(r.Pattern)
	if command == "" {
		return false
	}
	if b.all.changes(r, command) {
		b.report(r.Pos, Warning, AllowsEverything, "allow the few commands that you run with it, and let the rest ask",
			"%q amounts to allowing everything: `%s` runs any code", r.Pattern, command)
		return true
	}
	return false
}

// checkDestructive reports an allow whose wildcard takes in commands that discard
// work or data. One that spells out such a command is taken to be meant.
func (b *block) checkDestructive(r *rule.Rule) {
	const maxShown = 3
	prefix, open := strings.CutSuffix(r.Pattern, "*")
	words := strings.Fields(prefix)
	if !open || len(words) == 0 || strings.ContainsAny(prefix, "*?") {
		return
	}
	// Nobody adds -f to git branch --show-current, and the * of docs/a* is meant for the rest of a name.
	last := words[len(words)-1]
	asksForReport := strings.HasPrefix(last, "-") && program.Parse(words).Has(program.ReadsOnly)
	endsInName := !strings.HasSuffix(prefix, " ") && len(words) > 1 && strings.Contains(last, "/")
	if asksForReport || endsInName {
		return
	}
	var allowed []string
	for _, risk := range program.Risks(words) {
		if command := strings.Join(risk, " "); !slices.Equal(risk, words) && b.all.decides(r, rule.Bash, command) {
			allowed = append(allowed, command)
		}
	}
	if len(allowed) == 0 {
		return
	}
	slices.SortStableFunc(allowed, func(a, b string) int { return familiarity(b) - familiarity(a) })
	examples := "`" + strings.Join(allowed[:min(len(allowed), maxShown)], "`, `") + "`"
	if len(allowed) > maxShown {
		examples += fmt.Sprintf(" and %d more", len(allowed)-maxShown)
	}
	b.report(r.Pos, Warning, AllowsDestructive, "allow narrower commands, or add rules after it that ask about these",
		"%q also allows what discards work or data: %s", r.Pattern, examples)
}

// familiarity is higher for the destructive commands that people know best, which make the best examples.
func familiarity(command string) int {
	words := strings.Fields(command)
	known := []string{"publish", "delete", "prune", "destroy", "down", "restore", "clean", "--hard"}
	return slices.IndexFunc(known, func(word string) bool { return slices.Contains(words, word) })
}

// lookalikes pairs a command with an unrelated one whose name begins the same, and
// that developers really have installed.
const lookalikes = `ls:lsof,cd:cdk,ps:psql,sh:shred,dd:ddev,su:supabase,tr:truncate,tail:tailscale,fd:fdisk,mv:mvn,
uv:uvicorn,bun:bundle,pip:pipx,git:git-filter-repo`

// checkLookalike reports a pattern such as ps*, whose wildcard runs on into the program's name.
func (b *block) checkLookalike(r *rule.Rule) {
	for pair := range strings.SplitSeq(lookalikes, ",") {
		name, longer, _ := strings.Cut(strings.TrimSpace(pair), ":")
		if r.Pattern != name+"*" || !b.all.changes(r, longer) {
			continue
		}
		f := b.report(r.Pos, Warning, Overshoots, fmt.Sprintf("write %q", name+" *"),
			"%q also matches longer names: `%s` %s", r.Pattern, longer, is(r.Action))
		if r.Action == rule.Allow {
			f.mend = b.repattern(r, name+" *")
		}
	}
}
