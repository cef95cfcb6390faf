package shell

import (
	"errors"
	"io/fs"
	"os"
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

// file adds an effect on the file that a word names.
func (a *analyzer) file(e Effect, dir, word string) {
	if word != "" && !a.foundFile(e, dir, word) {
		a.oneFile(e, dir, word)
	}
}

func (a *analyzer) oneFile(e Effect, dir, word string) {
	e.Text, e.WrongDir = absolute(dir, word), a.wrongDir && !path.IsAbs(word)
	a.add(e)
	// A symlink that the script has made is not on the disk yet.
	for _, link := range a.links {
		a.spend(0)
		if rest, ok := strings.CutPrefix(path.Clean(e.Text)+"/", link[0]+"/"); ok {
			behind := e
			behind.Text = link[1] + "/" + rest
			a.add(behind)
		}
	}
}

func (a *analyzer) isFolder(abs string) bool {
	info, err := os.Stat(abs)
	return err == nil && info.IsDir() || a.folders[path.Clean(abs)]
}

// canMake reports whether nothing stands in the way of a mkdir, so that what
// follows it with && surely runs.
func (a *analyzer) canMake(c *Command) bool {
	parents := gives(c, "-p")
	return !a.edited(isFile) && len(c.Uses) > 0 && !slices.ContainsFunc(c.Uses, func(use program.Use) bool {
		abs := path.Clean(absolute(c.Dir, use.Text))
		_, err := os.Lstat(abs)
		free := errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(abs, a.Dir+"/") && !unknown.In(abs)
		return (!free || !parents && !a.isFolder(path.Dir(abs))) && (!parents || !a.isFolder(abs))
	})
}

// isFile tells the path of an edit from that of a folder which mkdir makes.
func isFile(path string) bool { return !strings.HasSuffix(path, "/") }

// makes adds the effect of mkdir, which leaves a folder that exists alone.
func (a *analyzer) makes(dir, word string) {
	abs, kind := absolute(dir, word), Edit
	if a.isFolder(abs) {
		kind = Name
	}
	a.file(Effect{Kind: kind}, dir, word+"/")
	a.madeFolder(abs)
}

func (a *analyzer) madeFolder(abs string) {
	if a.folders == nil {
		a.folders = map[string]bool{}
	}
	for abs = path.Clean(abs); len(abs) > 1 && len(abs) < subject.MaxPath; abs = path.Dir(abs) {
		a.folders[abs] = true
	}
}

// transfer adds the effects of copying, moving or linking. With replacesLink,
// the target is a symlink that the program does not follow.
func (a *analyzer) transfer(use *program.Use, dir string, replacesLink bool) {
	into := !use.Exact && use.Text != "" && !replacesLink &&
		(several(use.Args) || strings.HasSuffix(use.Text, "/") || a.isFolder(absolute(dir, use.Text)))
	for _, source := range use.Args {
		target := use.Text
		if into && !strings.HasSuffix(source, "/") || into && use.Kind != program.Copies {
			target += "/" + path.Base(source)
		} else if into && source != "" {
			// cp takes src/ as the folder, and rsync as what is in it.
			a.arrives(use, dir, source, target+"/"+path.Base(source))
		}
		switch use.Kind {
		case program.Moves:
			a.file(Effect{Kind: Edit, Tree: use.Tree, NoFollow: true}, dir, source)
		case program.Links:
			if a.file(Effect{Kind: Mention}, dir, source); target != "" {
				link := path.Clean(absolute(dir, target))
				a.file(Effect{Kind: Read}, path.Dir(link), source)
				a.links = append(a.links, [2]string{link, absolute(path.Dir(link), source)})
				a.add(Effect{Kind: Edit, Text: link, NoFollow: true})
			}
			continue
		default:
			a.file(Effect{Kind: Read, Tree: use.Tree, Copies: true}, dir, source)
		}
		a.arrives(use, dir, source, target)
	}
}

// several reports whether words are surely more than one. What is unknown may be no word at all.
func several(words []string) bool {
	return len(slices.DeleteFunc(slices.Clone(words), unknown.Arbitrary)) > 1
}

// arrives adds the effect of a file or folder arriving at target.
func (a *analyzer) arrives(use *program.Use, dir, source, target string) {
	e := Effect{Kind: Edit}
	if use.Tree != nil && source != "" && !unknown.In(source) {
		e.Tree, e.From = use.Tree, absolute(dir, source)
	}
	var brought []Effect
	if use.Tree != nil && source != "" && target != "" {
		brought = a.brings(path.Clean(absolute(dir, source)), "", use.Tree)
	}
	a.file(e, dir, target)
	for _, e := range brought {
		a.file(e, dir, target+e.Text)
	}
}
