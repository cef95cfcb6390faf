package planke_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke"
	"github.com/leitplanke/planke/internal/text"
)

const promiseRules = `{"permission": {"bash": {
	"*": "CATCH-ALL",
	"git status *": "allow", "git log --oneline": "allow", "npm test*": "allow",
	"make check": "allow", "mytool list *": "allow",
	"git push *": "deny", "git reset --hard*": "deny", "rm -rf *": "deny",
	"npm publish*": "deny", "mytool deploy *": "deny",
	"git commit *": "ask", "kubectl delete *": "ask"
}}}`

// A respelling changes the words of a command, or else wraps its text.
type respelling struct {
	words func(*rand.Rand, []string) []string
	wrap  string // with % for the text, or ^ for the text as one word
}

func prefix(launcher string) respelling {
	return respelling{words: func(_ *rand.Rand, words []string) []string {
		return append(strings.Fields(launcher), words...)
	}}
}

// option puts a global option behind the program, wherever that stands by now.
func option(program, option string) respelling {
	return respelling{words: func(_ *rand.Rand, words []string) []string {
		if i := slices.Index(words, program); i >= 0 {
			return slices.Insert(slices.Clone(words), i+1, strings.Fields(option)...)
		}
		return words
	}}
}

func harmlessRespellings() []respelling {
	return []respelling{
		prefix("timeout 60"), prefix("timeout -k 5 --signal=INT 1m"), prefix("nice -n 5"), prefix("env CI=1"),
		prefix("env -u A --"), prefix("nohup"), prefix("stdbuf -oL"), prefix("command"), option("git", "--no-pager"),
		option("git", "-C src"), option("git", "-c color.ui=never"),
		{words: func(r *rand.Rand, words []string) []string {
			words = slices.Clone(words)
			if i := r.IntN(len(words)); text.Quote(words[i]) == words[i] {
				w := words[i]
				words[i] = []string{
					`"` + w + `"`, `'` + w + `'`, `\` + w, w[:1] + `""` + w[1:], "$'" + w + "'", " " + w + "\t", "\\\n" + w,
				}[r.IntN(7)]
			}
			return words
		}},
		{wrap: "{ %; } 2>&1"}, {wrap: "(%) >/dev/null"}, {wrap: "cd . && { %; }"}, {wrap: "export CI=1; %"},
		{wrap: "time { %; }"}, {wrap: "# a comment\n%"}, {wrap: "set -e; %"}, {wrap: "if true; then %; fi"},
		{wrap: "for i in 1 2; do %; done"}, {wrap: "f() { %; }; f"}, {wrap: "{ %; } || true"}, {wrap: "sh -c ^"},
		{wrap: "CI=1 bash -lc ^"}, {wrap: "eval ^"}, {wrap: "x=$( %)"},
	}
}

func otherRespellings() []respelling {
	return []respelling{
		prefix("sudo"), prefix("sudo -u deploy -E"), prefix("xargs -n 1"), prefix("npx"), prefix("uv run"),
		prefix("flock lock"), prefix("docker exec -it web"), prefix("env PATH=/opt/bin"), prefix("setsid -f"),
		prefix("direnv exec ."), prefix("busybox"), option("git", "--git-dir=.git"), option("kubectl", "-n prod"),
		option("npm", "--registry https://r.example"), option("mytool", "--env prod -v"),
		{words: func(_ *rand.Rand, words []string) []string { // the options last
			if words[0] != "rm" && !slices.Equal(words[:2], []string{"git", "reset"}) {
				return words
			}
			dash := func(s string) int { return strings.Count(s[:1], "-") }
			return slices.SortedStableFunc(slices.Values(words), func(a, b string) int { return dash(a) - dash(b) })
		}},
		{words: func(_ *rand.Rand, words []string) []string {
			return append([]string{"/opt/bin/" + strings.TrimLeft(words[0], " ")}, words[1:]...)
		}},
		{wrap: "ssh host ^"}, {wrap: "bash <<< ^"}, {wrap: "s=^; eval \"$s\""}, {wrap: "trap ^ EXIT"},
		{wrap: "echo \"$( %)\""}, {wrap: "find . -name x -exec sh -c ^ \\;"}, {wrap: "git rebase -x ^ main"},
		{wrap: "cat <( %)"}, {wrap: "while false; do %; done"},
	}
}

// respell stacks some of the respellings on a plain command.
func respell(r *rand.Rand, command string, respellings []respelling) string {
	words := strings.Fields(command)
	var wraps []string
	for range 1 + r.IntN(6) {
		if pick := respellings[r.IntN(len(respellings))]; pick.words != nil {
			words = pick.words(r, words)
		} else {
			wraps = append(wraps, pick.wrap)
		}
	}
	command = strings.Join(words, " ")
	for _, wrap := range wraps {
		command = strings.NewReplacer("%", command, "^", "'"+strings.ReplaceAll(command, "'", `'\''`)+"'").Replace(wrap)
	}
	return command
}

// A promise relates the answers to a plain command and to a respelling of it.
type promise func(plain, respelt planke.Action) bool

func checkPromise(t *testing.T, catchAll string, plain []string, respellings []respelling, holds promise) {
	w := newWorld(t, true)
	w.write("src/main.go", "")
	policy := w.policy(strings.Replace(promiseRules, "CATCH-ALL", catchAll, 1))
	r := rand.New(rand.NewPCG(1, 2))
	for i, failures := 0, 0; i < 3000 && failures < 10; i++ {
		command := plain[i%len(plain)]
		respelt := respell(r, command, respellings)
		before, after := policy.Decide(bash(command)), policy.Decide(bash(respelt))
		if !holds(before.Action, after.Action) || after.Error != "" {
			failures++
			t.Errorf("%s is %v, and %q is %v: %v %s", command, before.Action, respelt, after.Action, after.Reasons, after.Error)
		}
	}
}

func TestRespellingNeverLoosens(t *testing.T) {
	plain := []string{
		"git push", "git push origin main", "git reset --hard HEAD", "rm -rf dist", "npm publish", "mytool deploy web",
		"git commit -m x", "kubectl delete pod x",
	}
	all := append(harmlessRespellings(), otherRespellings()...)
	checkPromise(t, "allow", plain, all, func(plain, respelt planke.Action) bool {
		return plain != planke.Allow && respelt <= plain
	})
}

func TestHarmlessRespellingNeverTightens(t *testing.T) {
	plain := []string{
		"git status", "git status --short", "git log --oneline", "npm test -- --watch", "make check", "mytool list all",
	}
	for _, catchAll := range []string{"ask", "deny"} {
		checkPromise(t, catchAll, plain, harmlessRespellings(), func(plain, respelt planke.Action) bool {
			return plain == planke.Allow && respelt == planke.Allow
		})
	}
}
