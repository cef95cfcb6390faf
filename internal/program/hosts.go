package program

import (
	"slices"
	"strings"
)

// Downloads returns the ecosystem from whose registries the command may download,
// such as "npm" or "pypi", or "git" for a fetch. For any other command it returns "".
func (inv *Invocation) Downloads() string {
	changesRegistry := inv.Has(NetworkClient) && !inv.Has(ReadsOnly) && inv.downloads != "git"
	if changesRegistry || inv.Has(Irreversible) {
		return ""
	}
	return inv.downloads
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
