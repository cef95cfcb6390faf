package sandbox

// This file keeps secrets out of git's index.

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// excludeFile ends the path of a repository's own list of ignored files.
const excludeFile = "/info/exclude"

func isGit(p linux.Process) bool { return running(p).Names[0] == "git" }

// openRepo returns the project's worktree as it is now.
func openRepo(p *plan.Policy) *git.Repo { return git.Open(p.Project.Root, p.Getenv) }

// gitRuns reports whether a command is git with one of some subcommands.
func gitRuns(inv *program.Invocation, subcommands ...string) bool {
	i := slices.IndexFunc(inv.Words, func(w program.Word) bool { return !w.Option })
	return inv.Names[0] == "git" && i >= 0 && slices.ContainsFunc(subcommands, inv.Words[i].Is)
}

// stages reports whether a process puts the files that it reads into git's index.
// A stash is left alone: it must give back all that it takes.
func (j *judge) stages(p linux.Process, inv *program.Invocation) bool {
	return gitRuns(inv, "add", "stage", "update-index") && !j.remover(p).gitsOwn
}

// excludeSecrets gives a git that picks up untracked files a list of ignored files
// with the secrets added, so that `git add -A` works and leaves them out. A stash
// also leaves the files of the guard.
func (j *judge) excludeSecrets(p linux.Process, file string) linux.Verdict {
	inv := running(p)
	j.mu.Lock()
	defer j.mu.Unlock()
	stashes := j.stashing && (gitRuns(inv, "stash") || j.remover(p).gitsOwn)
	repo := j.policy.Repo(p.Dir())
	picksUp := stashes || j.stages(p, inv)
	if !picksUp || j.policy.Real(file) != j.policy.Real(repo.CommonDir)+excludeFile {
		return linux.Verdict{}
	}
	names := slices.Sorted(maps.Keys(j.policy.SecretsIn(repo.Root)))
	if stashes {
		names = append(names, j.plan.Untracked...)
	}
	now := git.Open(repo.Root, j.policy.Getenv)
	quote := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	list := ""
	for _, name := range names {
		rest, inside := strings.CutPrefix(name, repo.Root+"/")
		if !inside || now.Ignored(name, false) || now.Tracked(name) {
			continue
		}
		list += "/" + quote.Replace(rest) + "\n"
		if !stashes {
			j.tell("unstaged "+name, fmt.Sprintf("%s is a secret, so git add leaves it out. It belongs in .gitignore.",
				j.policy.Project.Short(name)))
		}
	}
	if list == "" {
		return linux.Verdict{}
	}
	old, _ := config.ReadFile(filepath.Clean(file))
	f, err := fileWith(string(old) + "\n" + list)
	if err != nil {
		return linux.Verdict{} // git then fails on the secret itself
	}
	return linux.Verdict{File: f}
}

// fileWith returns an open file that has no name.
func fileWith(text string) (*os.File, error) {
	f, err := os.CreateTemp("", "planke")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(f.Name())
	if _, err = f.WriteString(text); err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
