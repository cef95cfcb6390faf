package secret

// This file takes the names and values from a file.

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/mask"
)

func isHistory(name string) bool { return strings.HasSuffix(name, "history") || name == ".histfile" }

// textOf returns the text of a file, or the latest part of a shell's history.
func textOf(path string, size int64) string {
	const latest, largestSettings = 32 << 10, 64 << 10
	switch name := filepath.Base(path); {
	case size > largestSettings && isData(name):
		return ""
	case size <= latest || !isHistory(name):
		return credential.ReadText(path)
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.NewSectionReader(f, size-latest, latest))
	return string(data)
}

// isData reports whether a large file of that name is data or a bundle of
// certificates, and not somebody's settings.
func isData(name string) bool {
	unlikely := hasSettings(name) && !MayHoldValues(name)
	return unlikely || strings.HasSuffix(name, ".pem")
}

// file picks from the text of the chooser's place.
func (c *chooser) file(text string) {
	name := filepath.Base(c.place)
	c.onlyRandom = c.onlyRandom || credential.IsTemplate(name) || isHistory(name)
	var settings []credential.Variable
	switch {
	case credential.IsDotenv(name) && !isCode(name):
		settings = credential.ParseDotenv(text)
		expand := credential.Expander(settings)
		for i, v := range settings {
			if strings.Contains(v.Value, "${") {
				settings[i].Value = expand(v.Value)
			}
		}
	case name == ".pgpass":
		for line := range strings.Lines(text) {
			if fields := strings.SplitN(strings.TrimSpace(line), ":", 5); len(fields) == 5 {
				settings = append(settings, credential.Variable{Name: "PGPASSWORD", Value: fields[4]})
			}
		}
	default:
		settings = assignments(text, isCode(name))
	}
	forTests := slices.ContainsFunc(mask.Words(name), func(word string) bool {
		return word == "test" || word == "testing" || word == "ci"
	})
	if forTests || isCode(name) {
		settings = slices.DeleteFunc(settings, func(v credential.Variable) bool {
			constant := !forTests && v.Name == strings.ToUpper(v.Name)
			return onlyWords(v.Value) && !constant && !named(c.mask, v.Name)
		})
	}
	// A line that is no assignment, or a comment, may still have a key in it.
	for _, v := range settings {
		if v.Name == "" {
			for word := range strings.FieldsSeq(v.Value) {
				c.loose(word)
			}
		}
	}
	c.settings(slices.DeleteFunc(settings, func(v credential.Variable) bool {
		return v.Name == "" || v.Name == "signingkey" // with which git names a public key
	}))
	if strings.Contains(text, "-----BEGIN ") {
		c.values = append(c.values, Value{text: credential.ReadText(c.place + ".pub"), kind: public})
		c.privateKeys("", text)
	}
}

// onlyWords reports whether a value has nothing but words. In code that is more
// often a label than a password, and in the settings for tests it is made up.
func onlyWords(value string) bool { return plain(value) && !strings.ContainsAny(value, "0123456789@") }

// loose picks from a word that stands in no assignment of its own.
func (c *chooser) loose(word string) {
	name, value, assigns := strings.Cut(word, "=")
	switch {
	case strings.Contains(word, "://"):
		c.logins("", word, true)
	case assigns && strings.Trim(value, "=") != "":
		c.setting(name, strings.Trim(value, `"'`))
	case strings.HasPrefix(word, "-p") && looksRandom(word[2:], window): // as mysql takes it
		c.add("", word[2:])
	case !c.onlyRandom, mask.IsToken(word), word[0] == '\'': // as in SQL's IDENTIFIED BY
		c.setting("", strings.Trim(word, `"';`))
	}
}

// assignments returns the names and values in a config file of any common
// syntax: JSON, YAML, TOML, INI, XML, a shell's or a program's. It goes by the
// look of each line, so that no mistake in the file hides a value. A line without
// an assignment has no name.
func assignments(text string, onlyQuoted bool) (found []credential.Variable) {
	const most = 5000 // a file with more is data
	inKey := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "-----") || inKey { // which is for privateKeys
			inKey = !strings.HasPrefix(line, "-----END")
			continue
		}
		before, isComment := len(found), strings.IndexAny(line, "#;") == 0
		for rest := line; rest != "" && len(found) < most; {
			start := span(rest, func(c byte) bool { return !isNameByte(c) })
			end := start + span(rest[start:], isNameByte)
			inCall := strings.HasSuffix(strings.TrimRight(rest[:start], `"' `), "(") // define('NAME', 'value')
			value, quoted, after := valueAfter(rest[start:end], rest[end:], inCall)
			prose := isComment && onlyWords(value)
			literal := quoted || !onlyQuoted
			if value != "" && literal && !prose {
				found = append(found, credential.Variable{Name: rest[start:end], Value: value})
			}
			rest = after
		}
		unnamed := len(found) == before || strings.Contains(line, "://") || strings.Contains(line, " -p")
		switch {
		case len(found) >= most:
			return found
		case onlyQuoted:
			found = append(found, otherStrings(line, found[before:])...)
		case unnamed && line != "":
			found = append(found, credential.Variable{Value: line})
		}
	}
	return found
}

// otherStrings returns the strings in a line of code that have no name, as the
// arguments of a call have none.
func otherStrings(line string, named []credential.Variable) (found []credential.Variable) {
	for {
		start := strings.IndexAny(line, "\"'`")
		if start < 0 {
			return found
		}
		end := start + credential.ClosingQuote(line[start:])
		if end == start {
			return found
		}
		value := line[start+1 : end]
		if !slices.ContainsFunc(named, func(v credential.Variable) bool { return v.Value == value }) {
			found = append(found, credential.Variable{Value: value})
		}
		line = line[end+1:]
	}
}

// takesNextWord reports whether a space is all that parts a name from its value: in
// .netrc, after an option, and in a web server's SetEnv DB_PASSWORD.
func takesNextWord(name string) bool {
	variable := strings.Contains(name, "_") && name == strings.ToUpper(name)
	return variable || name == "password" || strings.HasPrefix(name, "--")
}

// valueAfter returns the value that follows a name, if any, and the text in which
// to look for the next name.
func valueAfter(name, text string, inCall bool) (value string, quoted bool, rest string) {
	rest = strings.TrimLeft(text, "\"'] \t")
	stops := ""
	switch {
	case rest == "" || strings.HasPrefix(rest, "://"):
		return "", false, text
	case strings.HasPrefix(rest, "=>"):
		rest = rest[2:]
	case rest[0] == ':' && text[0] == '"': // in JSON
		rest, stops = rest[1:], ",}"
	case rest[0] == '=', rest[0] == ':', rest[0] == ',' && inCall:
		rest = rest[1:]
	case text[0] == '>':
		rest, stops = rest[1:], "<"
		if data, ok := strings.CutPrefix(rest, "<![CDATA["); ok {
			value, rest, _ = strings.Cut(data, "]]>")
			return value, true, rest
		}
	case text[0] == ' ' && takesNextWord(name):
		stops = " "
	default:
		return "", false, text
	}
	rest = strings.TrimLeft(rest, " \t")
	if rest == "" || rest[0] == '{' || rest[0] == '[' {
		return "", false, rest
	}
	if end := credential.ClosingQuote(rest); end > 0 {
		return rest[1:end], true, rest[end+1:]
	}
	const longest = 4 << 10
	value, _, _ = strings.Cut(rest[:min(len(rest), longest)], " #")
	if i := strings.IndexAny(value, stops); i >= 0 {
		value = value[:i]
	}
	// Another assignment may follow within it, as in //registry/:_authToken=value.
	return strings.TrimRight(value, ",; "), false, rest
}
