package network

// This file takes the hosts out of the text of one settings file.

import (
	"encoding/json"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
)

// findings collect the hosts of one ecosystem after another.
type findings struct {
	state.Network
	ecosystem string
	last      string // the start of the latest URL, which a lock file repeats by the thousand
}

// A reader adds the hosts that a file's text names.
type reader func(f *findings, text string)

// lines returns a reader for the lines that hold one of some words. That serves
// INI, TOML, YAML and the JSON that programs write, and passes over the links to
// home pages and sponsors, which stand under other keys.
func lines(words ...string) reader {
	return func(f *findings, text string) {
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if !strings.Contains(line, ":") || line[0] == '#' || line[0] == ';' {
				continue
			}
			if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) }) {
				line, _, _ = strings.Cut(line, " #")
				f.line(line)
			}
		}
	}
}

// fields returns a reader for the strings at some paths of a JSON file. A * in a
// path stands for each member or item.
func fields(paths ...string) reader {
	return func(f *findings, text string) {
		var root any
		if json.Unmarshal([]byte(text), &root) != nil {
			return // its package manager cannot read it either
		}
		for _, path := range paths {
			values := []any{root}
			for key := range strings.SplitSeq(path, ".") {
				values = members(values, key)
			}
			for _, value := range values {
				if s, ok := value.(string); ok {
					f.line(expandShorthand(s))
				}
			}
		}
	}
}

func members(values []any, key string) (found []any) {
	for _, value := range values {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		if key == "*" {
			found = slices.AppendSeq(append(found, list...), maps.Values(object))
		} else {
			found = append(found, object[key])
		}
	}
	return found
}

// expandShorthand returns the URL that npm means by github:user/repo or user/repo.
func expandShorthand(version string) string {
	forge, _, prefixed := strings.Cut(version, ":")
	bare := !prefixed && strings.Count(version, "/") == 1 && !strings.ContainsAny(version[:1], "./~")
	switch {
	case forge == "github", bare:
		return "git://github.com"
	case forge == "gitlab":
		return "git://gitlab.com"
	case forge == "bitbucket":
		return "git://bitbucket.org"
	}
	return version
}

// modules reads a go.mod. With GOPRIVATE, go asks a module's own host and has git fetch from it.
func modules(f *findings, text string) {
	for word := range strings.FieldsSeq(text) {
		if host, _, ok := strings.Cut(word, "/"); ok && strings.Contains(strings.Trim(host, "."), ".") {
			f.line("git://" + host)
		}
	}
}

// line adds the hosts of the URLs in one line, and of git's user@host:path.
func (f *findings) line(line string) {
	key, _, _ := strings.Cut(line, "://")
	for word := range strings.FieldsFuncSeq(withoutLogins(line), partsWords) {
		scheme, rest, isURL := strings.Cut(word, "://")
		switch {
		case isURL && isProxyKey(key):
			f.Proxies = append(f.Proxies, proxyAddresses(word)...)
		case isURL:
			authority, _, _ := strings.Cut(rest, "/")
			isGit := strings.Contains(scheme, "git") || strings.Contains(scheme, "ssh") || strings.Contains(rest, ".git")
			f.add(authority, isGit || strings.Contains(key, "git ="))
		case f.ecosystem == gitEcosystem, strings.HasPrefix(word, "git@"):
			authority, path, ok := strings.Cut(word, ":")
			isKey := path == "" && !strings.ContainsAny(authority, "@.") // in YAML
			if ok && !isKey && !strings.Contains(authority, "/") {
				f.add(authority, true)
			}
		}
	}
}

// isProxyKey reports whether the text before a URL sets an HTTP proxy. GOPROXY names a registry.
func isProxyKey(text string) bool {
	key := strings.TrimSuffix(text[:strings.IndexFunc(text+" ", partsWords)], ":")
	return key != "GOPROXY" && strings.HasSuffix(strings.ToLower(key), "proxy")
}

func partsWords(r rune) bool { return strings.ContainsRune(" \t\"'=,|<>(){}", r) }

// withoutLogins drops the user and password of each URL, which may hold any character.
func withoutLogins(line string) string {
	parts := strings.Split(line, "://")
	for i := 1; i < len(parts); i++ {
		authority := parts[i][:strings.IndexAny(parts[i]+"/", "/ \t")]
		parts[i] = parts[i][strings.LastIndexByte(authority, '@')+1:]
	}
	return strings.Join(parts, "://")
}

// add adds the host of user@host:port. A repository's host is git's as well.
func (f *findings) add(authority string, isGit bool) {
	if !isGit && f.last == f.ecosystem+authority {
		return
	}
	f.last = f.ecosystem + authority
	host := strings.Trim(subject.ParseURL(authority).Host, "[]")
	if !plainHost(host) {
		return
	}
	ecosystems := []string{f.ecosystem}
	if isGit {
		ecosystems = append(ecosystems, gitEcosystem)
	}
	for _, ecosystem := range ecosystems {
		if !slices.Contains(f.Sources[ecosystem], host) {
			f.Sources[ecosystem] = append(f.Sources[ecosystem], host)
		}
	}
}

// plainHost reports whether text is a name or an address, in lower case, and so
// holds no wildcard, variable or control character.
func plainHost(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789.-_:") == ""
}

// proxyAddresses returns the host:port of a proxy's URL. Clients differ on the port if it has none.
func proxyAddresses(url string) (addresses []string) {
	_, rest, ok := strings.Cut(url, "://")
	if !ok {
		rest = url
	}
	u := subject.ParseURL("proxy://" + rest)
	ports := []string{u.Port}
	if u.Port == "" {
		ports = []string{"80", "1080"}
	}
	if host := strings.Trim(u.Host, "[]"); plainHost(host) {
		for _, port := range ports {
			addresses = append(addresses, net.JoinHostPort(host, port))
		}
	}
	return addresses
}
