package shell

import (
	"path"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
)

func (a *analyzer) remember(name string, alias gitAlias) {
	if a.aliases == nil {
		a.aliases = map[string]gitAlias{}
	}
	a.aliases[name] = alias
}

// A gitAlias is inline if the script defines it, and then a side door.
type gitAlias struct {
	text   string
	inline bool
}

// callAlias follows a subcommand of git that may be an alias.
func (a *analyzer) callAlias(use *program.Use, st state, sc scope) {
	alias, ok := a.aliases[use.Text]
	if !ok && !sc.remote {
		a.spend(64 * MaxSteps / maxAliasLookups)
		dir := a.dir(st)
		if !path.IsAbs(dir) || !a.isFolder(dir) || a.folders[dir] {
			dir = a.Dir
		}
		alias.text = git.Alias(dir, use.Text, a.Getenv)
		a.remember(use.Text, alias)
	}
	if alias.text == "" {
		return
	}
	line, shell := strings.CutPrefix(alias.text, "!")
	if !shell {
		line = "git " + line
	}
	if alias.inline {
		sc.covered, sc.launcher = false, nil
	}
	a.nested(line+` "$@"`, st.set(positional, use.Args...), sc.subshell())
}

// maxAliasLookups is how often one script may make planke ask git for an alias.
const maxAliasLookups = 100
