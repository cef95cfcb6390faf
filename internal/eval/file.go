package eval

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// resolve follows an absolute path. One that does not exist is a folder if it ends in a slash.
func (c *checker) resolve(abs string) subject.Path {
	path := c.policy.Project.Resolve(abs)
	if !path.Exists {
		path.IsDir = strings.HasSuffix(abs, "/")
	}
	return path
}

func (c *checker) inside(abs string) bool { return subject.Within(abs, c.policy.Project.Root) }

func device(path subject.Path) bool { return subject.Device(path.Written) || subject.Device(path.Real) }

// pathVerdict judges a path by the rules and the guards of a permission.
func (c *checker) pathVerdict(permission string, path subject.Path) verdict {
	return c.judge(permission, func(l *list) verdict { return c.bothPaths(l, permission, path) })
}

// bothPaths returns the stricter of what a list says of a path as written and as resolved.
func (c *checker) bothPaths(l *list, permission string, path subject.Path) verdict {
	v := c.onePath(l, permission, path.Written, path)
	if path.Real == path.Written {
		return v
	}
	resolved := c.onePath(l, permission, path.Real, path)
	resolved.subject = path.Real
	return v.stricter(resolved)
}

func (c *checker) onePath(l *list, permission, abs string, path subject.Path) verdict {
	matches := func(i int) bool {
		if l.List[i].Level == rule.BuiltIn && c.name == "plan" {
			return !c.policy.hostFolders().isPlan(abs, path.IsDir)
		}
		return l.paths[i] == nil || l.paths[i].Match(abs, path.IsDir)
	}
	v := l.verdict(l.Last(matches))
	if !l.guards {
		return v
	}
	if g := c.policy.fileGuard(permission, abs, path); g != nil && g.kind&c.waived == 0 {
		return g.apply(l, v, matches)
	}
	return v
}

// addPath records the verdict on a path. For an ask by a catch-all it offers the path's folder.
func (c *checker) addPath(permission string, path subject.Path, v verdict) {
	abs := cmp.Or(v.subject, path.Written)
	name := c.policy.Project.Short(abs)
	always := literal(name)
	if folder := filepath.Dir(name); always != "" && !v.specific() && narrow(folder) {
		always = folder + "/*"
	}
	if !c.inside(abs) {
		name = abs
	}
	c.addFile(permission, name, path.Real, v, always)
}

// narrow reports whether a folder, as a message shows it, is small enough to be offered for "always".
func narrow(folder string) bool { return folder != "." && folder != "~" && folder != "/" }

// externalVerdict judges a resolved path outside the project. As in OpenCode, a
// pattern may also name the path's folder and /*.
func (c *checker) externalVerdict(abs string, isDir, edits bool) verdict {
	folder := abs
	if !isDir {
		folder = filepath.Dir(abs)
	}
	return c.judge(rule.ExternalDirectory, func(l *list) verdict {
		v := l.verdict(l.Last(func(i int) bool {
			return l.paths[i] == nil || l.paths[i].Match(abs, isDir) || l.paths[i].Match(subject.Join(folder, "*"), false)
		}))
		if v.action != rule.Allow && !v.specific() && c.policy.hostFolders().holds(abs, isDir, edits) {
			return verdict{action: rule.Allow, rule: builtInRule("the agent's own folder", rule.Allow)}
		}
		return v
	})
}

// external checks a path, if it lies outside the project.
func (c *checker) external(path subject.Path, edits bool) {
	if c.inside(path.Real) || device(path) {
		return
	}
	v := c.externalVerdict(path.Real, path.IsDir, edits)
	always := literal(c.policy.Project.Short(path.Real))
	switch folder := filepath.Dir(always); {
	case always == "":
	case path.IsDir && narrow(always):
		always += "/*"
	case !path.IsDir && narrow(folder) && !v.specific():
		always = folder + "/*"
	}
	c.addFile(rule.ExternalDirectory, path.Real, path.Real, v, always)
}

func (c *checker) read(path subject.Path) {
	if device(path) {
		return
	}
	c.external(path, false)
	v := c.pathVerdict(rule.Read, path)
	if v.action == rule.Deny {
		v.note = c.withKeys(v.note, path)
	}
	c.addPath(rule.Read, path, v)
}

// maxKeys is how many of a dotenv file's keys a refusal lists.
const maxKeys = 100

// withKeys adds the keys of the project's dotenv file to the note of a refusal,
// since they are most often all that the model is after.
func (c *checker) withKeys(note string, path subject.Path) string {
	isDotenv := credential.IsDotenv(filepath.Base(path.Real)) || credential.IsDotenv(filepath.Base(path.Written))
	if !isDotenv || !c.inside(path.Written) || len(c.checks) > maxKeys {
		return note
	}
	keys := credential.DotenvKeys(path.Real)
	if len(keys) == 0 {
		return note
	}
	return cmp.Or(note, "a file of secrets") + "; its keys are " + listed(keys, maxKeys)
}

func (c *checker) edit(path subject.Path) {
	if device(path) {
		return
	}
	c.external(path, true)
	c.addPath(rule.Edit, path, c.pathVerdict(rule.Edit, path))
	if v, forbidden := c.unreadable(path); forbidden {
		v.note = "a file that may not be read may not be changed or moved either"
		c.addPath(rule.Read, path, v)
	}
}

// unreadable reports whether a path is an existing file that may not be read:
// a rule denies it, or one that singles it out asks.
func (c *checker) unreadable(path subject.Path) (verdict, bool) {
	if !path.Exists || path.IsDir {
		return verdict{}, false
	}
	v := c.pathVerdict(rule.Read, path)
	return v, v.forbids()
}

// mention checks an argument that a program may or may not take as a path.
func (c *checker) mention(e shell.Effect, path subject.Path) {
	if !path.Exists || device(path) {
		return
	}
	c.external(path, false)
	v, forbidden := c.unreadable(path)
	if !forbidden {
		return
	}
	before := len(c.checks)
	c.addPath(rule.Read, path, v.asAsk("the program may read this file"))
	liftable := v.action == rule.Deny && !v.final && loadsDotenv(e, path)
	if !liftable {
		c.mustAsk = append(c.mustAsk, path.Real)
	} else if len(c.checks) > before { // else it repeats an earlier check
		c.dotenvAsks = append(c.dotenvAsks, before)
	}
}

// loadsDotenv reports whether a program on this machine is given a dotenv file by
// an option, as in node --env-file=.env.
func loadsDotenv(e shell.Effect, path subject.Path) bool {
	return credential.IsDotenv(filepath.Base(path.Real)) && e.Kind == shell.Mention && isOptionValue(e) &&
		!e.Command.Has(program.NetworkClient)
}

// allowOpenDotenv lifts the asks about dotenv files that the sandbox gives to the
// call's programs anyway. Whether it does is known only once the whole script is.
func (c *checker) allowOpenDotenv() {
	if c.OpensDotenv == nil || c.facts.ReadsOrInline || c.facts.Unknown {
		return
	}
	for _, i := range c.dotenvAsks {
		if r := &c.checks[i]; !slices.Contains(c.mustAsk, r.Path) && c.OpensDotenv(r.Path) {
			r.Action, r.MightDeny, r.Note = rule.Allow, false, "the sandbox gives it to the program, and masks its values"
		}
	}
}

// mayEdit checks a path that is given to an option which planke does not know.
// Only a specific rule or a guard counts.
func (c *checker) mayEdit(path subject.Path) {
	if v := c.pathVerdict(rule.Edit, path); v.specific() && v.action != rule.Allow && !device(path) {
		c.addPath(rule.Edit, path, v.asAsk("the program may change this file"))
	}
}

// partlyKnownPath checks a path that is known only in part. With no permission, it is only named.
func (c *checker) partlyKnownPath(permission, abs string) {
	known := abs[:strings.LastIndexByte(abs[:unknown.Index(abs)], '/')+1]
	rest := abs[len(known):]
	folder := subject.Path{Written: c.policy.Project.Root, Real: c.policy.Project.Root}
	if len(known) > 1 {
		folder = c.resolve(known)
		c.external(folder, permission == rule.Edit)
	}
	if permission == "" {
		return
	}
	path := subject.Path{Written: subject.Join(folder.Written, rest), Real: subject.Join(folder.Real, rest)}
	// A name that find prints stays below its folder. Any other unknown text could lead anywhere.
	anywhere := strings.Contains(abs, unknown.Text) || strings.Contains(abs, unknown.Words)
	c.addPath(permission, path, c.judge(permission, func(l *list) verdict {
		v := c.bothPaths(l, permission, path)
		if permission != rule.Edit {
			return v
		}
		surely := func(i int) bool { return !anywhere && l.paths[i].Match(path.Real, false) }
		must := func(i int) bool { return l.catchAll(i) || surely(i) }
		may := func(i int) bool { return anywhere || l.paths[i].MatchBy(unknown.MayMatch, path.Real) }
		return l.askIfStricterMayMatch(v, must, may, "the path is known only at run time")
	}))
}
