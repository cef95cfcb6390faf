package plan

// This file says which files are hidden from a command.

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// manyFiles is how many hidden files get a mount each. More are hidden by their
// folder, if they can be.
const manyFiles = 200

// Secret returns the rule that keeps the file at a real path from the agent, if
// one does. Files that git tracks are no secrets: git would take them for changed,
// and shows them anyway.
func (p *Policy) Secret(name string) (r eval.Reason, ok bool) {
	if p.InDependencies(name) {
		return r, false
	}
	base := filepath.Base(name)
	if !credential.IsDotenv(base) && !p.hasClue([]byte(name)) && !p.Credential(name) {
		return r, false
	}
	if r = p.File(rule.Read, name, false); r.Guarded() && base == "go.env" { // part of Go itself
		return r, false
	}
	return r, Forbids(r) && !p.Repo(filepath.Dir(name)).Tracked(name)
}

// InDependencies reports whether a path lies in a folder of other people's code,
// or in git's. A rule about such a folder is there to save the model's attention,
// the folder holds most of a project's files, and nothing works with it hidden.
func (p *Policy) InDependencies(name string) bool {
	if rest, ok := p.Project.Inside(name); ok {
		name = rest
	} else if subject.Within(name, p.home) {
		name = name[len(p.home):]
	}
	for {
		folder, rest, more := strings.Cut(name, "/")
		if !more || dependencies(folder) {
			return more
		}
		name = rest
	}
}

func dependencies(folder string) bool {
	return folder == ".git" || folder == "__pycache__" || place.Dependencies(folder)
}

// OwnDotenv reports whether a file is a dotenv file of the project, or of another
// worktree of its repository.
func (p *Policy) OwnDotenv(name string) bool {
	if !credential.IsDotenv(filepath.Base(name)) {
		return false
	}
	root := git.Root(filepath.Dir(name))
	if p.Inside(name) {
		// The home folder is no project, and holds the user's other projects.
		return !subject.Within(p.home, p.Project.Root) || filepath.Dir(name) == p.Project.Root
	}
	return root != "" && p.Real(p.Repo(root).CommonDir) == p.Real(p.ProjectRepo().CommonDir)
}

// Credential reports whether a file is one of the user's credentials.
func (p *Policy) Credential(name string) bool { return p.credentials().Find(name) != nil }

// Owners returns the programs that get a hidden file or folder, because it is or
// holds a credential of theirs.
func (p *Policy) Owners(name string) (owners []string) {
	if c := p.credentials().Find(name); c != nil {
		return c.Owners
	}
	for _, c := range p.credentials() {
		if subject.Within(c.Path, name) {
			owners = append(owners, c.Owners...)
		}
	}
	return owners
}

// addOwned lets the owners of credentials keep their locks, their sockets and the
// tokens that they renew. Only the supervisor can keep other programs out.
func (l *planner) addOwned() {
	if !l.means.Supervisor || l.home == "" {
		return
	}
	gnupg := l.folder("GNUPGHOME", ".gnupg")
	l.Owned = map[string][]string{}
	for _, o := range [][2]string{ // a path, and the credential whose owners write it
		{gnupg, gnupg}, {l.folder("XDG_RUNTIME_DIR", ".gnupg") + "/gnupg", gnupg}, {".ssh/known_hosts", ".ssh"},
		{".aws/sso/cache", ".aws"}, {".aws/cli/cache", ".aws"}, {".azure", ".azure"}, {".config/gcloud", ".config/gcloud"},
	} {
		if name := l.folder("", o[0]); exists(name) && l.find(l.Real(name)).Access == Read {
			l.Owned[l.Real(name)] = l.Owners(l.folder("", o[1]))
			l.add(l.Real(name), Write)
		}
	}
	for _, settings := range []string{"gpg.conf", "gpg-agent.conf"} { // which name programs to run
		l.protect(gnupg + "/" + settings)
	}
}

// findClues returns, for each rule that denies reading, a piece of text that every
// path it matches must hold. Looking for these is far quicker than matching.
func (p *Policy) findClues() (clues [][]byte) {
	for _, r := range p.written(rule.Read) {
		if r.Action != rule.Deny || r.CatchAll() {
			continue
		}
		clue := ""
		for piece := range strings.FieldsFuncSeq(p.Project.ExpandHome(r.Pattern), isWildcardOrSlash) {
			if piece != "." && piece != ".." {
				clue = piece
			}
		}
		clues = append(clues, bytes.ToLower([]byte(clue)))
	}
	slices.SortFunc(clues, bytes.Compare)
	return slices.CompactFunc(clues, bytes.Equal)
}

func isWildcardOrSlash(r rune) bool { return strings.ContainsRune(`*?/\`, r) }

func (p *Policy) hasClue(name []byte) bool {
	clues := p.clues()
	if len(clues) == 0 {
		return false
	}
	lower := bytes.ToLower(name)
	return slices.ContainsFunc(clues, func(clue []byte) bool { return bytes.Contains(lower, clue) })
}

// addSecrets has mounts cover the secrets, since those hold against any program.
// The supervisor, if there is one, refuses whatever secret is not covered, and is
// enough for a call whose programs are all known.
func (l *planner) addSecrets() {
	known := l.means.Supervisor && l.Decision.Facts.ChangesOnlyFiles
	if !l.means.Mounts || known || l.NamesSecretsCommand() {
		return
	}
	for _, c := range l.credentials().Present() {
		// Only the supervisor can give a credential to its owner and to nobody else.
		unneeded := !l.means.Supervisor && l.Decision.Facts.ReadsOnly
		if len(c.Owners) == 0 || unneeded {
			l.hideCredential(l.Project.Resolve(c.Path))
		}
	}
	found := map[string]eval.Reason{}
	onlyDotenv := !slices.ContainsFunc(l.clues(), func(clue []byte) bool { return !bytes.Contains(clue, []byte(".env")) })
	if !onlyDotenv || !l.OpensDotenv() {
		found, l.Partial = l.ProjectSecrets()
	}
	if !l.means.Supervisor {
		maps.Copy(found, l.secretsAround())
	}
	maps.DeleteFunc(found, func(name string, _ eval.Reason) bool { return l.OpensDotenv() && l.OwnDotenv(name) })
	l.hideFiles(found)
}

func (l *planner) hideCredential(path subject.Path) {
	if r := l.File(rule.Read, path.Real, path.IsDir); Forbids(r) && !subject.Within(l.Project.Root, path.Real) {
		l.hide(path.Real, r, false)
	}
}

func (l *planner) hideFiles(found map[string]eval.Reason) {
	paths, folders := l.Paths.Sorted(), map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		dir := filepath.Dir(name)
		if _, known := folders[dir]; !known {
			folders[dir] = len(found) > manyFiles && l.hideFolder(dir)
		}
		if !folders[dir] && paths.Find(name).Access != Hide {
			// A build replaces its own copy, which it could not do to a mount.
			l.hide(name, found[name], l.InOutput(name, false))
		}
	}
}

// hideFolder hides a folder as a whole if a rule takes in all that it holds.
func (l *planner) hideFolder(dir string) bool {
	r := l.File(rule.Read, dir, true)
	if !Forbids(r) || subject.Within(l.Project.Root, dir) || l.Repo(dir).TracksIn(dir) {
		return false
	}
	for _, other := range l.written(rule.Read) {
		exception := other.Action != rule.Deny && !other.CatchAll()
		if exception && l.Project.Pattern(other.Pattern, false).MatchBy(rule.Overlap, dir+"/*") {
			return false
		}
	}
	l.hide(dir, r, l.InOutput(dir, true))
	return true
}

// hide hides a path. If some program may still have it, that is left to the
// supervisor, where there is one.
func (l *planner) hide(name string, r eval.Reason, exceptions bool) {
	if r.Permission == rule.Read && l.NamesSecretsCommand() {
		if !l.means.Supervisor {
			return
		}
		exceptions = true
	}
	l.Hidden[name] = r
	l.Paths = append(l.Paths, Path{
		Name: name, Access: Hide, Judged: exceptions && l.means.Supervisor,
		NeedsMount: l.Inside(name) || !l.Project.Resolve(name).IsDir,
	})
}
