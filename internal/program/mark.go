package program

// This file works out the marks: what a command puts at stake.

import (
	"slices"
	"strings"
)

// The verbs of network clients. There are too many clients, with too many
// subcommands, to mark each; but nearly all name them alike.
const (
	irreversibleVerbs = "delete del destroy remove rm rmi rb terminate purge prune drop reset wipe flush flushall " +
		"flushdb truncate erase uninstall revoke deploy redeploy publish unpublish promote rollback apply merge"
	readingVerbs = "list ls get describe show view status logs info diff"
)

// irreversibleTasks are the subcommands that mean the same in nearly every program, so that they need no entry.
const irreversibleTasks = "deploy publish db:drop db:reset db:wipe db:push db:seed db:migrate db:rollback " +
	"migrat*:fresh migrat*:refresh migrat*:reset migrat*:rollback migrat*:down migrat*:up migrat*:latest migration:run"

// settleMarks works out the marks from those in the data and from what the command line does.
func (p *parser) settleMarks() {
	p.markByName()
	if p.Has(Utility|Free|Transparent) && !p.Has(NetworkClient) {
		p.Traits |= ReadsOnly
	}
	if p.Traits &^= p.withdrawn; p.withdrawn&Irreversible != 0 {
		p.Traits &^= Destructive
	}
	if p.Has(dry) {
		p.Traits &^= Destructive | Irreversible | Global | RewritesTree | Removes
	}
	if p.Has(Irreversible) {
		p.Traits |= Destructive
	}
	if p.Has(ReadsOnly) {
		p.Traits = p.Traits&^(ThroughDaemon|Global) | ChangesOnlyFiles
	}
	if p.Has(Destructive|RewritesTree) || slices.ContainsFunc(p.Uses, Use.changes) {
		p.Traits &^= ReadsOnly
	}
	if p.Has(NetworkClient) && !p.Has(ReadsOnly) {
		p.Traits &^= ChangesOnlyFiles
	}
	if p.Has(Irreversible|Global|Signals) || slices.ContainsFunc(p.Uses, Use.unforeseen) {
		p.Traits &^= ReadsOnly | ChangesOnlyFiles
	}
}

// markedNames returns the marks that the program and its subcommands give by name.
func (p *parser) markedNames() (all []markedNames) {
	if p.Has(targets) { // the script in npm run ls is not npm ls
		return p.entry.marked
	}
	for _, e := range p.entered {
		all = append(all, e.marked...)
	}
	return all
}

// markByName adds the marks that follow from the names of the subcommands and tasks.
func (p *parser) markByName() {
	names := slices.Concat(p.subNames, p.tasks)
	for _, m := range p.markedNames() {
		if slices.ContainsFunc(names, func(name string) bool { return among(m.patterns, name) }) {
			p.Traits |= m.mark
		}
	}
	switch {
	case !p.Listed && p.head == 2 && among(irreversibleTasks, p.Args[1]):
		p.Traits |= Irreversible
	case !p.Has(targets) && len(p.tasks) > 0 && p.tasks[0] == "deploy": // ng deploy; a script is judged as it runs
		p.Traits |= Irreversible
	case p.Has(NetworkClient) && irreversibleVerb(names):
		p.Traits |= Irreversible
	}
}

// irreversibleVerb reports whether the first verb in names such as delete-bucket or pg:reset is irreversible.
func irreversibleVerb(names []string) bool {
	for _, name := range names {
		for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == ':' || r == '-' }) {
			if among(readingVerbs, word) {
				return false
			}
			if among(irreversibleVerbs, word) {
				return true
			}
		}
	}
	return false
}

// onlyInforms reports whether the command asks a listed program for nothing but its help or its version.
func (p *parser) onlyInforms() bool {
	if !p.Listed || p.launching || len(p.Words) == 0 {
		return false
	}
	last := &p.Words[len(p.Words)-1]
	if p.Has(NetworkClient) && len(p.Uses) == 0 && len(p.subs) > 0 { // gh api graphql --help
		return last.Option && last.Text == "--help" && !last.Valued
	}
	if len(p.Words) != len(p.subs)+1 || len(p.Args) != len(p.Words)+1 {
		return false
	}
	asksVersion := last.Is("--version") && len(p.subs) == 0
	help := p.entered[0].option("--help", false) // git's -h holds for its subcommands too
	isAlias := last.Names == nil && help != nil && slices.Contains(help.names, last.Text)
	asks := last.Is("--help") || isAlias || asksVersion
	return asks && last.Option && !last.Valued
}

// inform takes all effects from such a command. A program of the project may still load the project.
func (p *parser) inform() {
	p.Uses, p.Also, p.Akin = nil, nil, nil
	if p.Traits &^= marks | Removes | Signals; !strings.Contains(p.Args[0], "/") {
		p.Traits |= ReadsOnly | ChangesOnlyFiles
	}
}

// changes reports whether the use changes a file.
func (u Use) changes() bool {
	return slices.Contains([]Kind{Edits, Makes, Copies, Moves, Links, Patches, MayEdit}, u.Kind)
}

// unforeseen reports whether the use lets a program do more than its entry says.
func (u Use) unforeseen() bool { return u.Kind == Taints || u.Kind == Obscures || u.Kind == CallsAlias }

// Script returns the package script or the target that a runner is given, or "".
func (inv *Invocation) Script() string {
	switch {
	case inv.Has(scripts) && inv.inner != nil:
		return inv.inner[0]
	case inv.Has(targets) && len(inv.tasks) > 0:
		return inv.tasks[0]
	}
	return ""
}

// ScriptDir returns the folder whose package has the Script, as seen from the command's
// folder. It is not known if an option such as --workspace or --filter chooses the package.
func (inv *Invocation) ScriptDir() (dir string, known bool) { return inv.dir, !inv.Has(relocated) }
