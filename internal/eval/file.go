package eval

import (
	"path/filepath"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

func (c *checker) resolve(abs string) subject.Path {
	path := c.policy.Project.Resolve(abs)
	path.IsDir = path.IsDir || !path.Exists && strings.HasSuffix(abs, "/")
	return path
}

func device(path subject.Path) bool { return subject.Device(path.Written) || subject.Device(path.Real) }

// pathJudge returns the judge of a path, as written and as resolved, by the
// rules and the guard of a permission.
func (a *Agent) pathJudge(permission string, path subject.Path) func(*list) verdict {
	return func(l *list) verdict {
		v := a.onePath(l, permission, path.Written, path)
		if path.Real != path.Written {
			resolved := a.onePath(l, permission, path.Real, path)
			resolved.subject = path.Real
			v = v.stricter(resolved)
		}
		return v
	}
}

func (a *Agent) onePath(l *list, permission, abs string, path subject.Path) verdict {
	matches := func(i int) bool {
		if l.List[i].Level == rule.BuiltIn && a.name == "plan" {
			plans := a.policy.hostFolders().plans // or a folder that could hold one
			return !matchesAny(plans, abs, false) && (!path.IsDir || !matchesAny(plans, abs+"/plan.md", false))
		}
		return l.paths[i] == nil || l.paths[i].Match(abs, path.IsDir)
	}
	v := l.verdict(l.Last(matches))
	if guard := a.policy.fileGuard(permission, abs, path); guard != nil && l.guards {
		v = guard.apply(l, v, matches)
	}
	return v
}

func (c *checker) addPath(permission string, path subject.Path, v verdict) {
	abs := path.Written
	if v.subject != "" {
		abs = v.subject
	}
	name := c.policy.Project.Short(abs)
	always := literal(name)
	if dir := filepath.Dir(name); v.action == rule.Ask && !v.specific() && always != "" && dir != "." && dir != "~" && dir != "/" {
		always = dir + "/*"
	}
	if _, inside := c.policy.Project.Inside(abs); !inside {
		name = abs
	}
	c.addFile(permission, name, path.Real, v, always)
}

// externalJudge returns the judge of a resolved path outside the project. As in
// OpenCode, a pattern may also name the path's folder and /*.
func (a *Agent) externalJudge(abs string, isDir, edits bool) func(*list) verdict {
	folder := abs
	if !isDir {
		folder = filepath.Dir(abs)
	}
	return func(l *list) verdict {
		v := l.verdict(l.Last(func(i int) bool {
			return l.paths[i] == nil || l.paths[i].Match(abs, isDir) || l.paths[i].Match(subject.Join(folder, "*"), false)
		}))
		if v.action != rule.Allow && !v.specific() {
			host := a.policy.hostFolders()
			if matchesAny(host.output, abs, isDir) || matchesAny(host.plans, abs, isDir) || !edits && matchesAny(host.skills, abs, isDir) {
				return verdict{action: rule.Allow, rule: builtInRule("the agent's own folder", rule.Allow)}
			}
		}
		return v
	}
}

func builtInRule(pattern string, action rule.Action) rule.Entry {
	return rule.Entry{Rule: &rule.Rule{Pattern: pattern, Action: action}}
}

// external checks a path that lies outside the project.
func (c *checker) external(path subject.Path, edits bool) {
	if _, inside := c.policy.Project.Inside(path.Real); inside || device(path) {
		return
	}
	v := c.judge(rule.ExternalDirectory, c.externalJudge(path.Real, path.IsDir, edits))
	always := c.policy.Project.Short(path.Real)
	if folder := filepath.Dir(always); !path.IsDir && folder != "~" && folder != "/" && !v.specific() {
		always = literal(folder) + "/*"
	} else if always = literal(always); path.IsDir && always != "~" && always != "/" {
		always += "/*"
	}
	if always == "/*" {
		always = ""
	}
	c.addFile(rule.ExternalDirectory, path.Real, path.Real, v, always)
}

func (c *checker) read(path subject.Path) {
	if !device(path) {
		c.external(path, false)
		c.addPath(rule.Read, path, c.judge(rule.Read, c.pathJudge(rule.Read, path)))
	}
}

func (c *checker) edit(path subject.Path) {
	if device(path) {
		return
	}
	c.external(path, true)
	c.addPath(rule.Edit, path, c.judge(rule.Edit, c.pathJudge(rule.Edit, path)))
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
	v := c.judge(rule.Read, c.pathJudge(rule.Read, path))
	return v, v.action == rule.Deny || v.action == rule.Ask && v.specific()
}

// mention checks an argument that a program may or may not take as a path.
func (c *checker) mention(path subject.Path) {
	if !path.Exists || device(path) {
		return
	}
	c.external(path, false)
	if v, forbidden := c.unreadable(path); forbidden {
		c.addPath(rule.Read, path, v.unsure("the program may read this file"))
	}
}

// unsure turns a deny into an ask.
func (v verdict) unsure(note string) verdict {
	v.might, v.action, v.note = v.might || v.action == rule.Deny, rule.Ask, note
	return v
}

// vague checks a path that is known only in part. With no permission, it is only named.
func (c *checker) vague(permission, abs string) {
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
	anywhere := strings.Contains(abs, unknown.Text) || strings.Contains(abs, unknown.Words) // a found file stays below its folder
	c.addPath(permission, path, c.judge(permission, func(l *list) verdict {
		v := c.pathJudge(permission, path)(l)
		if permission != rule.Edit {
			return v
		}
		return l.might(v,
			func(i int) bool { return l.paths[i] == nil || !anywhere && l.paths[i].Match(path.Real, false) },
			func(i int) bool { return anywhere || l.paths[i].MatchBy(unknown.MayMatch, path.Real) },
			"the path is known only at run time")
	}))
}
