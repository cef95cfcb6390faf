package program

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// A Tree is the part of a folder that a program works on.
type Tree struct {
	// Pick says what becomes of a file or folder, given its path below the
	// start and a way to ask whether ignore files name it.
	Pick func(name string, isDir bool, ignored func() bool) Choice

	Follows bool   // the program follows symlinks
	Whole   bool   // with a folder that is picked goes all that is in it
	Hint    string // how to leave out a file, whose name takes the place of %s
}

// A Choice is what a program does with one file or folder.
type Choice struct {
	Picked bool
	Unsure bool // it is picked only if a test holds that planke does not make
	Enters bool
}

// A nameFilter is one option that narrows a search.
type nameFilter struct {
	role    role
	pattern string
}

// tree returns what the program takes of a folder, or nil if it does not
// descend. Where that is one folder, filters may name files by way of it.
func (p *parser) tree(folders ...string) *Tree {
	if !p.Has(deep) {
		return nil
	}
	traits, filters, folder := p.Traits, p.filters, "."
	if len(folders) == 1 {
		folder = folders[0]
	}
	tree := &Tree{Follows: traits&follows != 0}
	tree.Pick = func(name string, isDir bool, ignored func() bool) Choice {
		keep := name == "" || passes(filters, folder, name, isDir, func(typed bool) bool {
			if traits&hidden != 0 && !typed && path.Base(name)[0] == '.' {
				return true
			}
			return traits&ignores != 0 && ignored()
		})
		return Choice{Picked: keep, Enters: keep}
	}
	for _, o := range p.entry.options {
		switch name := o.names[len(o.names)-1]; {
		case tree.Hint != "":
		case slices.Contains(o.values, roleExclude):
			tree.Hint = name + " '%s'"
		case slices.Contains(o.values, roleGlob):
			tree.Hint = name + " '!%s'"
		}
	}
	return tree
}

// passes applies the filters, of which the last that matches wins. As in
// ripgrep, a glob that names a file brings it back even if it is skipped, and
// a type brings back a hidden one.
func passes(filters []nameFilter, folder, name string, isDir bool, skipped func(typed bool) bool) bool {
	narrowed, typed, ofType := false, false, no
	if slices.ContainsFunc(filters, func(f nameFilter) bool {
		if f.role != roleRescue {
			return false
		}
		return isDir || unknown.In(f.pattern) || f.names(folder, name, isDir)
	}) {
		return true
	}
	for i, f := range slices.Backward(filters) {
		pattern, negated := strings.CutPrefix(f.pattern, "!")
		whole := path.Join(folder, name)
		if f.role == roleFoldedGlob {
			f.role, pattern, whole = roleGlob, strings.ToLower(pattern), strings.ToLower(whole)
		}
		switch {
		case unknown.In(pattern) || strings.Count(pattern, "{") > maxAlternatives:
			includes := f.role == roleGlob && !negated
			if includes || f.role == roleInclude {
				return true
			}
		case f.role == roleGlob:
			matches := func(p string) bool { return glob.Ignore(p, strings.TrimPrefix(whole, "/"), isDir) }
			if slices.ContainsFunc(alternatives(pattern), matches) {
				return !negated
			}
			narrowed = narrowed || !negated
		case f.role == roleType:
			typed, ofType = true, max(ofType, hasType(name, pattern))
		case f.role == roleInclude && !isDir:
			if glob.Path(f.pattern, path.Base(name)) {
				return !skipped(false)
			}
			narrowed = narrowed || i == slices.IndexFunc(filters, func(f nameFilter) bool { return f.role != rolePrune })
		case f.role == roleExclude, f.role == rolePrune && isDir:
			if f.names(folder, name, isDir) {
				return false
			}
		}
	}
	leftOut := narrowed || typed != (ofType != no)
	if leftOut && !isDir {
		return false
	}
	return !skipped(ofType == yes && !isDir)
}

// names reports whether the filter matches a file, by its path below the folder or by way of it.
func (f nameFilter) names(folder, name string, isDir bool) bool {
	return glob.Ignore(strings.TrimPrefix(f.pattern, "./"), name, isDir) ||
		glob.Text(f.pattern, folder+"/"+name) || glob.Text(f.pattern, path.Join(folder, name))
}

// maxAlternatives is how many braces a glob may have and still narrow a search.
const maxAlternatives = 3

// alternatives expands the braces of a glob such as *.{js,ts}.
func alternatives(pattern string) []string {
	before, rest, _ := strings.Cut(pattern, "{")
	inside, after, ok := strings.Cut(rest, "}")
	if !ok {
		return []string{pattern}
	}
	var all []string
	for choice := range strings.SplitSeq(inside, ",") {
		all = append(all, alternatives(before+choice+after)...)
	}
	return all
}

// hasType says whether a file is of one of ripgrep's types.
func hasType(name, fileType string) truth {
	if endings := TypeEndings(fileType); endings != nil {
		return truthOf(slices.Contains(endings, strings.TrimPrefix(path.Ext(name), ".")))
	}
	if fileType == "sh" && path.Ext(name) == ".env" {
		return yes // from ripgrep 14 on
	}
	return maybe
}

// TypeEndings returns the endings of one of ripgrep's common file types, or nil.
func TypeEndings(fileType string) []string {
	endings := fileType
	switch fileType {
	case "go", "lua", "swift", "vue", "svelte", "dart", "zig":
	case "py", "python":
		endings = "py pyi"
	case "js":
		endings = "js jsx cjs mjs vue"
	case "ts", "typescript":
		endings = "ts tsx cts mts"
	case "java":
		endings = "java jsp jspx properties"
	case "sql":
		endings = "sql psql"
	case "scala":
		endings = "scala sbt"
	case "rust":
		endings = "rs"
	case "c", "cpp":
		endings = "c h C H cc hh cpp hpp cxx hxx inl in cats"
	case "md", "markdown":
		endings = "md markdown mdown mdwn mkd mkdn mdx"
	case "php":
		endings = "php php3 php4 php5 php7 php8 pht phtml"
	case "ruby":
		endings = "rb rbw rake ru gemspec"
	case "yaml":
		endings = "yaml yml"
	case "json", "toml":
		endings += " lock sarif"
	case "css":
		endings = "css scss"
	case "html":
		endings = "htm html ejs"
	default:
		return nil
	}
	return strings.Fields(endings)
}

// mirror adds what a program such as rsync --delete removes from a local target.
func (p *parser) mirror() {
	if !p.Has(mirrors) || p.Has(dry) {
		return
	}
	if p.into == "" { // on another machine
		p.Traits |= Irreversible
		return
	}
	if filters := p.filters; slices.Contains(p.Args, "--delete-excluded") {
		p.filters = nil
		defer func() { p.filters = filters }()
	}
	for _, source := range p.written {
		folder := p.into
		source = source[strings.LastIndexAny(source, ":/")+1:]
		if !p.Has(exact) && strings.Trim(source, ".") != "" {
			folder = path.Join(folder, source)
		}
		p.add(Use{Kind: Edits, Text: folder, Tree: p.tree(folder)})
	}
	p.Also = append(p.Also, []string{"rm", Found(p.into)})
}
