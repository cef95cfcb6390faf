package eval

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// A guard is a built-in deny or ask that gives way only to a pattern that names what it guards.
type guard struct {
	kind    guardKind
	pattern string // to show
	note    string
	namedBy func(pattern string) bool
}

// A guardKind is a set of guards.
type guardKind uint8

const (
	secretsGuard  guardKind = 1 << iota // denies reading dotenv files and credentials
	ownGuard                            // denies changing rules, hooks and planke's state
	programsGuard                       // asks before changing a file from which a host starts programs
	gitGuard                            // asks before changing git's own folder

	allGuards = secretsGuard | ownGuard | programsGuard | gitGuard
)

// apply returns the stricter of v and what the rules that name the guarded thing say.
func (g *guard) apply(l *list, v verdict, matches func(int) bool) verdict {
	if i := l.Last(func(i int) bool { return !l.catchAll(i) && g.namedBy(l.List[i].Pattern) && matches(i) }); i > 0 {
		return v.stricter(l.verdict(i))
	}
	action := rule.Deny
	if g.kind == programsGuard || g.kind == gitGuard {
		action = rule.Ask
	}
	return v.stricter(verdict{action: action, rule: builtInRule(g.pattern, action), note: g.note})
}

// fileGuard returns the guard of a path, or nil. abs is the path as written or as resolved.
func (p *Policy) fileGuard(permission, abs string, path subject.Path) *guard {
	abs = p.Project.Fold(abs)
	newFolder := path.IsDir && !path.Exists // which changes nothing while it is empty
	switch {
	case permission == rule.Read && !path.IsDir:
		return p.secret(abs)
	case permission != rule.Edit || newFolder:
		return nil
	}
	if g := p.ownFile(abs, path.Exists); g != nil {
		return g
	}
	return gitFile(abs)
}

// secret returns the guard of a dotenv file or a credential, or nil.
func (p *Policy) secret(abs string) *guard {
	if name := filepath.Base(abs); credential.IsDotenv(name) {
		kind := ".env"
		if !strings.Contains(name, kind) {
			kind = ".dev.vars"
		}
		pattern := "*" + kind + "*"
		if strings.HasSuffix(name, kind) {
			pattern = "*" + kind
		} else if strings.Contains(name, kind+".") {
			pattern = "*" + kind + ".*"
		}
		return &guard{secretsGuard, pattern, "a file of secrets", func(pattern string) bool {
			return strings.Contains(filepath.Base(pattern), kind)
		}}
	}
	found := p.credentialAt(abs)
	if found == nil {
		return nil
	}
	short := p.Project.Short(found.Path)
	names := append(strings.Split(short, "/"), filepath.Base(abs))
	return &guard{secretsGuard, short, "it is " + found.What, func(pattern string) bool {
		pattern = strings.TrimPrefix(p.Project.ExpandHome(pattern), p.Project.Home)
		return slices.ContainsFunc(names, func(name string) bool { return !commonFolder(name) && namesPart(pattern, name) })
	}}
}

// commonFolder reports whether many programs share a folder of this name, so that
// a pattern for it names none of their credentials.
func commonFolder(name string) bool {
	switch name {
	case "", "~", ".config", ".local", "share", "state", ".cache", ".var", "app", "snap", "Library", "Application Support":
		return true
	}
	return false
}

// namesPart reports whether a part of a pattern matches a name and holds the start
// of it: .ssh and id_* do for .ssh and id_rsa, and .* and *.json do not.
func namesPart(pattern, name string) bool {
	start := strings.TrimLeft(name, ".")
	if end := strings.IndexAny(start, "._-"); end > 0 {
		start = start[:end]
	}
	return slices.ContainsFunc(strings.Split(pattern, "/"), func(part string) bool {
		return strings.Contains(part, start) && rule.Match(part, name)
	})
}

// credentials holds the user's credentials by each path that leads to them.
type credentials struct {
	list   credential.List
	byPath pathSet[string] // to the path in the list
}

func (p *Policy) findCredentials() credentials {
	all := credentials{credential.In(p.Project.Home, p.getenv), pathSet[string]{}}
	resolver := p.Project.NewResolver()
	resolver.List(p.Project.Home) // a user has few of them
	for i := range all.list {
		c := &all.list[i]
		resolved := resolver.Resolve(c.Path).Real // people link them from a folder of dotfiles
		c.Path = p.Project.Fold(c.Path)
		all.byPath[c.Path], all.byPath[p.Project.Fold(resolved)] = c.Path, c.Path
	}
	return all
}

// credentialAt returns the credential that a path is or lies in, or nil.
func (p *Policy) credentialAt(abs string) *credential.Credential {
	all := p.credentials()
	at, listed, ok := all.byPath.find(abs)
	if !ok {
		return nil
	}
	return all.list.Find(listed + abs[len(at):])
}

// A pathSet holds files and folders by their clean absolute paths.
type pathSet[T any] map[string]T

// find returns the nearest entry that is abs or a folder above it.
func (set pathSet[T]) find(abs string) (at string, value T, ok bool) {
	for at = abs; len(at) > 1; at = at[:max(0, strings.LastIndexByte(at, '/'))] {
		if value, ok = set[at]; ok {
			break
		}
	}
	return at, value, ok
}

// inGitFolder reports whether a path is a .git, or lies in one.
func inGitFolder(abs string) bool { return strings.Contains(abs+"/", "/.git/") }

// gitFile returns the guard of a path in git's own folder, or nil. To remove a
// stale lock and to add to the list of ignored files is everyday work.
func gitFile(abs string) *guard {
	if !inGitFolder(abs) || strings.HasSuffix(abs, ".lock") || strings.HasSuffix(abs, "/info/exclude") {
		return nil
	}
	return &guard{gitGuard, ".git/*", "it belongs to git, which keeps the history and its hooks there",
		func(pattern string) bool { return namesPart(pattern, ".git") }}
}
