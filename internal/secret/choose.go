package secret

// This file decides which values are secret.

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/mask"
	"github.com/leitplanke/planke/internal/rule"
)

// A chooser picks the secrets from the settings of one place.
type chooser struct {
	place        string
	mask, unmask []string // patterns for names, from planke.json

	// ordinary holds words that stand in much harmless text, such as the
	// project's name.
	ordinary []string

	// onlyRandom is for templates, histories and the user's settings, where words are rarely a password.
	onlyRandom bool

	// onlyNamed is for notes and data, where what looks random is mostly an id.
	onlyNamed bool

	values []Value
	nested bool // the settings are those within a value
}

// The fewest random bytes that make a value a secret under a name that says nothing.
const randomKey = 16

// settings picks from a list of names and values.
func (c *chooser) settings(settings []credential.Variable) {
	for _, v := range settings {
		if mask.HintOf(v.Name) == mask.Harmless { // DB_USER=shop, and DB_PASSWORD=shop
			c.ordinary = append(c.ordinary, v.Value)
		}
	}
	for _, v := range settings {
		c.setting(v.Name, v.Value)
	}
}

func (c *chooser) setting(name, value string) {
	hint := mask.HintOf(name)
	switch {
	case value == "" || named(c.unmask, name):
	case named(c.mask, name):
		c.parts(name, value)
		c.add(name, value)
	case isPublic(name, value):
		c.logins(name, value, false)
		c.values = append(c.values, Value{text: value, kind: public})
	case c.parts(name, value), placeholder(value), isPath(value):
	case hint == mask.Secret && !c.onlyRandom,
		mask.IsToken(value) && !strings.Contains(value, " "),
		hint >= mask.Perhaps && len(value) >= window && !plain(value),
		hint == mask.Perhaps && !c.onlyRandom && looksChosen(value),
		hint == mask.NoHint && looksRandom(value, randomKey):
		c.add(name, value)
	}
}

func named(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return rule.Match(strings.ToUpper(pattern), strings.ToUpper(name))
	})
}

// looksChosen reports whether a value looks like a password that a person made
// up: words with a number, or many words.
func looksChosen(value string) bool {
	const manyWords = 4
	words := len(mask.Words(value))
	numbered := words > 0 && len(value) > window && strings.ContainsAny(value, "0123456789")
	phrase := words >= manyWords && !strings.Contains(value, " ")
	return numbered || phrase
}

// isPublic reports whether a name says that its value is for everyone, as those
// are that a framework puts into the page. People also put real secrets there.
func isPublic(name, value string) bool {
	words := mask.Words(name)
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
	}
	framework := slices.ContainsFunc([]string{"VITE_", "REACT_APP_", "VUE_APP_", "GATSBY_"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
	says := framework || has("public", "publishable", "anon", "sitekey", "certificate") ||
		strings.Contains(name, "SITE_KEY")
	secretAnyway := has("secret", "password", "pass", "private", "token", "service") ||
		strings.HasPrefix(value, "sk") || strings.Contains(value, "PRIVATE KEY")
	if secretAnyway {
		return false
	}
	return says || strings.HasPrefix(value, "pk_live_") || strings.HasPrefix(value, "pk_test_")
}

// isPath reports whether a value names a file. A key in base64 may begin with a
// slash too.
func isPath(value string) bool {
	first, rest, found := strings.Cut(value, "/")
	switch {
	case !found:
		return slices.Contains([]string{".json", ".pem", ".key"}, filepath.Ext(value))
	case first == "":
		top, _, _ := strings.Cut(rest, "/")
		_, err := os.Lstat("/" + top)
		exists := top != "" && err == nil
		return exists || plain(value)
	}
	namesFile := filepath.Ext(value) != "" && plain(value)
	return namesFile || first == "." || first == ".." || first == "~"
}

// parts picks from a value that has parts of its own: a private key, a URL, JSON
// or a connection string. It reports whether the value is one of those.
func (c *chooser) parts(name, value string) bool {
	before := len(c.values)
	if strings.HasPrefix(value, "LS0tLS1CRUdJTi") { // a key in base64, as Kubernetes keeps it
		decoded, _ := base64.StdEncoding.DecodeString(value)
		value = string(decoded)
	}
	switch {
	case strings.HasPrefix(value, "-----BEGIN "):
		c.privateKeys(name, value)
		return true
	case strings.HasPrefix(value, `{"`), strings.HasPrefix(value, "{\n"), strings.HasPrefix(value, `{\"`):
		c.inner(name, strings.ReplaceAll(value, `\"`, `"`))
	case strings.Contains(value, "://"):
		c.logins(name, value, true)
		c.address(name, value)
		return true
	case strings.Contains(strings.TrimRight(value, "="), "=") && strings.ContainsAny(value, "; "):
		if mask.HintOf(name) != mask.Secret {
			c.inner(name, strings.NewReplacer(";", "\n", " ", "\n").Replace(value))
		}
	}
	return len(c.values) > before
}

// inner picks from the settings within a value, under the name of the whole.
func (c *chooser) inner(name, text string) {
	if c.nested {
		return
	}
	before := len(c.values)
	c.nested = true
	for _, v := range assignments(text, false) {
		if v.Name != "" {
			c.setting(v.Name, v.Value)
		}
	}
	c.nested = false
	for i := before; i < len(c.values) && name != ""; i++ {
		c.values[i].Name = maskName(name)
	}
}

// logins picks the passwords from URLs and, if tokens is set, a token that
// stands in the place of a user.
func (c *chooser) logins(name, text string, tokens bool) {
	for login := range credential.Logins(text) {
		if tokens && looksRandom(login.User, randomKey) {
			c.add(name, login.User)
		}
		unlikely := c.onlyRandom && plain(login.Password)
		if unlikely || placeholder(login.Password) {
			continue
		}
		c.ordinary = append(c.ordinary, login.User)
		c.add(name, login.Password)
		if decoded, err := url.PathUnescape(login.Password); err == nil {
			c.add(name, decoded)
		}
	}
}

// address picks the keys from the path and query of a URL, as a webhook has them.
func (c *chooser) address(name, text string) {
	_, text, _ = strings.Cut(text, "://")
	text = text[strings.LastIndexByte(text, '@')+1:]
	at := strings.IndexAny(text, "/?;")
	if at < 0 {
		return
	}
	path, query, _ := strings.Cut(strings.Replace(text[at:], ";", "?", 1), "?")
	for segment := range strings.SplitSeq(path, "/") {
		if looksRandom(segment, randomKey) {
			c.add(name, segment)
		}
	}
	c.inner(name, strings.NewReplacer("&", "\n", ";", "\n").Replace(query))
}

// privateKeys picks the lines of the private keys in a text.
func (c *chooser) privateKeys(name, text string) {
	for _, block := range strings.Split(text, "-----BEGIN ")[1:] {
		title, rest, _ := strings.Cut(block, "-----")
		body, _, _ := strings.Cut(rest, "-----END ")
		private := strings.Contains(title, "KEY") && !strings.Contains(title, "PUBLIC")
		for line := range strings.FieldsSeq(strings.NewReplacer(`\n`, "\n", `\r`, "").Replace(body)) {
			switch {
			case len(line) < window || strings.HasSuffix(line, ":"):
			case slices.ContainsFunc(c.values, func(v Value) bool { return strings.Contains(v.text, line) }):
				// It has its variable's name already, or is a part of the public key.
			case private:
				c.add(name, line)
			default:
				c.values = append(c.values, Value{text: line, kind: public})
			}
		}
	}
}

// add takes a value for a secret, line by line.
func (c *chooser) add(name, value string) {
	const longest = 8 << 10
	if name == "" {
		name = filepath.Base(c.place)
	}
	unescaped := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\$`, `$`, `$$`, `$`, `\n`, "\n").Replace(value)
	for _, text := range slices.Compact([]string{value, unescaped}) {
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			v := Value{Name: maskName(name), Place: c.place, text: line[:min(len(line), longest)]}
			ordinary := plain(line) && slices.Contains(c.ordinary, line)
			if ordinary || len(line) < window {
				v.kind = besideName
			}
			if line != "" {
				c.values = append(c.values, v)
			}
		}
	}
	c.encodedLogin(name, value)
}

// encodedLogin picks the password from user:password in base64, as Docker and
// npm keep it.
func (c *chooser) encodedLogin(name, value string) {
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(value, "Basic "))
	printable := err == nil && span(string(decoded), func(c byte) bool { return ' ' < c && c <= '~' }) == len(decoded)
	if _, password, ok := strings.Cut(string(decoded), ":"); printable && ok && len(password) >= window {
		c.add(name, password)
	}
}
