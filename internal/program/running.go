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
	name := path.Base(file)
	switch stem, pkg := strings.TrimSuffix(name, path.Ext(name)), packageOf(file); {
	case stem == "npx-cli":
		return "npx"
	case stem == "__pip-runner__":
		return "pip"
	case among("org.gradle.* gradle-wrapper.jar gradle-*-main-*.jar", name):
		return "gradle"
	case among("org.codehaus.plexus.classworlds.* org.apache.maven.*", name):
		return "mvn"
	case pkg == "corepack", strings.Contains(file, ".yarn/releases/"):
		name = stem
	case pkg == ".bin", pkg == "":
		if !isTool(name) && path.Ext(name) == ".phar" {
			name = stem
		}
	case strings.Contains(file, "/bin/"), among("cli index bin main vc", stem), strings.HasPrefix(path.Base(pkg), stem):
		return packageProgram(pkg)
	default: // a worker or a helper of the package
		return ""
	}
	if !isTool(name) {
		return ""
	}
	return name
}

// isTool reports whether a script of that name is the listed program. A script that is
// called test or install is not the system's utility.
func isTool(name string) bool {
	e := lookup(name)
	if e == nil {
		return false
	}
	return e.add&(Utility|Free|Transparent|ReadsOnly) == 0 || e.add&Removes != 0
}

// packageOf returns the name of the JavaScript package that a file is installed in, or "".
func packageOf(file string) string {
	for _, store := range []string{"node_modules/", "/corepack/v1/"} {
		if i := strings.LastIndex(file, store); i >= 0 {
			name, rest, _ := strings.Cut(file[i+len(store):], "/")
			if inScope, _, _ := strings.Cut(rest, "/"); strings.HasPrefix(name, "@") {
				name += "/" + inScope
			}
			return name
		}
	}
	return ""
}

// packageProgram returns the listed program that a package such as netlify-cli,
// firebase-tools or @railway/cli installs, or "".
func packageProgram(pkg string) string {
	name := path.Base(pkg)
	if scope, ok := strings.CutSuffix(pkg, "/cli"); ok {
		name = strings.TrimPrefix(scope, "@")
	}
	if pkg == "@wordpress/env" {
		name = "wp-env"
	}
	for _, name := range []string{name, strings.TrimSuffix(name, "-cli"), strings.TrimSuffix(name, "-tools")} {
		if isTool(name) {
			return name
		}
	}
	return ""
}
