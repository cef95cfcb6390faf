// Package credential knows the files that hold secrets: dotenv files, and the
// credentials in the home folder with the programs that own them.
package credential

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/subject"
)

// A Credential is a file, or a folder with all that it holds.
type Credential struct {
	Path   string   // absolute, with symlinks left as they are
	Owners []string // the names of the programs that may open it
	What   string   // for people: "an SSH key"

	// Opaque says that it is a database or the like, whose values cannot be
	// picked out to be masked.
	Opaque bool

	// except holds patterns for the names in the folder that are not secret.
	except []string
}

// OwnedBy reports whether the program with that name may open the credential.
func (c *Credential) OwnedBy(program string) bool { return slices.Contains(c.Owners, program) }

// A List holds one user's credentials.
type List []Credential

// In returns the credentials that a user may have, whether or not they exist.
// It does not read the disk.
func In(home string, getenv func(string) string) List {
	list := make(List, 0, len(table)+len(table)/2)
	add := func(c Credential, path string) {
		if filepath.IsAbs(path) {
			c.Path = filepath.Clean(path)
			list = append(list, c)
		}
	}
	for _, e := range table {
		c := Credential{Owners: strings.Fields(e.owners), What: e.what, Opaque: e.opaque, except: strings.Fields(e.except)}
		for _, path := range e.paths {
			for _, place := range expand(path, home, getenv) {
				add(c, place)
			}
		}
	}
	for _, h := range spec.All() {
		for _, path := range h.Logins {
			add(Credential{Owners: []string{h.Name}, What: "the login of " + h.Title}, h.Expand(path, getenv))
		}
	}
	return list
}

// expand returns the places that a path of the table stands for.
func expand(path, home string, getenv func(string) string) []string {
	if variable, ok := strings.CutPrefix(path, "$"); ok {
		name, rest, _ := strings.Cut(variable, "/")
		places := filepath.SplitList(getenv(name))
		for i := range places {
			places[i] += "/" + rest
		}
		// People set such a variable to /dev/null to do without the file.
		return slices.DeleteFunc(places, func(place string) bool { return strings.HasPrefix(place, "/dev/") })
	}
	if !filepath.IsAbs(home) {
		return nil
	}
	places := []string{home + "/" + path}
	for _, moved := range [...][2]string{{".config/", "XDG_CONFIG_HOME"}, {".local/share/", "XDG_DATA_HOME"}} {
		if rest, ok := strings.CutPrefix(path, moved[0]); ok && getenv(moved[1]) != "" {
			places = append(places, getenv(moved[1])+"/"+rest)
		}
	}
	return slices.Compact(places)
}

// Find returns the credential that a clean absolute path is or lies in, or nil.
// It does not read the disk. A folder that also holds other things, as ~/.ssh
// does, is no credential itself.
func (l List) Find(abs string) *Credential {
	for i := range l {
		c := &l[i]
		if !subject.Within(abs, c.Path) {
			continue
		}
		if len(c.except) == 0 {
			return c
		}
		if abs != c.Path && !c.excepts(abs[len(c.Path)+1:]) {
			return c
		}
	}
	return nil
}

// excepts reports whether a path below the folder is not secret.
func (c *Credential) excepts(below string) bool {
	for name := range strings.SplitSeq(below, "/") {
		for _, pattern := range c.except {
			if matches, _ := filepath.Match(pattern, name); matches {
				return true
			}
		}
	}
	return false
}

// Present returns the credentials that exist, each secret as a whole: a folder
// such as ~/.ssh gives way to the secret files in it.
func (l List) Present() (present List) {
	for _, c := range l {
		if len(c.except) > 0 {
			present = append(present, c.secretFiles(c.Path)...)
		} else if _, err := os.Stat(c.Path); err == nil {
			present = append(present, c)
		}
	}
	slices.SortStableFunc(present, func(a, b Credential) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(present, func(a, b Credential) bool { return a.Path == b.Path })
}

func (c *Credential) secretFiles(dir string) (files List) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		path := dir + "/" + e.Name()
		if c.excepts(e.Name()) {
			continue
		}
		if e.IsDir() {
			files = append(files, c.secretFiles(path)...)
		} else if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, Credential{Path: path, Owners: c.Owners, What: c.What, Opaque: c.Opaque})
		}
	}
	return files
}
