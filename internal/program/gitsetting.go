package program

// This file reads git's settings and aliases.

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// Settings of git, by what -c does with them. Any other is left in the command as it stands.
const (
	harmlessSettings = "color.* advice.* user.name user.email core.quotepath core.autocrlf core.safecrlf core.filemode " +
		"core.abbrev core.longpaths core.whitespace commit.gpgsign tag.gpgsign log.* status.* column.* grep.* i18n.* " +
		"gc.auto init.defaultbranch diff.renames diff.renamelimit diff.noprefix diff.mnemonicprefix diff.algorithm " +
		"diff.context pull.rebase pull.ff merge.conflictstyle diff.color* diff.submodule diff.ignoresubmodules core.eol " +
		"core.ignorecase core.untrackedcache fetch.prune maintenance.auto"
	commandSettings = "core.pager pager.* core.editor sequence.editor core.fsmonitor core.sshcommand core.askpass " +
		"core.gitproxy core.alternaterefscommand diff.external diff.*.command diff.*.textconv *tool.*.cmd *tool.*.path " +
		"filter.* merge.*.driver credential*.helper gpg*.program interactive.difffilter remote.*.uploadpack " +
		"remote.*.receivepack uploadpack.packobjectshook browser.*.cmd man.*.cmd trailer.*.cmd trailer.*.command " +
		"hook.*.command"
	loadingSettings = "core.hookspath include.path includeif.* init.templatedir protocol*.allow help.autocorrect " +
		"core.worktree safe.directory"
)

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

// gitConfig notes whether git config changes a setting, and the alias or the file if so.
func (p *parser) gitConfig() {
	operands := p.operandTexts()
	verb := ""
	if len(operands) > 0 && !strings.Contains(operands[0], ".") {
		verb, operands = operands[0], operands[1:]
	}
	reads := p.hasAny("--get", "--get-all", "--get-regexp", "--get-urlmatch", "-l") || verb == "get" || verb == "list"
	removes := p.hasAny("--unset", "--unset-all", "--remove-section", "--rename-section", "-e")
	changes := verb != "" || len(operands) > 1 || removes
	if reads || !changes {
		p.Traits |= ReadsOnly
		return
	}
	if file := p.given("-f"); file != nil {
		p.path(roleEdit, file.Value)
	}
	if len(operands) == 2 {
		if alias, ok := strings.CutPrefix(strings.ToLower(operands[0]), "alias."); ok {
			p.add(Use{Kind: WritesAlias, Text: alias, Args: slices.Clone(operands[1:])})
		}
	}
}
