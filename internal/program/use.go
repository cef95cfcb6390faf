package program

// This file turns an argument and its role into uses.

import (
	"path"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

func (p *parser) add(use Use) {
	use.Dir = p.dir
	p.Uses = append(p.Uses, use)
}

// use records what follows from an argument having a role.
func (p *parser) use(r role, arg string) {
	if r != roleText && unknown.In(arg) {
		p.Opaque = true
	}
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
		if _, file, _ := strings.Cut(arg, ":"); file != "" && arg[0] != '(' && !strings.ContainsAny(file[:1], "/(!^") {
			p.path(roleRead, file)
		} else {
			p.path(roleAny, arg)
		}
	case roleDir:
		p.path(roleName, arg)
		p.dir = p.inDir(arg)
	case roleURL:
		p.add(Use{Kind: Fetches, Text: arg})
	case roleURLs:
		p.path(roleRead, arg)
		p.add(Use{Kind: Fetches, Text: unknown.Text})
	case roleCommand, roleScript, roleLine:
		p.start(r, []string{arg})
	case roleShell:
		p.exact, p.launching = true, true
		p.add(Use{Kind: Interprets, Text: arg, Door: p.Has(door)})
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
	case roleOutput:
		if arg != "stdout" && arg != "stderr" {
			p.path(roleEdit, arg)
		}
	case roleReport:
		if format, file, ok := strings.Cut(arg, ":"); ok && !strings.HasPrefix(format, "term") { // term:skip-covered
			p.path(roleEdit, file)
		}
	case roleTask:
		if !p.assigning { // an option's value
			p.tasks = append(p.tasks, arg)
		}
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

// inDir returns a path as it is reached from the folder in which the command was started.
func (p *parser) inDir(name string) string {
	if p.dir == "" || path.IsAbs(name) || unknown.Leads(name) {
		return name
	}
	return p.dir + "/" + name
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
		if !p.Has(pathspecs) {
			use.Tree = p.tree(arg)
		} else if use.Text, use.Tree = p.pathspec(arg); use.Text == "" {
			return
		}
		use.Implicit = p.Has(pathspecs) && p.Has(RewritesTree) && fromTop(arg)
		if p.Has(inplace) {
			use.Kind = Edits
		}
	}
	p.add(use)
}

// elsewhere reports whether arg is a path on another host, as in scp host:file,
// or the - that such programs take for their input or output. It notes the host.
func (p *parser) elsewhere(arg string) bool {
	host, _, found := strings.Cut(arg, ":")
	if p.Has(hosts) && unknown.Leads(arg) { // it may turn out to be host:path
		p.Traits |= NetworkClient
	}
	if !p.Has(hosts) || !found || strings.Contains(host, "/") {
		return p.Has(hosts) && arg == "-"
	}
	p.Traits |= NetworkClient
	if len(p.subs) == 0 && !strings.Contains(arg, "://") { // with a subcommand, it is a container or a store
		p.hosts = append(p.hosts, hostName(arg))
	}
	return true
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
	before, file, ok := strings.Cut(arg, "@")
	afterName := before == "" || subcommandLike(before)
	if ok && afterName {
		file, _, _ = strings.Cut(file, ";")
		p.path(roleRead, strings.Trim(file, `"`))
	}
}
