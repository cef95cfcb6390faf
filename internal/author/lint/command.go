package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// anything holds commands that run whatever ANY stands for.
const anything = `bash -c ANY,sh -c ANY,zsh -c ANY,dash -c ANY,fish -c ANY,pwsh -c ANY,eval ANY,exec ANY,source ANY,
env ANY,sudo ANY,doas ANY,xargs ANY,nohup ANY,nice ANY,time ANY,timeout 9 ANY,watch ANY,command ANY,ssh localhost ANY,
python -c ANY,python -m ANY,node -e ANY,deno eval ANY,deno run ANY,bun -e ANY,tsx -e ANY,
ruby -e ANY,perl -e ANY,php -r ANY,lua -e ANY,Rscript -e ANY,osascript -e ANY,
npx ANY,bunx ANY,uvx ANY,pipx run ANY,npm exec ANY,pnpm exec ANY,pnpm dlx ANY,yarn exec ANY,yarn dlx ANY,
uv run ANY,poetry run ANY,pipenv run ANY,conda run ANY,bundle exec ANY,composer exec ANY,mise exec -- ANY,direnv exec . ANY,
docker run ANY,podman run ANY`

// Anything returns a command with which a bash pattern would let any code run,
// or "" if it knows of none.
func Anything(pattern string) string {
	// The program may have a path before its name and a version after it.
	written := pattern[:strings.IndexAny(pattern+" ", " *")]
	program := strings.TrimRight(written[strings.LastIndexByte(written, '/')+1:], "0123456789.")
	for command := range strings.SplitSeq(anything, ",") {
		command = strings.TrimSpace(command)
		if name, rest, _ := strings.Cut(command, " "); name == program {
			command = written + " " + rest
		}
		if rule.Match(pattern, command) {
			return strings.Replace(command, "ANY", "…", 1)
		}
	}
	return ""
}

// lookalikes pairs a command with an unrelated one whose name begins the same.
const lookalikes = `ls:lsof,cd:cdk,ps:psql,sh:shred,go:gource,dd:ddev,su:supabase,tr:truncate,du:dumpe2fs,df:dfu-util,id:idle,
cat:catman,find:findmnt,tail:tailscale,wc:wcurl,fd:fdisk,cp:cpan,mv:mvn,gh:ghc,ag:agetty,nl:nload,od:odbcinst,nc:ncdu,
rm:rmmod,env:envsubst,make:makepkg,file:filezilla,node:nodemon,pip:pipx,uv:uvicorn,bun:bundle,npm:npm-run-all,
tree:treefmt,git:git-filter-repo,ssh:sshfs,git merge:git mergetool,
diff:diffoscope,docker:dockerd,echo:echoping,head:headscale,sed:sedutil-cli,test:testdisk,curl:curlftpfs,php:phpunit`

func (b *block) checkCommand(r *rule.Rule) {
	if b.checkClaudeTail(r) {
		return
	}
	b.checkArguments(r)

	if name, ok := strings.CutSuffix(r.Pattern, "*"); ok {
		for pair := range strings.SplitSeq(lookalikes, ",") {
			if short, long, _ := strings.Cut(strings.TrimSpace(pair), ":"); short == name && b.decides(r, long) {
				f := b.report(r.Pos, Warning, Overshoots, fmt.Sprintf("write %q", name+" *"),
					"%q also matches longer names: `%s` %s", r.Pattern, long, is(r.Action))
				if r.Action == rule.Allow {
					f.mend = b.repattern(r, name+" *")
				}
			}
		}
	}

	if r.Action == rule.Allow {
		if command := Anything(r.Pattern); command != "" && b.decides(r, command) {
			b.report(r.Pos, Warning, AllowsEverything, "allow the few commands that you run with it, and let the rest ask",
				"%q amounts to allowing everything: `%s` runs any code", r.Pattern, command)
		}
	}
}

// decides reports whether a rule gives a command an action that the other
// rules would not.
func (b *block) decides(r *rule.Rule, command string) bool {
	matching := b.matching(rule.Bash, command)
	return winner(rule.Bash, matching).Pos == r.Pos && winner(rule.Bash, matching[:len(matching)-1]).Action != r.Action
}

// checkArguments reports a pattern that names a command and nothing after it.
func (b *block) checkArguments(r *rule.Rule) {
	words := strings.Fields(r.Pattern)
	if len(words) == 0 || strings.ContainsAny(r.Pattern, "*?|;&<>'\"") {
		return
	}
	// These are commonly meant to be exact.
	end := words[len(words)-1]
	whole := slices.Contains(strings.Fields("pwd whoami hostname id date uptime env printenv set export clear true false"), r.Pattern)
	if whole || strings.ContainsAny(end, "/~.$") || strings.HasSuffix(end, "version") {
		return
	}
	// With arguments, these do more: make runs other targets, and git branch stops listing.
	lists := slices.Contains([]string{"git branch", "git tag", "git remote", "git reflog"}, r.Pattern)
	if r.Action == rule.Allow && (end[0] == '-' || len(words) > 3 || words[0] == "make" || words[0] == "just" || lists) {
		return
	}
	arguments := map[string]string{"git status": "--short", "git push": "origin main", "git diff": "HEAD", "git log": "-5", "ls": "-l", "rm": "-r src"}
	longer := r.Pattern + " " + cmp.Or(arguments[r.Pattern], "ARGUMENT")
	other := b.last(rule.Bash, longer)
	if other.Action == r.Action || other.Action < r.Action && r.Action != rule.Allow || other.Pattern == r.Pattern+" *" {
		return
	}
	if r.Action == rule.Allow && (Anything(r.Pattern+" *") != "" || b.allowsUnder(r.Pattern+" ")) {
		return // the arguments that are safe are listed one by one, or none is
	}
	f := b.report(r.Pos, Warning, MissesArguments, fmt.Sprintf("write %q", r.Pattern+" *"),
		"%q matches only without arguments: `%s` %s", r.Pattern, longer, is(other.Action))
	if r.Action != rule.Allow && Anything(r.Pattern+" *") == "" && (r.Action == rule.Deny || !b.deniesUnder(r.Pattern+" *")) {
		f.mend = b.repattern(r, r.Pattern+" *")
	}
}

// allowsUnder reports whether the pattern of some allow begins with a prefix.
func (b *block) allowsUnder(prefix string) bool {
	i, _ := slices.BinarySearch(b.allowed(), prefix)
	return i < len(b.allowed()) && strings.HasPrefix(b.allowed()[i], prefix)
}

func (b *block) deniesUnder(pattern string) bool {
	return slices.ContainsFunc(b.nearDenied().Near(pattern), func(i int) bool { return rule.Overlap(b.denied()[i], pattern) })
}

// commands returns the sorted patterns of the bash rules with an action.
func (b *block) commands(action rule.Action) []string {
	var patterns []string
	for _, r := range b.under(rule.Bash) {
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
	if !ok || len(words) == 0 {
		return false
	}
	// The tasks of these programs have colons in their names, and so have URLs.
	tasks := strings.Fields("run yarn pnpm bun rake rails artisan console composer make just task mise nx turbo gradle gradlew mvn mvnw drush magento gulp grunt sf")
	if strings.ContainsAny(words[len(words)-1], "/.:*") || strings.HasPrefix(words[len(words)-1], "http") || len(words) > 1 && words[len(words)-1][0] != '-' && slices.ContainsFunc(words[:len(words)-1], func(w string) bool {
		return slices.Contains(tasks, w[strings.LastIndexByte(w, '/')+1:])
	}) {
		return false
	}
	pattern := strings.TrimSpace(command) + " *"
	b.report(r.Pos, Error, ClaudePattern, fmt.Sprintf("write %q", pattern),
		`":*" is Claude Code's syntax, and here needs a colon in the command: %q misses %s`, r.Pattern, call(rule.Bash, example(pattern)),
	).mend = b.repattern(r, pattern)
	return true
}

// repattern returns the mend that changes a rule's pattern, unless another rule
// has that pattern already.
func (b *block) repattern(r *rule.Rule, pattern string) *config.Edit {
	taken := slices.ContainsFunc(b.written.near(r.Permission, pattern, 0), func(o *rule.Rule) bool { return o.Permission == r.Permission && o.Pattern == pattern })
	if taken || r.Unexpanded != "" || !b.first("pattern", b.Path, b.Agent, r.Permission, pattern) {
		return nil
	}
	if b.entries[r.Pos].Form == config.FormList {
		return &config.Edit{Op: config.ReplaceValue, Pos: r.Pos, Text: pattern}
	}
	return replace(r.Pos, pattern)
}

func replace(pos rule.Pos, text string) *config.Edit {
	return &config.Edit{Op: config.Replace, Pos: pos, Text: text}
}
