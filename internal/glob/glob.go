// Package glob matches file names as shells, git and search programs do. The
// patterns of rules are another language: see package rule.
package glob

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ErrLimit reports that an expansion would look at too many files.
var ErrLimit = errors.New("too many files")

// Has reports whether pattern holds a wildcard that no backslash protects.
func Has(pattern string) bool {
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '*', '?':
			return true
		case '[':
			if strings.Contains(pattern[i:], "]") {
				return true
			}
		}
	}
	return false
}

// Quote returns a pattern that matches s alone.
func Quote(s string) string { return escape(s, `\*?[`) }

func escape(s, special string) string {
	if !strings.ContainsAny(s, special) {
		return s
	}
	var b strings.Builder
	for i := range len(s) {
		if strings.IndexByte(special, s[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// Unquote removes the backslashes that protect characters.
func Unquote(pattern string) string {
	if !strings.Contains(pattern, `\`) {
		return pattern
	}
	var b strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		b.WriteByte(pattern[i])
	}
	return b.String()
}

// Path matches a path, in which * stays within a folder and ** does not.
func Path(pattern, name string) bool {
	if strings.Contains(pattern, "[:") {
		pattern = strings.NewReplacer(
			"[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9", "[:digit:]", "0-9", "[:xdigit:]", "0-9a-fA-F",
			"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:space:]", " \t\n", "[:blank:]", " \t",
			"[:punct:]", ":-@!-/\\[-`~|", "[:print:]", " -~", "[:graph:]", "\"-~!",
		).Replace(pattern)
	}
	return doublestar.MatchUnvalidated(escape(pattern, "{}"), name)
}

// Text matches a text in which a slash is like any other character.
func Text(pattern, text string) bool {
	return Path(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
}

// Ignore matches a path as a line of .gitignore does: a pattern with no slash
// but a last one matches at any depth, and a last slash matches folders only.
func Ignore(pattern, name string, isDir bool) bool {
	pattern, onlyDir := strings.CutSuffix(pattern, "/")
	if onlyDir && !isDir {
		return false
	}
	if !strings.Contains(pattern, "/") {
		return Path(pattern, path.Base(name))
	}
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*" // what is in the folder, not the folder
	}
	return Path(strings.TrimPrefix(pattern, "/"), name)
}

// Options say how a shell expands a pattern.
type Options struct {
	Dots       bool // a wildcard matches a leading dot
	IgnoreCase bool
	Group      Group

	// Made returns the names that the script has put into a folder, which are not on the disk yet.
	Made func(dir string) []string
}

// A Disk is what an expansion looks at.
type Disk interface {
	Lstat(name string) (fs.FileInfo, error)
	ReadDir(name string) ([]fs.DirEntry, error) // sorted by name
}

// Expand returns the paths that a shell in dir gives for pattern, looking at
// no more than *budget files.
func Expand(disk Disk, dir, pattern string, options Options, budget *int) ([]string, error) {
	e := expander{Options: options, disk: disk, dir: dir, budget: budget}
	if g := options.Group; g.Op == '@' && g.plain() {
		e.expandEach(pattern)
	} else if e.expand("", pattern); g.plain() && !options.IgnoreCase {
		e.found = slices.DeleteFunc(e.found, func(name string) bool { return !e.fits(pattern, name) })
	}
	if *budget < 0 {
		return nil, ErrLimit
	}
	return e.found, nil
}

type expander struct {
	Options
	disk   Disk
	dir    string
	budget *int
	found  []string
}

func (e *expander) abs(name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return e.dir + "/" + name
}

// expand adds the matches of pattern in the folder prefix.
func (e *expander) expand(prefix, pattern string) {
	if *e.budget--; *e.budget < 0 {
		return
	}
	if !Has(pattern) {
		name := prefix + Unquote(pattern)
		if name != "" && e.exists(e.abs(name)) {
			e.found = append(e.found, name)
		}
		return
	}
	first, rest, more := strings.Cut(pattern, "/")
	if !Has(first) {
		e.expand(prefix+Unquote(first)+"/", rest)
		return
	}
	// ** descends, as in zsh and in bash with globstar, which finds all that plain bash does.
	descends := first == "**" && more
	if descends {
		e.expand(prefix, rest)
	}
	visit := func(name string, kind fs.FileMode) {
		switch {
		case name[0] == '.' && !e.Dots && !strings.HasPrefix(strings.TrimPrefix(first, `\`), "."):
		case descends && kind.IsDir():
			e.expand(prefix+name+"/", pattern)
		case !e.matches(first, name):
		case !more:
			e.found = append(e.found, prefix+name)
		case !kind.IsRegular():
			e.expand(prefix+name+"/", rest)
		}
	}
	entries, _ := e.disk.ReadDir(e.abs(prefix)) // what cannot be listed has no matches, as in a shell
	made := e.Made(e.abs(prefix))
	*e.budget -= len(entries) + len(made)
	for _, entry := range entries {
		visit(entry.Name(), entry.Type())
	}
	byName := func(entry fs.DirEntry, name string) int { return strings.Compare(entry.Name(), name) }
	for _, name := range made {
		if _, listed := slices.BinarySearchFunc(entries, name, byName); !listed {
			visit(name, fs.ModeDir) // if it is a file, nothing is found in it
		}
	}
}

func (e *expander) matches(pattern, name string) bool {
	return Path(pattern, name) || (e.IgnoreCase && Path(strings.ToLower(pattern), strings.ToLower(name)))
}

// exists reports whether a path is on the disk, or has been made by the script.
func (e *expander) exists(abs string) bool {
	if _, err := e.disk.Lstat(abs); err == nil {
		return true
	}
	dir, name := path.Split(abs)
	made := e.Made(dir)
	if name == "" {
		return len(made) > 0
	}
	return slices.Contains(made, name)
}
