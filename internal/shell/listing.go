package shell

// The files that ls, git ls-files and git grep -l print.

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// listed returns a line that stands for files on the disk, and an unknown one
// for those that the script has put beside them.
func (a *analyzer) listed(found foundFiles) string {
	if len(a.coming(found.folder)) > 0 {
		return a.stands(found) + "\n" + unknown.Text + "\n"
	}
	return a.stands(found) + "\n"
}

// listing returns what ls prints.
func (a *analyzer) listing(c *Command, sc scope) (text string, known bool) {
	names := operandsOf(c.Words)
	if !sc.lists() || !only(c, "1aAdtrS") || slices.ContainsFunc(names, unknown.In) || unknown.In(c.Dir) {
		return "", false
	}
	sorted, dots := only(c, "1aAd"), gives(c, "-a") || gives(c, "-A")
	if len(names) > 0 && (gives(c, "-d") || !slices.ContainsFunc(names, func(name string) bool { return a.isFolder(absolute(c.Dir, name)) })) {
		if _, err := os.Lstat(absolute(c.Dir, names[0])); err != nil && len(names) == 1 && !glob.Has(names[0]) && !gives(c, "-d") {
			names = append(names, unknown.Text) // it may be a folder by then
		}
		if !sorted {
			return a.someOf(names, c.Dir, nil), true
		}
		return strings.Join(names, "\n") + "\n", true
	}
	if len(names) > 1 || gives(c, "-d") {
		return "", false
	}
	folder := absolute(c.Dir, value(names).first())
	if budget := maxForks; sc.captured && sorted {
		if names, _ = glob.Expand(folder, "*", glob.Options{Dots: dots, Coming: a.coming}, &budget); names != nil {
			return strings.Join(names, "\n") + "\n", true
		}
	}
	return a.listed(foundFiles{folder: folder, Tree: &program.Tree{Follows: true, Pick: func(name string, _ bool, _ func() bool) program.Choice {
		_, err := os.Lstat(folder + "/" + name)
		return program.Choice{Picked: err == nil && name != "" && (dots || name[0] != '.'), Enters: name == ""}
	}}}), true
}

func operandsOf(words []program.Word) (texts []string) {
	for _, w := range words {
		if !w.Option {
			texts = append(texts, w.Text)
		}
	}
	return texts
}

// gitFiles returns what git ls-files and git grep -l print. A file that git
// does not ignore may be tracked by then.
func (a *analyzer) gitFiles(c *Command, sc scope) (text string, known bool) {
	specs := operandsOf(c.Words)
	command, others := value(specs).first(), gives(c, "-o") || gives(c, "--others")
	var filter Filter
	switch {
	case !sc.lists() || c.Opaque || unknown.In(c.Dir):
		return "", false
	case command == "ls-files" && only(c, "zco", "--", "--cached", "--others", "--exclude-standard"):
		specs = specs[1:]
	case command == "grep" && only(c, "lziwEFPIe", "--", "--name-only", "--files-with-matches") && (listsMatches(c) || gives(c, "--name-only")):
		var re expression
		re, specs = expressionOf(c, specs[1:])
		filter = re.filter(c)
	default:
		return "", false
	}
	dir, err := filepath.EvalSymlinks(c.Dir)
	root := git.Root(dir)
	takes, plain := pathspecs(specs)
	if err != nil || root == "" || !plain {
		return "", false
	}
	repo, cached := git.Open(root, a.Getenv), !others || gives(c, "-c") || gives(c, "--cached")
	if !others {
		filter = filter.and(func(abs string, _ func() []byte) bool { return repo.Tracked(abs) })
	}
	tree := &program.Tree{Pick: func(name string, isDir bool, ignored func() bool) program.Choice {
		abs := path.Join(dir, name)
		takesUntracked := func() bool { return others && !gives(c, "--exclude-standard") || !ignored() }
		switch {
		case isDir:
			return program.Choice{Enters: path.Base(name) != ".git" && (repo.TracksIn(abs) || takesUntracked())}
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
		return (wanted == nil || slices.ContainsFunc(wanted, names)) && !slices.ContainsFunc(unwanted, names)
	}, true
}
