package subject

import (
	"net/netip"
	"net/url"
	"path"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// A URL is normalised: scheme and host in lower case, no user, no default
// port, no dot segments, no fragment. Parts of it may be unknown.
type URL struct {
	Scheme, Host, Port string
	Rest               string // path and query
}

// ParseURL normalises a URL. If it has no scheme, it is http, as for curl. A
// host that clients read in different ways is unknown.
func ParseURL(raw string) URL {
	u := splitURL(strings.TrimSpace(raw), "http")
	if u.Rest == "" {
		u.Rest = "/"
	}
	_, notAddress := netip.ParseAddr(strings.Trim(u.Host, "[]"))
	label := u.Host[strings.LastIndexByte(u.Host, '.')+1:]
	number := strings.Trim(label, "0123456789") == "" || strings.HasPrefix(label, "0x")
	odd := strings.ContainsFunc(u.Host, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`\%{}[]`, r) })
	if notAddress != nil && (number || odd) && u.Scheme != "file" {
		if unknown.In(u.Host) {
			u.Rest = "/" + unknown.Words
		}
		if unknown.Leads(raw) {
			u.Scheme = unknown.Words
		}
		u.Host = unknown.Words
	}
	return u
}

// splitURL takes apart a URL or a pattern. Unlike net/url it accepts wildcards
// and unknown parts anywhere.
func splitURL(raw, scheme string) URL {
	u := URL{Scheme: scheme}
	if before, after, ok := strings.Cut(raw, ":/"); ok && !strings.ContainsAny(before, "/.@") {
		u.Scheme, raw = lower(before), strings.TrimPrefix(after, "/")
		if u.Scheme == "file" {
			raw = "/" + strings.TrimPrefix(raw, "localhost")
		} else {
			raw = strings.TrimLeft(raw, "/")
		}
	}
	raw, _, _ = strings.Cut(raw, "#")
	end := strings.IndexAny(raw+"/", "/?")
	u.Host, u.Rest = lower(raw[:end]), cleanRest(raw[end:])
	if !strings.Contains(u.Host, `\`) {
		u.Host = u.Host[strings.LastIndexByte(u.Host, '@')+1:]
		if i := strings.LastIndexByte(u.Host, ':'); i > strings.LastIndexByte(u.Host, ']') {
			u.Host, u.Port = u.Host[:i], strings.TrimLeft(u.Host[i+1:], "0")
		}
	}
	u.Host = strings.TrimSuffix(u.Host, ".")
	if u.Scheme == "http" && u.Port == "80" || u.Scheme == "https" && u.Port == "443" {
		u.Port = ""
	}
	return u
}

// lower changes ASCII letters only, and so keeps the marks of unknown parts.
func lower(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	return string(b)
}

func cleanRest(rest string) string {
	if rest == "" {
		return ""
	}
	end := strings.IndexByte(rest+"?", '?')
	name := strings.NewReplacer(`\`, "/", "\t", "", "\n", "", "\r", "").Replace(rest[:end])
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	clean := path.Clean("/" + name)
	if clean != "/" && (strings.HasSuffix(name, "/") || strings.HasSuffix(name, "/.") || strings.HasSuffix(name, "/..")) {
		clean += "/"
	}
	return clean + rest[end:]
}

// Origin returns the URL without its path and query.
func (u URL) Origin() string { return u.Scheme + "://" + u.authority() }

func (u URL) authority() string {
	if u.Port == "" {
		return u.Host
	}
	return u.Host + ":" + u.Port
}

func (u URL) String() string { return u.Origin() + u.Rest }

// Loopback reports whether the URL leads to this machine.
func (u URL) Loopback() bool {
	address, err := netip.ParseAddr(strings.Trim(u.Host, "[]"))
	return err == nil && (address.IsLoopback() || address.IsUnspecified()) ||
		u.Host == "localhost" || strings.HasSuffix(u.Host, ".localhost")
}

// MatchBy gives match the pattern and the URL part by part, so that a * in the
// host stays within the host. A strict pattern, of an ask or deny rule, holds
// for every port unless it names one.
func (u URL) MatchBy(match func(pattern, subject string) bool, pattern string, strict bool) bool {
	// Such patterns as */admin/* and *.exe are not about the host.
	if strings.HasPrefix(pattern, "*/") || strict && !strings.Contains(pattern, "/") && match(pattern, u.String()) {
		return match(pattern, u.String())
	}
	p := splitURL(pattern, "*")
	switch {
	case p.Rest == "" && strings.HasSuffix(pattern, "*"):
		p.Rest = "*"
	case p.Rest == "":
		p.Rest = "/"
	}
	host := match(p.authority(), u.authority()) || (strict && p.Port == "" || p.Port == "*") && match(p.Host, u.Host)
	return host && match(p.Scheme, u.Scheme) && match(p.Rest, u.Rest)
}
