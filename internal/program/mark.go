package program

import (
	"slices"
	"strings"
)

// settleMarks works out the marks from those in the data and from what the command line does.
func (p *parser) settleMarks() {
	if p.Has(Utility|Free|Transparent) && !p.Has(NetworkClient) {
		p.Traits |= ReadsOnly
	}
	if p.Has(dry) || p.asksForHelp() {
		p.Traits &^= Destructive | Irreversible | RewritesTree | Removes
	}
	if p.Has(ReadsOnly) {
		p.Traits |= ChangesOnlyFiles
	}
	if p.Has(Irreversible) {
		p.Traits |= Destructive
	}
	if p.Has(Destructive|RewritesTree) || slices.ContainsFunc(p.Uses, Use.changes) {
		p.Traits &^= ReadsOnly
	}
	if p.Has(Irreversible|Signals) || slices.ContainsFunc(p.Uses, Use.unforeseen) {
		p.Traits &^= ReadsOnly | ChangesOnlyFiles
	}
}

// asksForHelp reports whether the command's last argument is its own --help.
func (p *parser) asksForHelp() bool {
	help := p.given("--help")
	return help != nil && !help.Valued && help.Arg == len(p.Args)-1 && !p.launching
}

// changes reports whether the use changes a file.
func (u Use) changes() bool {
	return slices.Contains([]Kind{Edits, Makes, Copies, Moves, Links, Patches}, u.Kind)
}

// unforeseen reports whether the use lets a program do more than its entry says.
func (u Use) unforeseen() bool { return u.Kind == Taints || u.Kind == Obscures || u.Kind == CallsAlias }

// Downloads returns the ecosystem from whose registries the command may download,
// such as "npm" or "pypi", or "git" for a fetch. For any other command it returns "".
func (inv *Invocation) Downloads() string { return inv.downloads }

// Script returns the package script or the target that a runner is given, or "".
func (inv *Invocation) Script() string {
	if !inv.Has(targets | scripts) {
		return ""
	}
	if inv.Has(scripts) && inv.inner != nil {
		return inv.inner[0]
	}
	return inv.target
}

// Hosts returns the other machines that the command's own arguments name, in lower case and without ports.
func (inv *Invocation) Hosts() []string {
	hosts := slices.Clone(inv.hosts)
	for _, w := range inv.Words {
		if !w.Theirs {
			hosts = append(hosts, urlHost(w.Text), urlHost(w.Value))
		}
	}
	for _, use := range inv.Uses {
		if use.Kind == Fetches && !strings.Contains(use.Text, "://") {
			hosts = append(hosts, hostName(use.Text))
		}
	}
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return host == "" })
}

// urlHost returns the host of an argument that is a URL or git's user@host:path, or "".
func urlHost(arg string) string {
	if strings.ContainsAny(arg, " \n") {
		return ""
	}
	if _, rest, ok := strings.Cut(arg, "://"); ok {
		return hostName(rest)
	}
	if rest, ok := strings.CutPrefix(arg, "git@"); ok && strings.Contains(rest, ":") {
		return hostName(rest)
	}
	return ""
}

// hostName returns the host in user@host:port/path, or "" if that is no host's name.
func hostName(address string) string {
	address = address[:strings.IndexAny(address+"/", "/?#")]
	address = strings.ToLower(address[strings.LastIndexByte(address, '@')+1:])
	host, _, _ := strings.Cut(address, ":")
	if inside, ok := strings.CutPrefix(address, "["); ok {
		host, _, _ = strings.Cut(inside, "]")
	}
	if strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_:") != "" {
		return ""
	}
	return host
}
