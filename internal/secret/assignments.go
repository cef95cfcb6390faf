package secret

// This file reads config files of any syntax.

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/mask"
)

// assignments returns the names and values in a config file of any common
// syntax: JSON, YAML, TOML, INI, XML, a shell's or a program's. It goes by the
// look of each line, so that no mistake in the file hides a value. A line without
// an assignment has no name.
func assignments(text string, onlyQuoted bool) (found []credential.Variable) {
	const most = 5000 // a file with more is data
	inKey, previous := false, ""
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
		// A URL, mysql's -p and Markdown's code hold values beside any assignment.
		more := strings.Contains(line, "://") || strings.Contains(line, " -p") || strings.Contains(line, "`")
		unnamed := len(found) == before || more
		switch {
		case len(found) >= most:
			return found
		case onlyQuoted:
			found = append(found, otherStrings(previous, line, found[before:])...)
		case unnamed && line != "":
			found = append(found, credential.Variable{Value: line})
		}
		previous = line
	}
	return found
}

// otherStrings returns the strings in a line of code that follow no name at once.
// One that could be a password gets the name of a secret that comes shortly before
// it, as in 'password' => getenv('X') ?: 'value'. The others have none.
func otherStrings(previous, line string, named []credential.Variable) (found []credential.Variable) {
	for at := 0; ; {
		next := strings.IndexAny(line[at:], "\"'`")
		if next < 0 {
			return found
		}
		start := at + next
		end := start + credential.ClosingQuote(line[start:])
		if end == start {
			return found
		}
		v, before := credential.Variable{Value: line[start+1 : end]}, line[:start]
		if before == "" {
			before = previous
		}
		isKeyOfMap := strings.HasSuffix(before, "[") || strings.IndexAny(strings.TrimSpace(line[end+1:]), "=:") == 0
		if !isKeyOfMap && !plain(v.Value) && !strings.Contains(v.Value, " ") {
			v.Name = secretName(before[max(0, len(before)-lookBehind):])
		}
		if !slices.ContainsFunc(named, func(other credential.Variable) bool { return other.Value == v.Value }) {
			found = append(found, v)
		}
		at = end + 1
	}
}

// secretName returns the last word of a text that is the name of a secret, or "".
func secretName(text string) (name string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inMaskName(r) }) {
		if mask.HintOf(word) == mask.Secret {
			name = word
		}
	}
	return name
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
