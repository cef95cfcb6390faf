package program

import (
	"path"
	"slices"
	"strings"
)

// Running returns the command that a live process is, given its arguments. That is
// the script or module of an interpreter or a shell, if it has an entry: npm ci for
// node /usr/lib/node_modules/npm/bin/npm-cli.js ci. Otherwise it is Parse(argv).
func Running(argv []string) *Invocation {
	if len(argv) == 0 {
		return Parse([]string{""})
	}
	inv := Parse(untitled(argv))
	for range maxSubs {
		inner := inv.interpreted()
		if inner == nil {
			break
		}
		inv = Parse(inner)
	}
	return inv
}

// untitled returns the arguments of a process that has replaced them with a title, as npm does.
func untitled(argv []string) []string {
	words := strings.Fields(argv[0])
	blanked := !slices.ContainsFunc(argv[1:], func(arg string) bool { return arg != "" })
	if blanked && len(words) > 0 && lookup(words[0]) != nil {
		return words
	}
	return argv
}

// interpreted returns the listed program that an interpreter or a shell runs, with its arguments, or nil.
func (inv *Invocation) interpreted() []string {
	last := len(inv.Uses) - 1
	if !inv.Has(Interpreter|Shell) || last < 0 || inv.Uses[last].Kind != Runs || inv.Uses[last].Door {
		return nil
	}
	args := inv.Uses[last].Args
	if name := scriptProgram(args[0]); name != "" {
		return append([]string{name}, args[1:]...)
	}
	return nil
}

// scriptProgram returns the listed program that a script file is, or "". A file in
// an installed JavaScript package goes by the name of the package.
func scriptProgram(file string) string {
	base := path.Base(file)
	names := []string{base}
	folder, installed := packageFolder(file)
	switch stem := strings.TrimSuffix(base, path.Ext(base)); {
	case stem == "npx-cli":
		names = []string{"npx"}
	case stem == "__pip-runner__":
		names = []string{"pip"}
	case folder == "corepack":
		names = []string{stem}
	case installed:
		names = []string{folder, strings.TrimSuffix(folder, "-cli")}
	case strings.HasSuffix(base, ".phar"):
		names = append(names, stem)
	case among("org.gradle.* gradle-wrapper.jar gradle-*-main-*.jar", base):
		names = []string{"gradle"}
	case among("org.codehaus.plexus.classworlds.* org.apache.maven.*", base):
		names = []string{"mvn"}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return lookup(name) != nil }); i >= 0 {
		return names[i]
	}
	return ""
}

// packageFolder returns the name of the JavaScript package that a file is installed in.
// For a scoped package such as @sentry/cli that is the scope.
func packageFolder(file string) (name string, installed bool) {
	for _, store := range []string{"node_modules/", "/corepack/v1/", ".yarn/releases/"} {
		if i := strings.LastIndex(file, store); i >= 0 {
			name, rest, _ := strings.Cut(file[i+len(store):], "/")
			if scope, ok := strings.CutPrefix(name, "@"); ok {
				if name, _, _ = strings.Cut(rest, "/"); name == "cli" {
					name = scope
				}
			}
			if name == ".bin" {
				name = rest
			}
			return strings.TrimSuffix(strings.TrimSuffix(name, ".cjs"), "-tools"), true
		}
	}
	return "", false
}
