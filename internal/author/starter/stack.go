package starter

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
)

// readOnly holds commands that only look. The files that they open, their
// redirections and their side doors (find -exec, sort -o) have checks of their own.
const readOnly = `ls *,pwd,cat *,head *,tail *,nl *,wc *,grep *,rg *,find *,sed -n *,sort *,uniq *,cut *,tr *,diff *,jq *,
echo *,printf *,which *,stat *,file *,du *,tree *,
git status *,git diff *,git log *,git show *,git blame *,git grep *,git ls-files *,git rev-parse *,git branch --show-current`

// alsoReadOnly holds those that are too rare to start with.
const alsoReadOnly = `egrep *,fgrep *,fd *,tac *,rev *,column *,comm *,cmp *,paste *,fold *,od *,hexdump *,strings *,seq *,sleep *,
basename *,dirname *,realpath *,readlink *,df *,whoami,id *,uname *,hostname,date,nproc,whereis *,type *,command -v *,
md5sum *,sha1sum *,sha256sum *,shasum *,
git branch,git branch -a,git branch -r,git branch --list *,git remote,git remote -v,git remote get-url *,git tag,git tag --list *,
git stash list *,git worktree list *,git ls-tree *,git cat-file *,git describe *,git merge-base *,git rev-list *,git shortlog *,
git check-ignore *,git show-ref *,gh pr view *,gh pr list *,gh pr diff *,gh pr checks *,gh issue view *,gh issue list *,
gh run view *,gh run list *,npm ls *,pip list *,pip show *,go version,go doc *,docker ps *,docker images *,docker compose ps *,
node --version,python --version,python3 --version`

func split(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\n' })
}

// ReadOnly returns the patterns of the commands that change nothing.
func ReadOnly() []string { return split(readOnly + "," + alsoReadOnly) }

// A stack is a kind of project, known by any of its marker files.
type stack struct {
	name                 string
	markers, allow, deny string
}

// stacks returns the stacks of the project in some folders.
func stacks(dirs ...string) []stack {
	has := func(name string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool {
			_, err := os.Stat(filepath.Join(dir, name))
			return err == nil
		})
	}
	node := "npm"
	for _, lock := range [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}} {
		if has(lock[0]) {
			node = lock[1]
		}
	}
	scripts := "NPM test *,NPM run test *,NPM run test:*,NPM run build *,NPM run lint *,NPM run typecheck *,NPM run check *"
	if node == "pnpm" || node == "yarn" {
		scripts += ",NPM build *,NPM lint *,NPM typecheck *"
	}
	const checkers = "pytest *,ruff check *,ruff format *,mypy *"
	through := func(runner string) string { return runner + strings.ReplaceAll(checkers, ",", ","+runner) }
	all := []stack{
		{
			"Node", "package.json", strings.ReplaceAll(scripts, "NPM", node) + ",npx tsc *,npx eslint *,npx vitest *,npx jest *",
			"npm publish *,npm unpublish *,pnpm publish *,yarn publish *,yarn npm publish *,bun publish *",
		},
		{"PHP", "composer.json", "composer test *,composer validate *,vendor/bin/phpunit *,vendor/bin/pest *,vendor/bin/phpstan *,vendor/bin/phpcs *,php -l *", ""},
		{"Laravel", "artisan", "php artisan test *,php artisan route:list *", "php artisan db:wipe *,php artisan migrate:fresh *"},
		{"Symfony", "symfony.lock", "bin/phpunit *,php bin/phpunit *,php bin/console lint:*", "php bin/console doctrine:database:drop *"},
		{
			"Python", "pyproject.toml,setup.py,setup.cfg,requirements.txt,Pipfile",
			checkers + ",python -m pytest *,python3 -m pytest *,python -m unittest *,python3 -m unittest *",
			"twine upload *,uv publish *,poetry publish *",
		},
		{"uv", "uv.lock", through("uv run "), ""},
		{"Poetry", "poetry.lock", through("poetry run "), ""},
		{"Go", "go.mod,go.work", "go build *,go test *,go vet *,go fmt *,go list *,go doc *,gofmt *,golangci-lint run *", ""},
		{"Rust", "Cargo.toml", "cargo build *,cargo check *,cargo test *,cargo clippy *,cargo fmt *", "cargo publish *,cargo yank *"},
		// With a " *", further targets and variables would pass too.
		{"make", "Makefile,makefile,GNUmakefile", "make,make all,make build,make test,make check,make lint", ""},
	}
	return slices.DeleteFunc(all, func(s stack) bool { return !slices.ContainsFunc(split(s.markers), has) })
}

// Defaults returns the rules to start with, and the names of the stacks that it
// found in the folders.
func Defaults(dirs ...string) (groups []Group, names []string) {
	groups = []Group{
		group("A command asks unless a rule below matches it.", rule.Bash, "*", rule.Ask),
		group("Look around", rule.Bash, readOnly, rule.Allow),
	}
	deny := "git push *"
	for _, s := range stacks(dirs...) {
		names = append(names, s.name)
		groups = append(groups, group("Build and test: "+s.name, rule.Bash, s.allow, rule.Allow))
		deny += "," + s.deny
	}
	return append(groups,
		group("Push, publish and delete are yours to do.", rule.Bash, deny+",docker push *,gh release create *,gh repo delete *,git reset --hard *,rm *", rule.Deny),
		group("", rule.WebFetch, "*", rule.Ask),
		group("Outside the project, only the temp folder is open.", rule.ExternalDirectory, "*", rule.Ask),
		group("", rule.ExternalDirectory, "/tmp/*,/var/folders/*/T/*", rule.Allow),
	), names
}

func group(note, permission, patterns string, action rule.Action) Group {
	g := Group{Note: note}
	for _, pattern := range split(patterns) {
		g.Rules = append(g.Rules, rule.Rule{Permission: permission, Pattern: pattern, Action: action})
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
