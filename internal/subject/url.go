package subject

import (
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/unknown"
)

// A URL is normalised: scheme and host in lower case, no user, no default
// port, no dot segments, no fragment. Parts of it may be unknown.
type URL struct {
	Scheme, Host, Port string
	Rest               string // path and query
	decoded            bool
}

// ParseURL normalises a URL. If it has no scheme, it is http, as for curl. A
// host that clients read in different ways is unknown.
func ParseURL(raw string) URL {
	u := splitURL(strings.TrimSpace(raw), "http", "/?")
	if u.Rest == "" {
		u.Rest = "/"
	}
	_, notAddress := netip.ParseAddr(strings.Trim(u.Host, "[]"))
	label := u.Host[strings.LastIndexByte(u.Host, '.')+1:]
	number := strings.Trim(label, "0123456789") == "" || strings.HasPrefix(label, "0x")
	odd := strings.ContainsFunc(u.Host, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`\%{}[]`, r)
	})
	ambiguous := number || odd
	if notAddress != nil && ambiguous && u.Scheme != "file" {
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

// maxHost is well above the length of any host that resolves.
const maxHost = 1024

// splitURL takes apart a URL or a pattern. Unlike net/url it accepts wildcards
// and unknown parts anywhere. The host ends at one of the given characters.
func splitURL(raw, scheme, ends string) URL {
	u := URL{Scheme: scheme}
	if before, after, ok := strings.Cut(raw, ":/"); ok && !strings.ContainsAny(before, "/.@#") {
		u.Scheme, raw = lower(before), strings.TrimPrefix(after, "/")
		if u.Scheme == "file" {
			raw = "/" + strings.TrimLeft(strings.TrimPrefix(raw, "localhost"), "/")
		} else {
			raw = strings.TrimLeft(raw, "/")
		}
	}
	raw, _, _ = strings.Cut(raw, "#")
	end := strings.IndexAny(raw+"/", ends)
	u.Host, u.Rest = lower(raw[:end]), cleanRest(raw[end:], false)
	if !strings.Contains(u.Host, `\`) {
		u.Host = u.Host[strings.LastIndexByte(u.Host, '@')+1:]
		if i := strings.LastIndexByte(u.Host, ':'); i > strings.LastIndexByte(u.Host, ']') {
			u.Host, u.Port = u.Host[:i], strings.TrimLeft(u.Host[i+1:], "0")
		}
	}
	if utf8.ValidString(u.Host) && len(u.Host) != utf8.RuneCountInString(u.Host) && len(u.Host) < maxHost {
		u.Host, _ = idna.Lookup.ToASCII(u.Host) // a pattern's * is an error to it, and stays
	}
	u.Host = strings.TrimSuffix(u.Host, ".")
	if usual := u.Scheme + ":" + u.Port; usual == "http:80" || usual == "https:443" {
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

// cleanRest normalises a path as clients do before they send it. If decoded,
// it does so as a server may, to which %2f is a slash and // is one too.
func cleanRest(rest string, decoded bool) string {
	if rest == "" {
		return ""
	}
	end := strings.IndexByte(rest+"?", '?')
	var name []byte
	for i := 0; i < end; i++ {
		c, escaped := rest[i], false
		if code, err := strconv.ParseUint(rest[min(i+1, end):min(i+3, end)], 16, 8); c == '%' && err == nil && i+2 < end {
			ordinary := !strings.ContainsRune("/\\?#%", rune(code)) && code < 0xf8
			if escaped = decoded || ordinary; escaped {
				c, i = byte(code), i+2
			}
		}
		switch {
		case c == '\\':
			name = append(name, '/')
		case escaped, c != '\t' && c != '\n' && c != '\r':
			name = append(name, c)
		}
	}
	var kept []string
	segments := strings.Split(strings.TrimPrefix(string(name), "/"), "/")
	for i, segment := range segments {
		if segment == ".." {
			kept = kept[:max(len(kept)-1, 0)]
		}
		doubledSlash := segment == "" && decoded
		dropped := segment == "." || segment == ".." || doubledSlash
		if !dropped {
			kept = append(kept, segment)
		} else if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/") + rest[end:]
}

// Decoded returns the URL as a server may read it.
func (u URL) Decoded() URL {
	u.Rest, u.decoded = cleanRest(u.Rest, true), true
	return u
}

// Path returns the path without the query.
func (u URL) Path() string {
	name, _, _ := strings.Cut(u.Rest, "?")
	return name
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
	if address, err := netip.ParseAddr(strings.Trim(u.Host, "[]")); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return u.Host == "localhost" || strings.HasSuffix(u.Host, ".localhost")
}

// MatchBy gives match the pattern and the URL part by part, so that a * in the
// host stays within the host. A strict pattern, of an ask or deny rule, holds
// for every port unless it names one.
func (u URL) MatchBy(match func(pattern, subject string) bool, pattern string, strict bool) bool {
	// Such patterns as */admin/* and *.exe are not about the host.
	if strings.HasPrefix(pattern, "*/") {
		return match(pattern, u.String())
	}
	if strict && !strings.Contains(pattern, "/") && match(pattern, u.String()) {
		return true
	}
	p := splitURL(pattern, "*", "/")
	if u.decoded {
		p = p.Decoded()
	}
	switch {
	case p.Rest == "" && strings.HasSuffix(pattern, "*"):
		p.Rest = "*"
	case p.Rest == "":
		p.Rest = "/"
	}
	host := match(p.authority(), u.authority())
	if strict && p.Port == "" {
		p.Port = "*"
	}
	if p.Port == "*" {
		host = host || match(p.Host, u.Host)
	}
	return host && match(p.Scheme, u.Scheme) && match(p.Rest, u.Rest)
}

// MatchHost reports whether a pattern is about all of a host on a port. One with
// a path is not. As in MatchBy, a strict pattern holds for every port unless it
// names one, and any other holds for the ports of the web.
func MatchHost(pattern, host string, port int, strict bool) bool {
	p := splitURL(pattern, "*", "/")
	if anyPath := p.Rest == "" || (&rule.Rule{Pattern: p.Rest}).CatchAll(); !anyPath {
		return false
	}
	if strings.Contains(host, ":") {
		host = "[" + strings.Trim(host, "[]") + "]"
	}
	host, number := splitURL(host, "", "/").Host, strconv.Itoa(port)
	switch {
	case p.Port != "":
		return rule.Match(p.Host, host) && rule.Match(p.Port, number)
	case port == 443:
		return rule.Match(p.Host, host) && rule.Match(p.Scheme, "https")
	case port == 80:
		secureSite := strict && p.Scheme == "https" && p.Host != "*" // servers turn http into https
		scheme := secureSite || rule.Match(p.Scheme, "http")
		return scheme && rule.Match(p.Host, host)
	case p.Host == "*": // the pattern is about a scheme, and this port has none
		return false
	}
	everyPort := strict && rule.Match(p.Host, host)
	return everyPort || rule.Match(p.Host, host+":"+number)
}
