package shell

// The files that ls, git ls-files and git grep -l print.

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// listed returns a line that stands for files on the disk, and an unknown one
// for those that the script has put beside them.
func (a *analyzer) listed(found foundFiles) string {
	if len(a.madeIn(found.folder)) > 0 {
		return a.placeholder(found) + "\n" + unknown.Text + "\n"
	}
	return a.placeholder(found) + "\n"
}

// listing returns what ls prints.
func (a *analyzer) listing(c *Command, sc scope) (text string, known bool) {
	names := c.operands()
	if !sc.usesOutput() || !c.givesOnly("1aAdtrS") || slices.ContainsFunc(names, unknown.In) || unknown.In(c.Dir) {
		return "", false
	}
	sorted, dots := c.givesOnly("1aAd"), c.gives("-a", "-A")
	isFolder := func(name string) bool { return a.isFolder(absolute(c.Dir, name)) }
	if entersFolder := !c.gives("-d") && slices.ContainsFunc(names, isFolder); len(names) > 0 && !entersFolder {
		if len(names) == 1 && !a.exists(absolute(c.Dir, names[0])) && !glob.Has(names[0]) && !c.gives("-d") {
			names = append(names, unknown.Text) // it may be a folder by then
		}
		if !sorted {
			return a.someOf(names, c.Dir, nil), true
		}
		return strings.Join(names, "\n") + "\n", true
	}
	if len(names) > 1 || c.gives("-d") {
		return "", false
	}
	folder := absolute(c.Dir, value(names).first())
	if budget := maxForks; sc.captured && sorted {
		if names, _ = glob.Expand(a.Disk, folder, "*", glob.Options{Dots: dots, Made: a.madeIn}, &budget); names != nil {
			return strings.Join(names, "\n") + "\n", true
		}
	}
	pick := func(name string, _ bool, _ func() bool) program.Choice {
		skippedDotFile := strings.HasPrefix(name, ".") && !dots
		hidden := name == "" || skippedDotFile
		return program.Choice{Picked: !hidden && a.exists(folder+"/"+name), Enters: name == ""}
	}
	return a.listed(foundFiles{folder: folder, Tree: &program.Tree{Follows: true, Pick: pick}}), true
}

// gitFiles returns what git ls-files and git grep -l print. A file that git
// does not ignore may be tracked by then.
func (a *analyzer) gitFiles(c *Command, sc scope) (text string, known bool) {
	specs := c.operands()
	command, others := value(specs).first(), c.gives("-o", "--others")
	namesOnly := listsMatches(c) || c.gives("--name-only")
	var filter Filter
	switch {
	case !sc.usesOutput() || c.Opaque || unknown.In(c.Dir):
		return "", false
	case command == "ls-files" && c.givesOnly("zco", "--", "--cached", "--others", "--exclude-standard"):
		specs = specs[1:]
	case command == "grep" && namesOnly && c.givesOnly("lziwEFPIe", "--", "--name-only", "--files-with-matches"):
		var re expression
		re, specs = expressionOf(c, specs[1:])
		filter = re.filter(c)
	default:
		return "", false
	}
	dir, err := a.Disk.EvalSymlinks(c.Dir)
	root := a.Disk.GitRoot(dir)
	takes, plain := pathspecs(specs)
	if err != nil || root == "" || !plain {
		return "", false
	}
	repo, cached := a.Disk.GitIndex(root), !others || c.gives("-c", "--cached")
	takesIgnored := others && !c.gives("--exclude-standard")
	if !others {
		filter = filter.and(func(abs string, _ func() []byte) bool { return repo.Tracked(abs) })
	}
	tree := &program.Tree{Pick: func(name string, isDir bool, ignored func() bool) program.Choice {
		abs := path.Join(dir, name)
		takesUntracked := func() bool { return takesIgnored || !ignored() }
		switch {
		case isDir:
			if path.Base(name) == ".git" {
				return program.Choice{}
			}
			return program.Choice{Enters: repo.TracksIn(abs) || takesUntracked()}
		case repo.Tracked(abs):
			return program.Choice{Picked: cached && takes(name), Unsure: true}
		}
		return program.Choice{Picked: takes(name) && takesUntracked(), Unsure: true}
	}}
	return a.listed(foundFiles{Tree: tree, folder: c.Dir, filter: filter}), true
}

// pathspecs returns a test of whether git's patterns take a file, if they are
// plain ones or exclusions within the folder.
func pathspecs(specs []string) (takes func(name string) bool, plain bool) {
	var wanted, unwanted []string
	for _, spec := range specs {
		list := &wanted
		for _, magic := range []string{":!", ":^", ":(exclude)"} {
			if rest, ok := strings.CutPrefix(spec, magic); ok {
				list, spec = &unwanted, rest
			}
		}
		if spec = path.Clean(spec); spec[0] == ':' || spec[0] == '/' || strings.HasPrefix(spec, "..") {
			return nil, false
		}
		*list = append(*list, spec)
	}
	return func(name string) bool {
		names := func(spec string) bool {
			return spec == "." || strings.HasPrefix(name+"/", spec+"/") || glob.Text(spec, name)
		}
		included := wanted == nil || slices.ContainsFunc(wanted, names)
		return included && !slices.ContainsFunc(unwanted, names)
	}, true
}
