package shell

import (
	"path"

	"github.com/leitplanke/planke/internal/program"
)

func pickAll(string, bool, func() bool) program.Choice {
	return program.Choice{Picked: true, Enters: true}
}

func notIgnored() bool { return false }

// picks reports whether a program takes a file of a tree, and the folders above it.
func picks(tree *program.Tree, name string, isDir bool) bool {
	for ; name != "" && name != "."; name, isDir = path.Dir(name), true {
		if !tree.Pick(name, isDir, notIgnored).Picked {
			return false
		}
	}
	return true
}

// below returns the part of a tree that is in one of its folders.
func below(tree *program.Tree, folder string) *program.Tree {
	part := *tree
	part.Pick = func(name string, isDir bool, ignored func() bool) program.Choice {
		return tree.Pick(path.Join(folder, name), isDir, ignored)
	}
	return &part
}

// both returns what is left of a tree after a second program has picked from it.
func both(first, second *program.Tree) *program.Tree {
	left := *first
	left.Pick = func(name string, isDir bool, ignored func() bool) program.Choice {
		x, y := first.Pick(name, isDir, ignored), second.Pick(name, isDir, ignored)
		eitherUnsure := x.Unsure || y.Unsure
		return program.Choice{Picked: x.Picked && y.Picked, Unsure: eitherUnsure, Enters: x.Enters && y.Enters}
	}
	return &left
}

// unsure returns a tree in which each file may or may not be picked.
func unsure(tree *program.Tree) *program.Tree {
	return both(tree, &program.Tree{Pick: func(string, bool, func() bool) program.Choice {
		return program.Choice{Picked: true, Unsure: true, Enters: true}
	}})
}
