package shell

// What a git command does can depend on its repository: on its aliases and on the branch that is checked out.

import (
	"cmp"
	"path"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// A gitAlias is inline if the script defines it. Its command then needs a rule of its own.
type gitAlias struct {
	text   string
	inline bool
}

// maxAliasLookups is how often one script may make planke ask git for an alias.
const maxAliasLookups = 100

func (a *analyzer) defineGitAlias(name string, alias gitAlias) {
	if a.gitAliases == nil {
		a.gitAliases = map[string]gitAlias{}
	}
	a.gitAliases[name] = alias
}

// callGitAlias follows a subcommand of git that may be an alias.
func (a *analyzer) callGitAlias(use *program.Use, st state, sc scope) {
	alias, ok := a.gitAliases[use.Text]
	if !ok && !sc.remote {
		a.spendSteps(MaxSteps / maxAliasLookups)
		dir := st.dir()
		if !path.IsAbs(dir) || !a.isFolder(dir) || a.made.folders[dir] {
			dir = a.Dir
		}
		alias.text = a.Disk.GitAlias(dir, use.Text)
		a.defineGitAlias(use.Text, alias)
	}
	if alias.text == "" {
		return
	}
	line, isScript := strings.CutPrefix(alias.text, "!")
	if !isScript {
		line = "git " + line
	}
	if alias.inline {
		sc.covered, sc.launcher = false, nil
	}
	a.nested(line+` "$@"`, st.withArguments(use.Args, false), sc.subshell())
}

// workTree returns the root of the work tree around dir, or else dir.
func (a *analyzer) workTree(dir string) string {
	if unknown.In(dir) {
		return dir
	}
	return cmp.Or(a.Disk.GitRoot(path.Clean(dir)), dir)
}

// isBranch reports whether the repository around dir surely has a branch of that name.
func (a *analyzer) isBranch(dir, name string) bool {
	root, ref := a.Disk.GitRoot(dir), "refs/heads/"+name
	if root == "" || path.Clean(ref) != ref {
		return false
	}
	if info, err := a.Disk.Stat(root + "/.git/" + ref); err == nil {
		return !info.IsDir()
	}
	packed, _ := a.content(root + "/.git/packed-refs")
	return strings.Contains(packed, " "+ref+"\n")
}

// followBranch tells a git push that names no branch which one is checked out.
func (a *analyzer) followBranch(c *Command) {
	for _, use := range c.Uses {
		switch use.Kind {
		case program.Switches:
			a.gitBranch = use.Text
		case program.Pushes:
			branch := a.gitBranch
			if dir := absolute(c.Dir, use.Dir); branch == "" && path.IsAbs(dir) && !unknown.In(dir) {
				branch = a.Disk.GitBranch(path.Clean(dir))
			}
			if branch != "" && !unknown.In(branch) {
				c.OnBranch(branch)
			}
		}
	}
}
