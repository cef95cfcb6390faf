package eval

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/subject"
)

// This file says what a yes to an ask would lead to.

// The most that a prompt says: for how many asks, of how many files, and of a script's text.
const (
	maxStakes      = 8
	maxStakeFiles  = 5
	maxScriptShown = 300
)

// A loss is an effect that may discard work, with its path resolved.
type loss struct {
	shell.Effect
	path subject.Path
}

// noteLoss remembers an effect of a command that discards or removes files.
func (c *checker) noteLoss(e shell.Effect, path subject.Path) {
	if e.Command == nil || e.WrongDir || !e.Command.Has(program.Destructive|program.Removes) {
		return
	}
	if c.losses == nil {
		c.losses = map[*shell.Command][]loss{}
	}
	c.losses[e.Command] = append(c.losses[e.Command], loss{e, path})
}

// addStakes fills in the Stake of the first asks. Where only the change of a
// file asks, that check gets the stake of the command that makes it.
func (c *checker) addStakes() {
	told := map[*shell.Command]bool{}
	asks := 0
	for i := range c.checks {
		check := &c.checks[i]
		if check.Action != rule.Ask {
			continue
		}
		if asks++; asks > maxStakes {
			return
		}
		command := check.Command
		if check.Permission == rule.Edit {
			command = c.discardingCommand(check.Start)
		}
		if command != nil && !told[command] {
			told[command], check.Stake = true, c.stake(command)
		}
	}
}

// discardingCommand returns the command that discards or removes files in the statement at an offset, or nil.
func (c *checker) discardingCommand(start int) *shell.Command {
	for _, command := range c.facts.Commands {
		if command.Check.Start == start && len(c.losses[command.Command]) > 0 {
			return command.Command
		}
	}
	return nil
}

// stake returns what is at stake with a command of the call or, failing that,
// with one that it launches.
func (c *checker) stake(command *shell.Command) string {
	for _, other := range c.facts.Commands[c.places[command]:] {
		ancestor := other.Command
		for ancestor != nil && ancestor != command {
			ancestor = ancestor.Parent
		}
		if ancestor == nil {
			break
		}
		if stake := c.ownStake(other.Command); stake != "" {
			return stake
		}
	}
	return ""
}

func (c *checker) ownStake(command *shell.Command) string {
	if steps, _ := c.packageScript(command); len(steps) > 0 {
		for i, step := range steps {
			steps[i] = "`" + clip(step, maxScriptShown) + "`"
		}
		return "it runs " + strings.Join(steps, ", then ")
	}
	losses := c.losses[command]
	var lost []string
	for _, loss := range losses {
		for _, path := range c.lostBy(loss) {
			lost = append(lost, c.policy.Project.Short(path))
		}
	}
	slices.Sort(lost)
	switch lost = slices.Compact(lost); {
	case len(lost) > 0 && command.Has(program.RewritesTree):
		return "it discards the changes in " + listed(lost, maxStakeFiles)
	case len(lost) > 0:
		return "git cannot restore " + listed(lost, maxStakeFiles)
	case command.Has(program.Global):
		return "it changes the setup outside the project"
	case command.Has(program.Irreversible):
		return "undo cannot take it back"
	case command.Has(program.Destructive) && len(losses) == 0:
		return "it discards work or data"
	}
	return ""
}

// lostBy returns the files whose content an effect would take, and that git does not have.
func (c *checker) lostBy(l loss) (lost []string) {
	repo := c.worktree(l.path.Real)
	modified := c.modifiedIn(repo)
	switch {
	case l.Kind == shell.Rewrite:
		return slices.Concat(modified, repo.Staged())
	case l.ByGit:
		if lost = slices.Clone(modified); resetsIndex(l.Command) {
			lost = append(lost, repo.Staged()...)
		}
		return slices.DeleteFunc(lost, func(path string) bool { return !subject.Within(path, l.path.Real) })
	case !l.path.Exists, isRebuildable(repo, l.path.Real), inGitFolder(l.path.Real):
		return nil
	}
	note := func(file treeFile) bool {
		_, changed := slices.BinarySearch(modified, file.Real)
		if changed || !repo.Tracked(file.Real) {
			lost = append(lost, file.Real)
		}
		return true
	}
	tree := l.Tree
	if tree == nil && has(l.Command, "clean") && !has(l.Command, "-X") {
		tree = &program.Tree{Pick: func(name string, _ bool, ignored func() bool) program.Choice {
			goes := filepath.Base(name) != ".git" && !ignored()
			return program.Choice{Picked: goes, Enters: goes}
		}}
	}
	if !l.path.IsDir {
		note(treeFile{Path: l.path})
	} else if tree != nil {
		c.walkAsGit(l.path, tree, "", func(file treeFile) bool {
			stays := file.IsDir || inGitFolder(file.Real) || !file.choice().Picked || c.gitLeaves(l.Effect, file)
			return stays || isRebuildable(repo, filepath.Dir(file.Real)) || note(file)
		})
	}
	return lost
}

// modifiedIn returns the sorted files of a worktree that differ from its index.
func (c *checker) modifiedIn(repo *git.Repo) []string {
	if c.modified == nil {
		c.modified = map[string][]string{}
	}
	if _, known := c.modified[repo.Root]; !known {
		c.modified[repo.Root] = slices.Sorted(slices.Values(repo.Modified()))
	}
	return c.modified[repo.Root]
}

// resetsIndex reports whether a git command that replaces files also discards what is staged of them.
func resetsIndex(command *shell.Command) bool {
	fromRevision := slices.Contains(slices.Concat(slices.Concat(command.Also, command.Akin)...), "--source")
	if has(command, "checkout") {
		return fromRevision
	}
	return has(command, "--staged")
}

// isRebuildable reports whether a path lies in an ignored folder of dependencies or build output.
func isRebuildable(repo *git.Repo, path string) bool {
	for dir := path; subject.Within(dir, repo.Root) && dir != repo.Root; dir = filepath.Dir(dir) {
		named := place.Dependencies(filepath.Base(dir)) || place.Output(filepath.Base(dir))
		if named && repo.Ignored(dir, true) {
			return true
		}
	}
	return false
}

// listed joins names, and counts those past a limit.
func listed(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
