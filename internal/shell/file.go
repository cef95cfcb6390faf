package shell

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// absolute returns a path as seen from dir.
func absolute(dir, name string) string {
	if unknown.Leads(name) {
		return name
	}
	return subject.Join(dir, name)
}

// file adds an effect on the file or files that a word names.
func (a *analyzer) file(e Effect, dir, word string) {
	if word != "" && !a.foundFile(e, dir, word) {
		a.oneFile(e, dir, word)
	}
}

func (a *analyzer) oneFile(e Effect, dir, word string) {
	e.Text, e.WrongDir = absolute(dir, word), a.wrongDir && !path.IsAbs(word)
	a.add(e)
	for _, link := range a.made.links { // they are not on the disk yet
		a.spend(0)
		if rest, ok := strings.CutPrefix(path.Clean(e.Text)+"/", link.path+"/"); ok {
			behind := e
			behind.Text = link.target + "/" + rest
			a.add(behind)
		}
	}
}

func (a *analyzer) isFolder(abs string) bool {
	info, err := a.Disk.Stat(abs)
	onDisk := err == nil && info.IsDir()
	return onDisk || a.made.folders[path.Clean(abs)]
}

// surelyMakes reports whether a command only makes folders and nothing stands in
// its way, so that what follows it with && surely runs.
func (a *analyzer) surelyMakes(c *Command) bool {
	fails := func(use program.Use) bool {
		if use.Kind != program.Makes {
			return true
		}
		abs, parents := path.Clean(absolute(c.Dir, use.Text)), c.gives("-p")
		if a.isFolder(abs) {
			return !parents
		}
		_, err := a.Disk.Lstat(abs)
		free := errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(abs, a.Dir+"/") && !unknown.In(abs)
		if !free {
			return true
		}
		return !parents && !a.isFolder(path.Dir(abs))
	}
	isFile := func(path string) bool { return !strings.HasSuffix(path, "/") } // see makeFolder
	return c.byName() && c.Has(program.Utility) && len(c.Uses) > 0 && !slices.ContainsFunc(c.Uses, fails) &&
		!a.edited(isFile)
}

// makeFolder adds the effect of mkdir, which leaves a folder that exists alone.
func (a *analyzer) makeFolder(dir, word string) {
	abs, kind := absolute(dir, word), Edit
	if a.isFolder(abs) {
		kind = Name
	}
	a.file(Effect{Kind: kind}, dir, word+"/")
	a.made.folder(abs)
}

// goesInto reports whether the target of cp, mv or ln is a folder that the sources go into.
func (a *analyzer) goesInto(use *program.Use, dir string) bool {
	if use.Exact || use.Text == "" {
		return false
	}
	several := len(slices.DeleteFunc(slices.Clone(use.Args), unknown.Arbitrary)) > 1 // an unknown source may be empty
	return several || strings.HasSuffix(use.Text, "/") || a.isFolder(absolute(dir, use.Text))
}

// transfer adds the effects of copying or moving.
func (a *analyzer) transfer(use *program.Use, dir string, into bool) {
	for _, source := range use.Args {
		if use.Kind == program.Moves {
			a.file(Effect{Kind: Edit, Tree: use.Tree, NoFollow: true}, dir, source)
		} else {
			a.file(Effect{Kind: Read, Tree: use.Tree, Copies: true}, dir, source)
		}
		if into {
			a.arrives(use, dir, source, use.Text+"/"+path.Base(source))
		}
		// cp takes src/ as the folder, and rsync as what is in it.
		contents := use.Kind == program.Copies && strings.HasSuffix(source, "/")
		if contents || !into {
			a.arrives(use, dir, source, use.Text)
		}
	}
}

// arrives adds the effects of a file or folder arriving at target.
func (a *analyzer) arrives(use *program.Use, dir, source, target string) {
	e := Effect{Kind: Edit}
	var made []Effect
	if use.Tree != nil && source != "" && target != "" {
		made = a.madeBelow(path.Clean(absolute(dir, source)), "", use.Tree)
		if !unknown.In(source) {
			e.Tree, e.From = use.Tree, absolute(dir, source)
		}
	}
	a.file(e, dir, target)
	for _, e := range made {
		a.file(e, dir, target+e.Text)
	}
}

// link adds the effects of making symlinks.
func (a *analyzer) link(use *program.Use, dir string, into bool) {
	for _, source := range use.Args {
		if a.file(Effect{Kind: Mention}, dir, source); use.Text == "" {
			continue
		}
		name := use.Text
		if into {
			name += "/" + path.Base(source)
		}
		name = path.Clean(absolute(dir, name))
		a.file(Effect{Kind: Read}, path.Dir(name), source)
		a.made.links = append(a.made.links, symlink{name, absolute(path.Dir(name), source)})
		a.add(Effect{Kind: Edit, Text: name, NoFollow: true})
	}
}
