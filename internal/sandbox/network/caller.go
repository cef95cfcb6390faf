package network

import (
	"iter"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// A caller is the process that connects. Nothing is read of it until a rule needs to know.
type caller struct {
	own     func() *program.Invocation
	lineage func() []*program.Invocation // itself, its parent and so on, within the command

	// chosen says that it or a parent was approved or chosen when it started, whatever the call is.
	chosen func() bool
}

func (g *Gate) callerOf(p linux.Process) *caller {
	c := newCaller(func(yield func([]string) bool) {
		for p := range p.Lineage() {
			if p == self() || !yield(p.Args()) {
				return
			}
		}
	})
	c.chosen = sync.OnceValue(func() bool { return g.call.ChosenProcess(p) })
	return c
}

func self() linux.Process { return linux.Process(os.Getpid()) }

// newCaller returns the caller with some command lines, its own first.
func newCaller(lines iter.Seq[[]string]) *caller {
	return &caller{
		chosen: func() bool { return false },
		own: sync.OnceValue(func() *program.Invocation {
			for args := range lines {
				return program.Running(args)
			}
			return program.Running(nil)
		}),
		lineage: sync.OnceValue(func() (lineage []*program.Invocation) {
			for args := range lines {
				lineage = append(lineage, program.Running(args))
			}
			return lineage
		}),
	}
}

// nobody returns the caller of a lookup, which the stub does not know.
func nobody() *caller { return newCaller(func(func([]string) bool) {}) }

// name returns the program's name. One that is not listed may have made its arguments a title.
func (c *caller) name() string {
	inv := c.own()
	first, _, _ := strings.Cut(inv.Args[0], " ")
	switch {
	case first == "":
		return "a program"
	case inv.Listed:
		return inv.Names[0]
	}
	return path.Base(first)
}

// downloads returns the ecosystem from which the caller downloads, or "". If it
// is ssh and does so for git, logins are the hosts that git has asked for.
func (c *caller) downloads() (ecosystem string, logins []string) {
	if ecosystem := c.own().Downloads(); ecosystem != "" || !carriesGit(c.own()) {
		return ecosystem, nil
	}
	for _, inv := range c.lineage() {
		switch {
		case inv.Downloads() == gitEcosystem, fetchesLargeFiles(inv):
			return gitEcosystem, logins
		case inv.Names[0] == "ssh":
			logins = append(logins, inv.Hosts()...)
		case !carriesGit(inv) && !runsShellText(inv):
			return "", nil
		}
	}
	return "", nil
}

// carriesGit reports whether a program is one through which git may talk to a remote.
func carriesGit(inv *program.Invocation) bool {
	startsHelper := inv.Names[0] == "git" && len(inv.Args) > 1 && strings.HasPrefix(inv.Args[1], "remote-")
	return startsHelper || named(inv.Args[0], "ssh git-remote-* git-lfs")
}

// fetchesLargeFiles reports whether a program is Git LFS at work for a checkout.
func fetchesLargeFiles(inv *program.Invocation) bool {
	return named(inv.Args[0], "git-lfs") && len(inv.Args) > 1 &&
		slices.Contains([]string{"filter-process", "smudge", "fetch", "pull"}, inv.Args[1])
}

// runsShellText reports whether a program is sh -c, with which one program starts its helper.
func runsShellText(inv *program.Invocation) bool {
	return inv.Has(program.Shell) && slices.Contains(inv.Args, "-c")
}

// isClient reports whether the caller is a network client or a helper of one. A
// script that the client starts, such as git's hook, is neither.
func (c *caller) isClient() bool {
	for _, inv := range c.lineage() {
		if inv.Has(program.NetworkClient) {
			return true
		}
		if inv.Has(program.Shell) && !runsShellText(inv) {
			return false
		}
	}
	return false
}

// urls returns those that the caller was given to fetch.
func (c *caller) urls() (urls []string) {
	for _, use := range c.own().Uses {
		if use.Kind == program.Fetches {
			urls = append(urls, use.Text)
		}
	}
	return urls
}
