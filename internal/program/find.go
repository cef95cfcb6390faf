package program

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// Found returns the word that stands for each path that a program lists in a folder.
func Found(folder string) string { return strings.TrimSuffix(folder, "/") + "/" + unknown.File }

// A findTest is a part of find's expression.
type findTest func(*findFile) truth

// A truth has three values, so that && is min and || is max.
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// A findFile is one file on its way through the expression.
type findFile struct {
	path    string
	isDir   bool
	sure    truth // whether the test at hand is reached
	pruned  bool
	reached []truth // by action
}

// A finder reads find's expression.
type finder struct {
	args               []string
	actions            [][]string // each as written, -print included
	minDepth, maxDepth int
	nesting            int
}

// maxFindNesting is how deep the parentheses of an expression are followed.
const maxFindNesting = 100

func (p *parser) find() {
	args, follows := p.Args[1:], false
	p.next = len(p.Args)
	for len(args) > 0 && among("-H -L -P -E -X -s -x -d -O1 -O2 -O3 --", args[0]) {
		args, follows = args[1:], follows || args[0] == "-L"
	}
	n := slices.IndexFunc(args, func(arg string) bool { return among("-?* ( !", arg) })
	if n < 0 {
		n = len(args)
	}
	folders := args[:n]
	if n == 0 {
		folders = []string{"."}
	}
	first := len(p.Args) - len(args)
	for i, arg := range p.Args[1:] {
		p.Words = append(p.Words, Word{Text: arg, Arg: i + 1, Option: i+1 < first || i+1 >= first+n, Loose: true})
		p.Opaque = p.Opaque || unknown.In(arg)
	}
	f := finder{args: args[n:], maxDepth: -1}
	test := f.list()
	if len(f.actions) == 0 {
		test = both(test, f.action("-print"))
	}
	if f.nesting > maxFindNesting {
		why := "find's expression nests deeper than the limit of " + strconv.Itoa(maxFindNesting)
		p.add(Use{Kind: Obscures, Text: why})
	}
	for _, folder := range folders {
		p.path(roleName, folder)
		for i, action := range f.actions {
			tree := &Tree{Pick: f.picker(folder, test, i), Follows: follows, Hint: "! -name '%s'"}
			p.findAction(folder, action, tree)
		}
	}
}

func (p *parser) findAction(folder string, action []string, tree *Tree) {
	switch action[0] {
	case "-print", "-print0":
		p.add(Use{Kind: Lists, Text: folder, Tree: tree})
	case "-printf":
		if format := action[1]; among(`%[pP]\\[n0]`, format) {
			p.add(Use{Kind: Lists, Text: folder, Tree: tree, Implicit: format[1] == 'P'})
		}
	case "-delete":
		p.add(Use{Kind: Edits, Text: folder, Tree: tree})
		p.Traits |= Removes | Destructive
		p.Also = append(p.Also, []string{"rm", Found(folder)})
	case "-fprint", "-fprint0", "-fprintf", "-fls":
		p.path(roleEdit, action[len(action)-1])
	case "-exec", "-execdir", "-ok", "-okdir":
		p.runOnFound(folder, action[1:], tree)
	}
}

// runOnFound records a command that runs with {} replaced by each file of a tree.
func (p *parser) runOnFound(folder string, command []string, tree *Tree) {
	if len(command) == 0 {
		return
	}
	command = slices.Clone(command)
	for i := range command {
		command[i] = strings.ReplaceAll(command[i], "{}", Found(folder))
	}
	p.exact = true
	p.add(Use{Kind: Runs, Text: folder, Args: command, Tree: tree, Door: true})
}

func (f *finder) picker(folder string, test findTest, action int) func(string, bool, func() bool) Choice {
	return func(name string, isDir bool, _ func() bool) Choice {
		file, depth := findFile{path: folder, isDir: isDir, sure: yes, reached: make([]truth, len(f.actions))}, 0
		if name != "" {
			file.path, depth = strings.TrimSuffix(folder, "/")+"/"+name, strings.Count(name, "/")+1
		}
		if depth >= f.minDepth {
			test(&file)
		}
		reached := file.reached[action]
		return Choice{Picked: reached != no, Unsure: reached == maybe, Enters: !file.pruned && depth != f.maxDepth}
	}
}

func (f *finder) skip(names ...string) bool {
	found := len(f.args) > 0 && slices.Contains(names, f.args[0])
	if found {
		f.args = f.args[1:]
	}
	return found
}

func (f *finder) value() (value string) {
	if len(f.args) > 0 {
		value, f.args = f.args[0], f.args[1:]
	}
	return value
}

// list reads all that is left, passing over a ) or a comma out of place.
func (f *finder) list() findTest {
	tests := []findTest{f.or()}
	for f.skip(",", ")") {
		tests = append(tests, f.or())
	}
	return func(file *findFile) (t truth) {
		for _, test := range tests {
			t = test(file)
		}
		return t
	}
}

func (f *finder) or() findTest {
	test := f.and()
	for f.skip("-o", "-or") {
		test = not(both(not(test), not(f.and())))
	}
	return test
}

func (f *finder) and() findTest {
	test := constant(yes)
	for len(f.args) > 0 && !slices.Contains([]string{"-o", "-or", ")", ","}, f.args[0]) {
		if !f.skip("-a", "-and") {
			test = both(test, f.primary())
		}
	}
	return test
}

func constant(t truth) findTest { return func(*findFile) truth { return t } }

func not(test findTest) findTest { return func(file *findFile) truth { return yes - test(file) } }

func both(a, b findTest) findTest {
	return func(file *findFile) truth {
		first, sure := a(file), file.sure
		if first == no {
			return no
		}
		file.sure = min(sure, first)
		second := b(file)
		file.sure = sure
		return min(first, second)
	}
}

func (f *finder) action(words ...string) findTest {
	i := len(f.actions)
	f.actions = append(f.actions, words)
	result := yes
	if strings.HasPrefix(words[0], "-exec") || strings.HasPrefix(words[0], "-ok") {
		result = maybe
	}
	return func(file *findFile) truth {
		file.reached[i] = max(file.reached[i], file.sure)
		return result
	}
}

func (f *finder) primary() findTest {
	switch name := f.value(); name {
	case "!", "-not", "(":
		if f.nesting++; f.nesting > maxFindNesting {
			f.args = nil
			return constant(maybe)
		}
		var test findTest
		if name == "(" {
			test = f.or()
			f.skip(")")
		} else {
			test = not(f.primary())
		}
		if f.nesting <= maxFindNesting {
			f.nesting--
		}
		return test
	case "-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename":
		return nameTest(name, f.value())
	case "-type":
		types := f.value()
		return func(file *findFile) truth {
			own := "f"
			if file.isDir {
				own = "d"
			}
			return truthOf(unknown.In(types) || strings.Contains(types, own))
		}
	case "-mindepth":
		f.minDepth, _ = strconv.Atoi(f.value())
	case "-maxdepth":
		if depth, err := strconv.Atoi(f.value()); err == nil {
			f.maxDepth = depth
		}
	case "-prune":
		return func(file *findFile) truth {
			file.pruned = file.pruned || file.sure == yes
			return yes
		}
	case "-false":
		return constant(no)
	case "-true", "-depth", "-xdev", "-mount", "-follow", "-noleaf", "-daystart":
	case "-print", "-print0", "-delete", "-ls":
		return f.action(name)
	case "-printf", "-fprint", "-fprint0", "-fprintf", "-fls":
		return f.action(name, f.value())
	case "-exec", "-execdir", "-ok", "-okdir":
		words := []string{name}
		for len(f.args) > 0 && !f.skip(";") {
			if words[len(words)-1] == "{}" && f.skip("+") {
				break
			}
			words = append(words, f.value())
		}
		return f.action(words...)
	case "-empty":
		// An empty folder holds nothing to protect.
		return func(file *findFile) truth { return min(maybe, truthOf(!file.isDir)) }
	case "-readable", "-writable", "-executable", "-nouser", "-nogroup", "-quit":
		return constant(maybe)
	default:
		if strings.HasPrefix(name, "-") && len(f.args) > 0 && !among("-delete -exec -execdir", f.args[0]) {
			f.value()
		}
		return constant(maybe)
	}
	return constant(yes)
}

func nameTest(test, pattern string) findTest {
	if unknown.In(pattern) {
		return constant(maybe)
	}
	fold := test[1] == 'i'
	if fold {
		pattern = strings.ToLower(pattern)
	}
	return func(file *findFile) truth {
		name := file.path
		if test == "-name" || test == "-iname" {
			name = path.Base(name)
		}
		if fold {
			name = strings.ToLower(name)
		}
		return truthOf(glob.Text(pattern, name))
	}
}
