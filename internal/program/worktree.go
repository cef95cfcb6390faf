package program

// This file has the git commands that change or stage the files of the work tree.

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// gitCheckout tells a branch from paths. Without a -- before them, all operands
// but the first are paths, and that one too if no branch would have such a name.
func (p *parser) gitCheckout() {
	operands := p.operandTexts()
	revision, paths := "", operands
	switch {
	case p.has("--"):
		if i := slices.IndexFunc(p.Words, func(w Word) bool { return !w.Option && !w.Closed && w.Names == nil }); i >= 0 {
			revision = p.Words[i].Text
		}
	case len(operands) == 0 || p.hasAny("-b", "-B", "--orphan", "-t", "-d"):
		paths = nil
	case !p.hasAny("--ours", "--theirs") && !p.isPath(operands[0]):
		revision, paths = operands[0], operands[1:]
		p.roles = []operand{{role: roleWord}, {roleEdit, true}}
	default:
		p.roles = []operand{{roleEdit, true}}
	}
	if len(paths) == 0 && !p.hasAny("-p", "--pathspec-from-file") {
		p.switchesTo(operands)
		return
	}
	p.discardsPaths(revision, paths)
}

// isPath guesses whether an operand is a path, and not a branch or a tag. OnDisk can correct the guess.
func (p *parser) isPath(operand string) bool {
	if among(".* /* */ :*", operand) || strings.Contains(operand, "*") || strings.Contains(operand, unknown.File) {
		return true
	}
	ending := strings.TrimPrefix(path.Ext(operand), ".")
	hasEnding := len(ending) > 1 && strings.Trim(ending, lowerCase) == "" && !strings.Contains(operand, "..")
	if !hasEnding {
		p.guess = pathGuess{p.inDir(operand), false}
	} else if folder, _, ok := strings.Cut(operand, "/"); ok { // release/next.js; the file itself may be deleted
		p.guess = pathGuess{p.inDir(folder), true}
	}
	return hasEnding != p.guessedWrong
}

func (p *parser) gitSwitch() { p.switchesTo(p.operandTexts()) }

// switchesTo notes a checkout of a branch. A new one that starts here leaves the files as they are.
func (p *parser) switchesTo(operands []string) {
	p.switches(operands)
	if p.has("-f") {
		p.spellInFull("reset", "--hard")
		p.spellInFull(append([]string{"checkout", "-f"}, operands...)...)
	} else if len(operands) == 0 {
		p.Traits &^= RewritesTree
	}
}

func (p *parser) gitRestore() {
	if p.has("-S") && !p.has("-W") {
		p.Traits &^= Destructive | RewritesTree
		return
	}
	p.roles = []operand{{roleEdit, true}}
	p.discardsPaths(p.value("-s", ""), p.operandTexts())
}

// discardsPaths notes that files are replaced with those of a revision or of the index, in each way to say so.
func (p *parser) discardsPaths(revision string, paths []string) {
	p.Traits |= Destructive
	checkout, restore := []string{"checkout"}, []string{"restore"}
	if revision != "" {
		checkout, restore = append(checkout, revision), append(restore, "--source", revision)
	}
	p.spellInFull(slices.Concat(checkout, []string{"--"}, paths)...)
	p.spellInFull(slices.Concat(checkout, paths)...)
	p.spellInFull(slices.Concat(restore, paths)...)
	if revision == "HEAD" {
		p.discardsPaths("", paths)
	}
}

// pathspec returns the folder or file at which one of git's pathspecs begins, and the part
// of it that the pathspec takes. It returns no folder for a pathspec that leaves files out,
// unless all do: then git starts from the command's folder.
func (p *parser) pathspec(spec string) (string, *Tree) {
	operands := p.operandTexts()
	if isExclusion(spec) {
		if slices.ContainsFunc(operands, func(other string) bool { return !isExclusion(other) }) {
			return "", nil
		}
		spec = "."
	}
	var excluded []string
	if !fromTop(spec) {
		excluded = exclusions(operands)
	}
	if magic, rest, ok := strings.Cut(spec, ")"); ok && strings.HasPrefix(magic, ":(") {
		spec = rest
	}
	if spec = strings.TrimPrefix(spec, ":/"); spec == "" {
		spec = "."
	}
	folder, wildcard := spec, strings.IndexAny(spec, "*?")
	if wildcard >= 0 {
		folder = path.Clean(spec[:strings.LastIndexByte(spec[:wildcard], '/')+1])
	}
	tree := p.tree(folder)
	all := tree.Pick
	tree.Pick = func(name string, isDir bool, ignored func() bool) Choice {
		leavesOut := func(pattern string) bool { return glob.Text(pattern, path.Join(folder, name)) }
		if path.Base(name) == ".git" || slices.ContainsFunc(excluded, leavesOut) {
			return Choice{}
		}
		choice := all(name, isDir, ignored)
		if wildcard >= 0 {
			choice.Picked = choice.Picked && !isDir && glob.Text(path.Clean(spec), path.Join(folder, name))
		}
		return choice
	}
	return folder, tree
}

func isExclusion(spec string) bool { return among(":!* :^* :(*exclude*", spec) }

// exclusions returns the patterns of the pathspecs that leave files out, as far as they are plain and known.
func exclusions(specs []string) (patterns []string) {
	for _, spec := range specs {
		for _, magic := range []string{":!", ":^", ":(exclude)"} {
			if pattern, ok := strings.CutPrefix(spec, magic); ok && !unknown.In(pattern) {
				patterns = append(patterns, path.Clean(pattern))
			}
		}
	}
	return patterns
}

// fromTop reports whether a pathspec starts at the root of the work tree, and not in the command's folder.
func fromTop(spec string) bool { return among(":/* :(top* :(*,top*", spec) }

// gitAdd notes the files that git add may stage without their being named.
func (p *parser) gitAdd() {
	if p.hasAny("-u", "-n", "-p") {
		return
	}
	specs := p.operandTexts()
	for _, pattern := range exclusions(specs) {
		p.filters = append(p.filters, nameFilter{roleExclude, pattern})
	}
	takesAll := p.has("-A") || len(specs) > 0
	if takesAll && len(specs) == len(p.filters) {
		specs = []string{":/"}
	}
	for _, spec := range specs {
		if folder, tree := p.pathspec(spec); folder != "" {
			tree.Hint = "':!%s'"
			p.add(Use{Kind: Stages, Text: folder, Tree: tree, Implicit: fromTop(spec)})
		}
	}
}

func (p *parser) gitClean() {
	if p.Has(dry) {
		return
	}
	operands, rm := p.operandTexts(), []string{"rm", "-f"}
	if p.has("-d") {
		rm = append(rm, "-r")
	}
	if p.hasAny("-x", "-X") {
		p.cleansIgnored(operands)
	}
	if !p.has("-X") {
		p.cleansUntracked(operands)
	}
	if len(operands) == 0 {
		operands = []string{Found(".")}
	}
	p.Also = append(p.Also, append(rm, operands...))
}

// cleansUntracked adds the files in the named folders that git does not ignore. Those that it tracks stay.
func (p *parser) cleansUntracked(folders []string) {
	filters := p.filters
	tree := &Tree{Hint: "-e '%s'", Pick: func(name string, isDir bool, ignored func() bool) Choice {
		goes := !spared(filters, name, isDir) && !ignored()
		return Choice{Picked: goes, Enters: goes}
	}}
	for _, folder := range folders {
		p.add(Use{Kind: Edits, Text: folder, Tree: tree})
	}
}

// spared reports whether git clean leaves a file alone, whatever else holds for it.
func spared(excludes []nameFilter, name string, isDir bool) bool {
	excluded := name != "" && slices.ContainsFunc(excludes, func(f nameFilter) bool { return f.names(".", name, isDir) })
	return excluded || path.Base(name) == ".git"
}

// cleansIgnored adds the ignored files that git clean -x removes, such as a .env.
func (p *parser) cleansIgnored(folders []string) {
	if len(folders) == 0 {
		folders = []string{"."}
	}
	filters := p.filters
	tree := &Tree{Hint: "-e '%s'", Whole: true, Pick: func(name string, isDir bool, ignored func() bool) Choice {
		kept := spared(filters, name, isDir)
		goes := name != "" && !kept && ignored()
		return Choice{Picked: goes, Enters: !goes && !kept}
	}}
	if p.has("-X") { // there -e adds to what goes
		filters = nil
	}
	for _, folder := range folders {
		p.add(Use{Kind: Edits, Text: folder, Tree: tree})
	}
}
