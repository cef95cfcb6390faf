package starter

// This file has the rules that every project starts with.

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// The patterns of commands, parted by commas and line ends. The files that a command opens,
// its redirections and its side doors (find -exec, sort -o) have checks of their own.
const (
	lookAround = `ls *,pwd,cat *,head *,tail *,wc *,grep *,rg *,find *,tree *,sort *,uniq *,cut *,tr *,diff *,jq *
echo *,printf *,stat *,file *,du *,which *,command -v *,date *,sleep *,ps *,lsof *`

	changeFiles = `mkdir *,touch *,cp *,mv *,tee *,sed *,awk *,chmod +x *`

	gitLooks = `git status *,git diff *,git log *,git show *,git blame *,git grep *,git ls-files *,git rev-*
git check-ignore *,git remote -v,git stash list *,git config --get *`

	gitKeepsWork = `git tag,git fetch *,git add *,git mv *,git commit *,git stash,git stash p*
git checkout -b *,git switch *,git branch *`

	gitLosesBranch = `git switch -C *,git branch -D *,git branch -f *`

	localServers = `curl *localhost*,curl *127.0.0.1*`

	leftToTheUser = `git push *,git reset --hard *,docker push *,gh release create *,gh repo delete *`

	// rareLooks are too rare to start with, or are taken in by a wider pattern above.
	rareLooks = `sed -n *,egrep *,fgrep *,fd *,tac *,rev *,column *,comm *,cmp *,paste *,fold *,od *,hexdump *,strings *
seq *,nl *,uname *,whoami,basename *,dirname *,realpath *,readlink *,df *,id *,hostname,nproc,whereis *,type *
pgrep *,md5sum *,sha1sum *,sha256sum *,shasum *
git branch,git branch -a,git branch -r,git branch --list *,git branch --show-current,git remote,git remote get-url *
git stash show *,git tag,git tag --list *,git worktree list *,git ls-tree *,git cat-file *,git describe *
git merge-base *,git rev-parse *,git rev-list *,git shortlog *,git show-ref *
gh pr view *,gh pr list *,gh pr diff *,gh pr checks *,gh issue view *,gh issue list *,gh run view *,gh run list *
npm ls *,pip list *,pip show *,go version,go doc *,docker ps *,docker images *,docker compose ps *
node --version,python --version,python3 --version`
)

func split(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\n' })
}

// ReadOnly returns the patterns of the commands that change nothing.
func ReadOnly() []string { return split(lookAround + "," + gitLooks + "," + rareLooks) }

// Defaults returns the rules to start with, and the names of the project's stacks.
func Defaults(cfg *config.Config) (groups []Group, names []string) {
	commands := func(note string, action rule.Action, patterns ...string) {
		groups = append(groups, group(note, rule.Bash, strings.Join(patterns, ","), action))
	}
	commands("A command asks unless a rule below matches it.", rule.Ask, "*")
	commands("Look around", rule.Allow, lookAround)
	commands("Change files, as far as the edit tool may", rule.Allow, changeFiles)
	commands("Git, where it loses nothing", rule.Allow, gitLooks, gitKeepsWork)
	commands("Servers on this machine", rule.Allow, localServers)
	p := newProject(cfg)
	var deploys []string
	denied := []string{leftToTheUser}
	for _, s := range p.stacks() {
		names, deploys, denied = append(names, s.name), append(deploys, s.ask), append(denied, s.deny)
		commands(s.name, rule.Allow, s.allow)
	}
	commands("These can lose a branch's commits.", rule.Ask, gitLosesBranch)
	commands("A deploy asks in safe mode too.", rule.Ask, deploys...)
	commands("Pushing, publishing and discarding are yours to do.", rule.Deny, denied...)
	// Apply adds no allow that lifts a deny, so these come first. It puts the deny for rm above them.
	var removals []string
	for _, folder := range p.outputFolders() {
		removals = append(removals, "rm -* "+folder, "rm -* "+folder+"/*")
	}
	commands("", rule.Allow, removals...)
	commands("Nothing is removed, but for what a build or an install makes again.", rule.Deny, "rm *")
	return append(groups,
		group("", rule.WebFetch, "*", rule.Ask),
		group("Outside the project, only the temp folder is open.", rule.ExternalDirectory, "*", rule.Ask),
		group("", rule.ExternalDirectory, "/tmp/*,/var/folders/*/T/*", rule.Allow),
	), names
}

func group(note, permission, patterns string, action rule.Action) Group {
	g := Group{Note: note}
	for _, pattern := range split(patterns) {
		if r := (rule.Rule{Permission: permission, Pattern: pattern, Action: action}); !slices.Contains(g.Rules, r) {
			g.Rules = append(g.Rules, r)
		}
	}
	return g
}

// ReviewAgent is an agent file for a reviewer that changes nothing.
const ReviewAgent = `---
description: Reviews code and changes nothing
mode: subagent
permission:
  edit: deny
  webfetch: deny
  bash:
    "*": deny
    "git status *": allow
    "git diff *": allow
    "git log *": allow
    "git show *": allow
    "git blame *": allow
    "grep *": allow
    "ls *": allow
---
Review the change for faults, risks and missing tests. Report what you find,
most serious first, each with its file and line. Do not change anything.
`
