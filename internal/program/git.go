package program

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// Settings of git, by what -c does with them. Any other is left in the command as it stands.
const (
	harmlessSettings = "color.* advice.* user.name user.email core.quotepath core.autocrlf core.safecrlf core.filemode core.abbrev " +
		"core.longpaths core.whitespace commit.gpgsign tag.gpgsign log.* status.* column.* grep.* i18n.* gc.auto init.defaultbranch " +
		"diff.renames diff.renamelimit diff.noprefix diff.mnemonicprefix diff.algorithm diff.context pull.rebase pull.ff merge.conflictstyle " +
		"diff.color* diff.submodule diff.ignoresubmodules core.eol core.ignorecase core.untrackedcache fetch.prune maintenance.auto"
	commandSettings = "core.pager pager.* core.editor sequence.editor core.fsmonitor core.sshcommand core.askpass core.gitproxy " +
		"core.alternaterefscommand diff.external diff.*.command diff.*.textconv *tool.*.cmd *tool.*.path filter.* merge.*.driver " +
		"credential*.helper gpg*.program interactive.difffilter remote.*.uploadpack remote.*.receivepack uploadpack.packobjectshook " +
		"browser.*.cmd man.*.cmd trailer.*.cmd trailer.*.command hook.*.command"
	loadingSettings = "core.hookspath include.path includeif.* init.templatedir protocol*.allow help.autocorrect core.worktree safe.directory"
)

func among(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if glob.Text(pattern, name) {
			return true
		}
	}
	return false
}

// gitSetting reads the value of -c or --config-env.
func (p *parser) gitSetting(arg string) {
	option := &p.Words[len(p.Words)-1]
	name, value, _ := strings.Cut(arg, "=")
	if option.Is("--config-env") {
		value = unknown.Text
	}
	key := strings.ToLower(name)
	alias, isAlias := strings.CutPrefix(key, "alias.")
	switch command := among(commandSettings, key); {
	case unknown.In(name):
		p.taint(option.Text)
	case isAlias:
		p.add(Use{Kind: WritesAlias, Text: alias, Args: []string{value}, Door: true})
	case among(harmlessSettings, key), command && inert(value):
		p.drop(option.Arg)
	case command:
		p.use(roleDoor, strings.TrimPrefix(value, "!"))
	case among(loadingSettings, key):
		p.taint(name)
	}
}

// gitAlias notes that a subcommand with no entry may be an alias.
func (p *parser) gitAlias(name string) {
	if !unknown.In(name) {
		p.add(Use{Kind: CallsAlias, Text: strings.ToLower(name), Args: p.Args[p.next:]})
	}
}

// git adds what the subcommands say in other ways than by options.
func (p *parser) git() {
	if len(p.subs) != 1 { // git stash apply is not git apply
		return
	}
	operands := p.operandTexts()
	switch p.entry.names[0] {
	case "push":
		for _, refspec := range operands {
			if strings.HasPrefix(refspec, "+") {
				p.imply("--force")
			}
			if len(refspec) > 1 && refspec[0] == ':' {
				p.imply("--delete")
			}
		}
		p.destinations()
		if len(operands) < 2 && !p.has("--tags") && !p.has("-d") || slices.ContainsFunc(operands, isHead) {
			p.add(Use{Kind: Pushes})
		}
	case "switch":
		p.switches(operands)
	case "branch":
		if (p.has("-m") || p.has("-M")) && len(operands) > 0 {
			p.switches(operands[len(operands)-1:])
		}
		if p.has("-d") && p.has("-f") {
			p.imply("-D")
		} else if p.has("-D") {
			p.imply("-d")
			p.imply("-f")
		}
	case "restore":
		if p.has("-W") {
			p.roles = []operand{{roleEdit, true}}
		}
	case "checkout":
		p.checkout(operands)
		if !p.has("--") && p.roles[0].role != roleEdit {
			p.switches(operands)
		}
	case "clean":
		if p.Traits&dry == 0 {
			rm := []string{"rm", "-f"}
			if p.has("-d") {
				rm = append(rm, "-r")
			}
			if p.has("-x") || p.has("-X") {
				p.cleansIgnored(operands)
			}
			if len(operands) == 0 {
				operands = []string{Found(".")}
			}
			p.Also = append(p.Also, append(rm, operands...))
		}
	case "apply", "am":
		if len(operands) == 0 && !slices.ContainsFunc([]string{"--abort", "--continue", "--skip", "--quit", "--show-current-patch"}, p.has) {
			operands = []string{""}
		}
		for _, file := range operands {
			p.patches(file, p.value("-p", "1"))
		}
	case "config":
		operands = slices.DeleteFunc(operands, func(s string) bool { return s == "set" })
		if file := p.given("-f"); file != nil && (len(operands) > 1 && operands[0] != "get" && !p.has("--get") && !p.has("--get-regexp") || p.has("--unset") || p.has("-e")) {
			p.path(roleEdit, file.Value)
		}
		if len(operands) == 2 && strings.HasPrefix(strings.ToLower(operands[0]), "alias.") {
			p.add(Use{Kind: WritesAlias, Text: strings.ToLower(operands[0][len("alias."):]), Args: operands[1:]})
		}
	}
}

// destinations lets a rule about git push origin main hold for each refspec that ends up there, such as HEAD:main.
func (p *parser) destinations() {
	for n := 1; n < len(p.operands); n++ {
		refspec := &p.Words[p.operands[n]]
		branch := strings.TrimPrefix(refspec.Text[strings.LastIndexByte(refspec.Text, ':')+1:], "+")
		if branch = strings.TrimPrefix(branch, "refs/heads/"); branch != refspec.Text {
			refspec.Names = []string{branch}
		}
		refspec.Loose = refspec.Loose || len(p.operands) > 2
	}
}

func isHead(refspec string) bool { return among("HEAD +HEAD @ +@", refspec) }

// switches notes the branch that an option creates, or else a lone operand.
func (p *parser) switches(operands []string) {
	for _, w := range p.Words {
		if w.Valued && !w.Global && among("-[bBcC] --create --force-create --orphan", w.Text) {
			operands = []string{w.Value}
		}
	}
	if len(operands) == 1 {
		p.add(Use{Kind: Switches, Text: operands[0]})
	}
}

// OnBranch lets a rule about git push origin main hold for a command that
// Pushes, given the branch that is checked out. The remote is taken to be origin.
func (inv *Invocation) OnBranch(branch string) {
	left := []string{"origin", branch}
	for i := range inv.Words {
		if w := &inv.Words[i]; !w.Option && isHead(w.Text) {
			w.Names, left = append(w.Names, branch), nil
		} else if !w.Option && !w.Is("push") && len(left) > 0 {
			left = left[1:]
		}
	}
	for _, text := range left {
		inv.Words = append(inv.Words, Word{Text: text, Arg: len(inv.Args) - 1, Loose: true})
	}
}

// cleansIgnored adds the ignored files that git clean -x removes, such as a .env.
func (p *parser) cleansIgnored(folders []string) {
	if len(folders) == 0 {
		folders = []string{"."}
	}
	filters := p.filters
	tree := &Tree{Hint: "-e '%s'", Pick: func(name string, isDir bool, ignored func() bool) Choice {
		kept := name != "" && slices.ContainsFunc(filters, func(f nameFilter) bool { return f.names(".", name, isDir) })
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

// checkout finds the paths that are given without a -- before them: all
// operands but the first, and that one if no branch would have such a name.
func (p *parser) checkout(operands []string) {
	if len(operands) == 0 || p.has("--") || p.has("-b") || p.has("-B") || p.has("--orphan") || p.has("-t") || p.roles[0].role == roleEdit {
		return
	}
	p.roles = []operand{{role: roleWord}, {roleEdit, true}}
	first := operands[0]
	ending := strings.TrimPrefix(path.Ext(first), ".")
	if strings.HasPrefix(first, ".") || strings.HasPrefix(first, "/") || strings.HasSuffix(first, "/") ||
		len(ending) > 1 && strings.Trim(ending, "abcdefghijklmnopqrstuvwxyz") == "" && !strings.Contains(first, "..") {
		p.roles = p.roles[1:]
	}
}
