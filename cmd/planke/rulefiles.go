package main

// What the commands that write and check rule files share.

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/git"
)

// loadConfig loads the rules of a folder as written, with another file in place
// of the project's if instead is set.
func loadConfig(dir, instead string) (*config.Config, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	return config.Load(config.Options{Dir: dir, Root: git.Root(dir), Instead: instead}), nil
}

// warnOfNoRules is for whoever is in the wrong folder, or has misnamed the file.
func warnOfNoRules(cfg *config.Config) {
	if len(cfg.Files)+len(cfg.Agents()) == 0 {
		warnf("no rules apply here, since there is no opencode.json; `planke init` writes one")
	}
}

// existingFile returns the absolute path of a file, as loadConfig would spell it.
func existingFile(name string) (string, error) {
	if _, err := os.Stat(name); err != nil {
		return "", err
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// shortPath returns a path from the working folder, if it lies in that.
func shortPath(path string) string {
	dir, _ := os.Getwd() // without it the path stays long
	if dir, err := filepath.EvalSymlinks(dir); err == nil {
		return strings.TrimPrefix(path, dir+"/")
	}
	return path
}

// applyChanges writes each change and shows its diff.
func applyChanges(diffs *os.File, changes ...atomicfile.Change) error {
	for _, c := range changes {
		if err := c.Apply(); err != nil {
			return err
		}
		printDiff(diffs, c)
	}
	return nil
}

func printDiff(to *os.File, c atomicfile.Change) {
	fmt.Fprint(to, atomicfile.Diff(shortPath(c.Path), config.Decode(c.Old), config.Decode(c.New)))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
