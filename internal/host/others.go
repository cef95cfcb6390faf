package host

// A hook of the user's may rewrite a command too. A host then runs only one of the
// new commands, or one made from the other, and the prefix may be lost. Nothing tells
// such a hook from one that only looks, so planke goes by whether there is any.

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/host/spec"
)

// OtherHookIn returns a JSON file that has a hook other than planke's for the shell's
// tool and one of the events, or "". The paths are as for [Glob].
func OtherHookIn(paths []string, tool string, events ...string) string {
	for _, file := range Glob(paths...) {
		hooks, _ := Setting[Object](file, "hooks")
		for _, event := range events {
			if hasOtherHook(hooks[event], tool) {
				return file
			}
		}
	}
	return ""
}

// hasOtherHook looks through a list of hooks, or of groups of them.
func hasOtherHook(list any, tool string) bool {
	items, _ := list.([]any)
	return slices.ContainsFunc(items, func(item any) bool {
		fields, _ := item.(Object)
		switch {
		case !mayMatch(Text(fields, "matcher"), tool):
			return false
		case fields["hooks"] != nil:
			return hasOtherHook(fields["hooks"], tool)
		}
		return !startsPlanke(Text(fields, "command") + Text(fields, "bash"))
	})
}

// mayMatch reports whether a hook's matcher takes in a tool, or is no regular expression.
func mayMatch(matcher, tool string) bool {
	if matcher == "" {
		return true
	}
	matches, err := regexp.MatchString("(?i)"+matcher, tool)
	return matches || err != nil
}

// startsPlanke reports whether a hook's command is planke's, for any host.
func startsPlanke(command string) bool {
	return slices.ContainsFunc(spec.All(), func(h *spec.Host) bool {
		return HookCommand{Host: h.Name}.Entry(command).Program != ""
	})
}

// Glob returns the files that the paths name. A pattern begins at the first part that
// begins with *, so the folders before it can have any character in their names.
func Glob(paths ...string) (files []string) {
	for _, path := range paths {
		dir, pattern, wild := strings.Cut(path, "/*")
		if !wild {
			files = append(files, path)
			continue
		}
		names, _ := fs.Glob(os.DirFS(dir), "*"+pattern) // the patterns are sound
		for _, name := range names {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}
