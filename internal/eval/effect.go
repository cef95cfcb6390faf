package eval

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// file checks an effect of a script on a file or folder.
func (c *checker) file(e shell.Effect) {
	if e.Kind == shell.Rewrite {
		c.rewrite(e)
		return
	}
	if unknown.In(e.Text) {
		c.partlyKnownFile(e)
		return
	}
	path, isLink := c.target(e)
	if isLink {
		e.Tree = nil
	}
	// After a cd that has failed, a path outside matters only if it is changed or can be read.
	readsNothing := e.Kind != shell.Edit && !path.Exists
	harmless := e.Kind == shell.Name || readsNothing
	if e.WrongDir && harmless && !c.inside(path.Real) {
		return
	}
	c.waived = c.waivedFor(e, path)
	defer func() { c.waived = 0 }()
	switch {
	case e.Kind == shell.Name:
		c.external(path, false)
	case e.Kind == shell.MayEdit:
		c.mayEdit(path)
	case e.Kind == shell.Stage && path.IsDir && e.Tree != nil:
		c.stage(path, e.Tree)
	case e.Kind == shell.Mention && e.Tree != nil:
		c.search(path, search{Tree: e.Tree, filter: e.Filter, ignoresCatchAllAsk: true})
	case e.Kind == shell.Mention, e.Kind == shell.Stage:
		c.mention(e, path)
	case e.Kind == shell.Read && e.Tree != nil:
		c.search(path, search{Tree: e.Tree, filter: e.Filter, copies: e.Copies})
	case e.Kind == shell.Read:
		c.read(path)
	default:
		c.change(e, path)
	}
}

func (c *checker) partlyKnownFile(e shell.Effect) {
	switch e.Kind {
	case shell.Read:
		c.partlyKnownPath(rule.Read, e.Text)
	case shell.Edit:
		c.partlyKnownPath(rule.Edit, e.Text)
	case shell.Name:
		c.partlyKnownPath("", e.Text)
	}
}

// target returns the path of an effect. A command that removes a symlink, or only names one to a
// file, does not follow it; then the path is the link's own, and isLink is true.
func (c *checker) target(e shell.Effect) (path subject.Path, isLink bool) {
	path = c.resolve(e.Text)
	dir, name := filepath.Split(e.Text)
	namesFile := e.Kind == shell.Name && !path.IsDir
	follows := !e.NoFollow && !namesFile
	if follows || path.Real == path.Written || strings.Trim(name, ".") == "" {
		return path, false
	}
	link := subject.Join(c.resolve(dir).Real, name)
	if link == path.Real {
		return path, false
	}
	return subject.Path{Written: path.Written, Real: link, Exists: true}, true
}

// waivedFor returns the guards that do not hold for an effect. Git may rewrite guarded files of
// the work tree, but may not clone into a guarded place. A program may be given its own
// credential, as by --kubeconfig.
func (c *checker) waivedFor(e shell.Effect, path subject.Path) guardKind {
	switch {
	case e.ByGit && !clones(e, path):
		return allGuards
	case e.Kind == shell.Name, e.Kind == shell.Edit, e.Kind == shell.MayEdit, e.Copies, !isOptionValue(e):
		return 0
	}
	found := c.policy.credentialAt(c.policy.Project.Fold(path.Real))
	if found != nil && found.OwnedBy(e.Command.Names[0]) {
		return secretsGuard
	}
	return 0
}

// isOptionValue reports whether the path of an effect is the value of one of its command's options.
func isOptionValue(e shell.Effect) bool {
	return e.Command != nil && slices.ContainsFunc(e.Command.Words, func(w program.Word) bool {
		return w.Valued && subject.Join(e.Command.Dir, w.Value) == e.Text
	})
}

// clones reports whether git makes a folder and fills it.
func clones(e shell.Effect, path subject.Path) bool {
	return e.ByGit && path.IsDir && !path.Exists && slices.ContainsFunc(e.Command.Uses, func(use program.Use) bool {
		return use.Kind == program.Makes
	})
}

// change checks the change of a file, or of the files in a folder.
func (c *checker) change(e shell.Effect, path subject.Path) {
	c.noteLoss(e, path)
	switch {
	case clones(e, path):
		path.Exists = true // so that it does not pass for a folder that stays empty
		c.edit(path)
	case e.Tree == nil && path.IsDir && e.Command != nil:
		c.edit(path)
		c.format(path, e.Command.Names[0])
	case e.Tree == nil || unknown.In(e.From):
		c.edit(path)
	case e.From != "":
		c.editTree(path, c.resolve(e.From), e)
	default:
		c.editTree(path, path, e)
	}
}

// rewrite checks a git command that rewrites the work tree and names no path. Which files it
// changes is not known, so only a catch-all counts, or an allow for ".", which is what "always"
// offers.
func (c *checker) rewrite(e shell.Effect) {
	const root = "."
	name, path := root, subject.Path{Real: unknown.Text}
	if !unknown.In(e.Text) {
		path = c.resolve(e.Text)
		c.noteLoss(e, path)
	}
	always := root
	if !c.inside(path.Real) {
		name, always = path.Real, ""
	}
	v := c.judge(rule.Edit, func(l *list) verdict {
		allowsRoot := func(i int) bool { return name == root && l.List[i].Pattern == root && !l.restrictive(i) }
		return l.verdict(l.Last(func(i int) bool { return l.catchAll(i) || allowsRoot(i) }))
	})
	if v.action != rule.Allow {
		v.note = "git would change the files of the work tree"
	}
	c.addFile(rule.Edit, name, path.Real, v, always)
}
