package program

import (
	"path"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// A role is what a program does with one argument. The README of the data explains each.
type role uint8

const (
	roleWord role = iota
	roleText
	roleCode
	roleTask
	roleAny
	roleName
	roleRead
	roleEdit
	roleMkdir
	roleCopy
	roleMove
	roleLink
	roleInto
	roleAt
	roleRevision
	roleDir
	roleURL
	roleURLs
	roleCommand
	roleScript
	roleLine
	roleShell
	roleDoor
	roleEnv
	roleTaint
	roleInclude
	roleExclude
	rolePrune
	roleGlob
	roleType
	roleProgram
	roleConfig
	roleFoldedGlob
	roleRescue
	roleItem
	roleNumber
	roleKeyword
	roleMount
	rolePrompt
	roleKeyed
	roleSSHOption
	roleRemoteShell
	roleExport
	roleHost
)

var roleNames = [...]string{
	"word", "text", "code", "task", "any", "name", "read", "edit", "mkdir", "copy", "move", "link", "into", "at", "rev", "dir", "url", "urls",
	"cmd", "script", "line", "sh", "door", "env", "taint", "include", "exclude", "prune", "glob", "type", "program", "config",
	"iglob", "rescue", "item", "number", "keyword", "mount", "prompt", "keyed", "sshopt", "rsh", "export", "host",
}

func isTask(o operand) bool { return o.role == roleTask }

// rest reports whether the role takes all the arguments that follow.
func (r role) rest() bool { return r == roleCommand || r == roleScript || r == roleLine }

// file reports whether the role is that of a file which the program opens.
func (r role) file() bool { return r == roleRead || r == roleEdit }

// isPath reports whether arguments of the role are, or may be, plain paths.
func (r role) isPath() bool { return r.file() || r == roleAny || r == roleName || r == roleMkdir }

// writes reports whether the role is that of a path which the program changes or creates.
func (r role) writes() bool { return r == roleEdit || r == roleMkdir || r == roleInto }

// listed reports whether operands of the role are a list, in which order does not count.
func (r role) listed() bool { return r.file() || r == roleAny || r == roleTask || r == roleItem }

// kind returns the use of a path that has the role.
func (r role) kind() Kind {
	switch r {
	case roleName:
		return Names
	case roleRead:
		return Reads
	case roleEdit:
		return Edits
	case roleMkdir:
		return Makes
	case roleCopy:
		return Copies
	case roleMove:
		return Moves
	case roleLink:
		return Links
	}
	return Mentions
}

func (p *parser) add(use Use) {
	use.Dir = p.dir
	p.Uses = append(p.Uses, use)
}

// use records what follows from an argument having a role.
func (p *parser) use(r role, arg string) {
	p.Opaque = p.Opaque || r != roleText && unknown.In(arg)
	switch r {
	case roleCode:
		p.exact, p.launching = true, true
	case roleAny, roleName, roleRead, roleEdit, roleMkdir:
		p.path(r, arg)
	case roleCopy, roleMove, roleLink:
		p.transfer, p.written = r.kind(), append(p.written, arg)
		if p.elsewhere(arg) {
			arg = ""
		}
		p.sources = append(p.sources, arg)
	case roleInto:
		if !p.elsewhere(arg) {
			p.into = arg
		}
	case roleAt:
		p.attachment(arg)
	case roleRevision:
		if _, file, ok := strings.Cut(arg, ":"); ok && file != "" && file[0] != '/' && arg[0] != '(' && !strings.ContainsAny(file[:1], "(!^") {
			p.path(roleRead, file)
		} else {
			p.path(roleAny, arg)
		}
	case roleDir:
		p.path(roleName, arg)
		if p.dir == "" || path.IsAbs(arg) || unknown.Leads(arg) {
			p.dir = arg
		} else {
			p.dir += "/" + arg
		}
	case roleURL:
		p.add(Use{Kind: Fetches, Text: arg})
	case roleURLs:
		p.path(roleRead, arg)
		p.add(Use{Kind: Fetches, Text: unknown.Text})
	case roleCommand, roleScript, roleLine:
		p.start(r, []string{arg})
	case roleShell:
		p.exact, p.launching = true, true
		p.add(Use{Kind: Interprets, Text: arg, Door: p.Traits&door != 0})
	case roleDoor:
		p.exact = true
		p.add(Use{Kind: Interprets, Text: arg, Door: true})
	case roleEnv:
		p.add(Use{Kind: Sets, Text: arg})
	case roleTaint:
		p.taint(p.Words[len(p.Words)-1].Text)
	case roleInclude, roleExclude, rolePrune, roleGlob, roleFoldedGlob, roleRescue, roleType:
		p.filters = append(p.filters, nameFilter{r, arg})
	case roleProgram:
		p.scripts = append(p.scripts, arg)
	case roleConfig:
		p.gitSetting(arg)
	case roleKeyed:
		p.path(roleRead, arg[strings.IndexByte(arg, '=')+1:])
	case roleHost:
		p.hosts = append(p.hosts, hostName(arg))
	case roleMount:
		p.mount(arg)
	case roleExport:
		p.export(arg)
	case rolePrompt:
		p.prompt(arg)
	case roleSSHOption:
		p.sshOption(arg)
	case roleRemoteShell:
		p.remoteShell(arg)
	}
}

// taint notes that the option just read changes what the program runs.
func (p *parser) taint(name string) {
	p.add(Use{Kind: Taints, Text: name})
	p.drop(p.Words[len(p.Words)-1].Arg)
}

func (p *parser) path(r role, arg string) {
	if arg == "" || arg == "-" || p.elsewhere(arg) {
		return
	}
	use := Use{Kind: r.kind(), Text: arg}
	if p.assigning && r.file() { // the traits are about operands, not the values of options
		use.Tree = p.tree(arg)
		if p.Traits&inplace != 0 {
			use.Kind = Edits
		}
	}
	p.add(use)
}

// elsewhere reports whether arg is a path on another host, as in scp host:file,
// or the - that such programs take for their input or output.
func (p *parser) elsewhere(arg string) bool {
	host, _, ok := strings.Cut(arg, ":")
	return p.Traits&hosts != 0 && (arg == "-" || ok && !strings.Contains(host, "/"))
}

// attachment reads the file in @file, name@file, name=@file or name=<file.
func (p *parser) attachment(arg string) {
	name, value, ok := strings.Cut(arg, "=")
	if ok && !strings.Contains(name, "@") {
		if !strings.HasPrefix(value, "@") && !strings.HasPrefix(value, "<") {
			return
		}
		arg = "@" + value[1:]
	}
	if before, file, ok := strings.Cut(arg, "@"); ok && (before == "" || subcommandLike(before)) {
		file, _, _ = strings.Cut(file, ";")
		p.path(roleRead, strings.Trim(file, `"`))
	}
}
