// Package mask takes secrets and file contents out of text that is to be kept.
//
// It goes by where a secret stands (an assignment, a header, an option, a URL)
// and by the look of well-known tokens. A secret that is a plain argument and
// looks like any other word stays; package secret knows those by their value.
package mask

import (
	"slices"
	"strings"
)

// Hidden stands in for what was taken out.
const Hidden = "***"

// A Masker masks the texts of one call. It remembers what it took out of the
// call's input, so that Derived can find it again where it has lost its place.
type Masker struct {
	secrets []string
	kept    strings.Builder
	budget  int // what Script may still spend, in bytes and nodes
}

func (m *Masker) hide(secret string) string {
	const shortest, most = 3, 256
	if len(secret) >= shortest && len(m.secrets) < most {
		m.secrets = append(m.secrets, secret)
	}
	return Hidden
}

// Text masks text that is not a script, such as a URL or a search pattern.
func (m *Masker) Text(s string) string {
	s = m.text(s)
	m.kept.WriteString(s)
	return s
}

// Derived masks text that was made from the call's input, such as the subject
// of a check. Call it after Script and Text.
func (m *Masker) Derived(s string) string {
	slices.SortFunc(m.secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range m.secrets {
		// In NODE_ENV=test npm test, the second "test" gives nothing away.
		if strings.Contains(s, secret) && !strings.Contains(m.kept.String(), secret) {
			s = strings.ReplaceAll(s, secret, Hidden)
		}
	}
	var scratch Masker
	return scratch.text(s)
}

// text masks what needs no knowledge of a command: URLs, tokens, and the values
// of secret-like names.
func (m *Masker) text(s string) string {
	var b strings.Builder
	for s != "" {
		n := span(s, isNameByte)
		if n == 0 {
			n = span(s, func(c byte) bool { return !isNameByte(c) })
			b.WriteString(s[:n])
			s = s[n:]
			continue
		}
		name, rest := s[:n], s[n:]
		if IsToken(name) {
			name = m.hide(name)
		}
		b.WriteString(name)
		if strings.HasPrefix(rest, "://") {
			n = span(rest, func(c byte) bool { return c > ' ' && c != '"' && c != '\'' })
			b.WriteString("://" + m.location(rest[3:n]))
			rest = rest[n:]
		} else if start, end := valueOf(name, rest); start < end {
			b.WriteString(rest[:start] + m.hide(rest[start:end]))
			rest = rest[end:]
		}
		s = rest
	}
	return b.String()
}

// location masks the credentials, query and fragment of a URL without its scheme.
func (m *Masker) location(s string) string {
	var user, tail string
	// People leave ?, # and / unescaped in passwords, so a colon that starts no
	// port moves the end of the credentials to the last @.
	host := s[:span(s, func(c byte) bool { return c != '/' && c != '?' && c != '#' })]
	at := strings.LastIndexByte(host, '@')
	_, port, hasColon := strings.Cut(host[at+1:], ":")
	if hasColon && host[0] != '[' && span(port, isDigit) < len(port) {
		at = strings.LastIndexByte(s, '@')
	}
	if at >= 0 {
		user, s = m.hide(s[:at])+"@", s[at+1:]
	}
	if i := strings.IndexAny(s, "?#"); i >= 0 && i+1 < len(s) {
		s, tail = s[:i+1], m.hide(s[i+1:])
	}
	segments := strings.Split(s, "/")
	for i, segment := range segments {
		if IsToken(segment) {
			segments[i] = m.hide(segment)
		}
	}
	return user + strings.Join(segments, "/") + tail
}

// valueOf finds the secret that follows a name, as in token=x, "password": "x"
// and Bearer x.
func valueOf(name, rest string) (start, end int) {
	if strings.EqualFold(name, "bearer") && strings.HasPrefix(rest, " ") {
		return 1, 1 + span(rest[1:], func(c byte) bool { return c > ' ' && c != '"' && c != '\'' })
	}
	start = span(rest, func(c byte) bool { return strings.IndexByte(`\"' `, c) >= 0 })
	// SQL has PASSWORD 'x' and IDENTIFIED BY 'x'.
	inSQL := strings.EqualFold(name, "by") || strings.EqualFold(name, "password")
	if inSQL && strings.HasPrefix(rest, " '") {
		return 2, 2 + span(rest[2:], func(c byte) bool { return c != '\'' })
	}
	if start == len(rest) || strings.IndexByte("=:", rest[start]) < 0 || !secretName(name) {
		return 0, 0
	}
	stops := " \t\n&;,\"'"
	if rest[start] == ':' { // a header's value may hold spaces
		stops = "\n\"'"
	}
	start++
	start += span(rest[start:], func(c byte) bool { return c == ' ' || c == '\\' })
	if start < len(rest) && strings.IndexByte(`"'`, rest[start]) >= 0 {
		stops = rest[start : start+1]
		start++
	}
	return start, start + span(rest[start:], func(c byte) bool { return strings.IndexByte(stops, c) < 0 })
}

// secretName reports whether an option, variable or field of that name may hold
// a secret.
func secretName(name string) bool { return HintOf(name) >= Perhaps }

// span returns the length of the longest prefix of s whose bytes are all in.
func span(s string, in func(byte) bool) int {
	for i := range len(s) {
		if !in(s[i]) {
			return i
		}
	}
	return len(s)
}
