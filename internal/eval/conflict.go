package eval

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/program"
)

// allowedDuringConflict reports whether a call may be judged while a rule file has a merge
// conflict. It may if it only looks, or has git back out of the conflict. The
// rules are then those of our side.
func allowedDuringConflict(f Facts, conflict error) bool {
	if f.ReadsOnly {
		return true
	}
	file := ""
	if mistake, ok := errors.AsType[*config.Error](conflict); ok {
		file = filepath.Base(mistake.Pos.File)
	}
	other := func(c Command) bool { return !c.surelyHas(program.ReadsOnly) && !backsOut(c, file) }
	return len(f.Commands) > 0 && !f.Unknown && !f.Writes && !slices.ContainsFunc(f.Commands, other)
}

// backsOut reports whether a command ends a merge or its like, or takes one side of a file.
func backsOut(c Command, file string) bool {
	at := slices.IndexFunc(c.Words, func(w program.Word) bool { return !w.Option })
	if c.Program != "git" || len(c.Taints) > 0 || at < 0 {
		return false
	}
	namesFile := slices.ContainsFunc(c.Words, func(w program.Word) bool { return filepath.Base(w.Text) == file })
	switch c.Words[at].Text {
	case "merge", "rebase", "cherry-pick", "revert", "am":
		return has(c.Command, "--abort", "--quit", "--skip")
	case "reset":
		return namesFile || has(c.Command, "--merge")
	case "checkout", "restore":
		return namesFile
	case "stash":
		return !c.Has(program.Destructive)
	}
	return false
}
