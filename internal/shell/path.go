package shell

// Finding out which program a command starts.

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
)

// parseCommand reads a command line. The main script of an installed package, such
// as node_modules/vercel/dist/index.js, is read as that package's program.
func parseCommand(args []string) *program.Invocation {
	inv := program.Parse(args)
	if inv.Listed || !strings.Contains(args[0], "/") {
		return inv
	}
	running := program.Running(slices.Concat([]string{"node"}, args))
	if len(running.Args) != len(args) {
		return inv
	}
	running.Args, running.Plain = args, slices.Concat(args[:1], running.Plain[1:])
	return running
}

// findProgram sets c.Program to the name by which PATH gives the program, if it
// does: git for /usr/bin/git, and rm for RM where the disk ignores case.
func (a *analyzer) findProgram(c *Command) {
	folder, name := path.Split(c.Args[0])
	if a.IgnoreCase && !c.Listed {
		if actual := a.realName(name); actual != name {
			name, c.Program = actual, folder+actual
			c.Invocation = program.Parse(slices.Concat([]string{c.Program}, c.Args[1:]))
		}
	}
	if folder == "" {
		return
	}
	if given, err := a.Disk.Stat(absolute(c.Dir, c.Program)); err == nil {
		if onPath, err := a.Disk.Stat(a.lookPath(name)); err == nil && os.SameFile(given, onPath) {
			c.Program = name
		}
	}
}

// realName returns a program's name in the letter case that it has on the disk.
func (a *analyzer) realName(name string) string {
	if lower := strings.ToLower(name); program.Parse([]string{lower}).Listed {
		return lower
	}
	file := a.lookPath(name)
	if file == "" {
		return name
	}
	entries, _ := a.Disk.ReadDir(path.Dir(file)) // without them, the name stays as it is
	a.spend(len(entries))
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
		return name
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); i >= 0 {
		return entries[i].Name()
	}
	return name
}

// lookPath returns the file that the agent's PATH gives for a name, or "".
func (a *analyzer) lookPath(name string) string {
	for folder := range strings.SplitSeq(a.Getenv("PATH"), ":") {
		if !path.IsAbs(folder) {
			continue
		}
		if info, err := a.Disk.Stat(folder + "/" + name); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return folder + "/" + name
		}
	}
	return ""
}
