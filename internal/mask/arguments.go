package mask

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A commandLine is what the words of a command so far say about the next one.
type commandLine struct {
	before, previous string // the last two words

	letters string   // the one-letter options that take a secret or, as H, a header
	options []string // the longer options with one dash that take a secret

	stores bool // the command puts a value into a store, as gh secret set does
	named  bool // and that value's name has come
}

// arguments masks the words of a command.
func (w *walk) arguments(words []*syntax.Word) {
	var line commandLine
	for _, word := range words {
		v := w.value(word.Parts)
		if masked := w.argument(&line, v, substitutes(word.Parts)); masked == Hidden {
			w.replace(word, Hidden)
		} else {
			w.change(word, v, masked)
		}
		line.add(v)
	}
}

// argument masks one word. The walk reaches the parts of an expansion by itself.
func (w *walk) argument(line *commandLine, v string, expansion bool) string {
	name, value, assigns := strings.Cut(v, "=")
	takesHeaders := strings.Contains(line.letters, "H")
	switch {
	case line.previous == "--header", lastShort(line.previous) == 'H' && takesHeaders:
		return w.header(v)
	case line.secretFollows(v):
		return w.hide(v)
	case line.joined(v) == 'H':
		return v[:2] + w.header(v[2:])
	case line.joined(v) != 0:
		return v[:2] + w.hide(v[2:])
	case assigns && name == "--header":
		return name + "=" + w.header(value)
	case assigns && takesAssignment(name):
		key, value, _ := strings.Cut(value, "=")
		return name + "=" + key + "=" + w.hide(value)
	case assigns && line.assignsSecret(name, v):
		return name + "=" + w.hide(value)
	case strings.ContainsAny(v, " \n") && !expansion: // it may be a script for sh -c, eval or ssh
		if inner, ok := w.script(v, w.depth+1); ok {
			v = inner
		}
		return w.text(v)
	case takesHeaders && !strings.Contains(v, "://") && strings.Contains(name, "?"):
		return w.location(v) // curl takes a URL without a scheme
	}
	return v
}

func (l *commandLine) add(word string) {
	if more := secretShorts(path.Base(word)); !strings.Contains(l.letters, more) {
		l.letters += more
	}
	if more := secretWords(path.Base(word)); more != nil {
		l.options = more
	}
	switch {
	case l.stores:
		l.named = l.named || l.operand(word)
	case word == "--secret": // pulumi config set --secret
		l.stores = l.previous == "set"
	case l.previous != "" && !isOption(word) && span(word, isCommandByte) == len(word):
		parts := Words(word) // env:set and put-parameter name both the store and the deed
		store := slices.ContainsFunc(append(parts, Words(l.previous)...), namesStore)
		l.stores = store && slices.ContainsFunc(parts, putsValue)
	}
	l.before, l.previous = l.previous, word
}

// operand reports whether the next word is neither an option nor, perhaps, its value.
func (l *commandLine) operand(word string) bool {
	afterOption := isOption(l.previous) && l.previous != "--secret"
	return !isOption(word) && !afterOption
}

func isCommandByte(c byte) bool { return isLower(c) || c == ':' || c == '-' }

func namesStore(word string) bool {
	return slices.Contains([]string{"secret", "secrets", "variable", "variables", "vars", "env", "parameter"}, word)
}

func putsValue(word string) bool {
	return slices.Contains([]string{"set", "add", "put", "create", "update"}, word)
}

// joined returns the letter of an option that has its secret in the same word, as
// -pSECRET has, and else 0.
func (l *commandLine) joined(word string) byte {
	if len(word) > 2 && word[0] == '-' && strings.IndexByte(l.letters, word[1]) >= 0 {
		return word[1]
	}
	return 0
}

// secretFollows reports whether the words so far make the next one a secret.
func (l *commandLine) secretFollows(word string) bool {
	isSetting := l.before == "set" || l.before == "config"
	switch {
	case slices.Contains(l.options, l.previous), l.stores && carriesValue(l.previous):
		return true
	case isSetting && secretName(l.previous) && !isOption(l.previous):
		return !isOption(word)
	case l.stores && l.operand(word):
		name, value, _ := strings.Cut(word, "=")
		assignment := variable(name) && strings.Trim(value, "=") != "" // of which only the value is secret
		return l.named && !assignment
	case isOption(word):
		return false
	}
	return secretOption(l.previous) || strings.IndexByte(l.letters, lastShort(l.previous)) >= 0
}

// assignsSecret reports whether the value in a word of the form name=value may be one.
func (l *commandLine) assignsSecret(name, word string) bool {
	switch {
	case isOption(name):
		stored := l.stores && carriesValue(name)
		return stored || secretOption(name)
	case lastShort(l.previous) == 'c': // git -c name=value, but not sh -c 'A=b command'
		isScript := strings.Contains(word, " ") && !strings.Contains(name, ".")
		return variable(name) && !isScript
	}
	return variable(name) && name != "if" && name != "of" // which are dd's files
}

// carriesValue reports whether an option gives the value that a command stores.
func carriesValue(option string) bool {
	return slices.Contains([]string{"--body", "--value", "-v", "--data", "--text", "--secret-string"}, option)
}

// takesAssignment reports whether an option's value has the form name=value.
func takesAssignment(option string) bool {
	return slices.Contains([]string{"--env", "--build-arg", "--set", "--from-literal", "--var", "-var"}, option)
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

// header hides the value of an HTTP header.
func (w *walk) header(s string) string {
	name, value, ok := strings.Cut(s, ":")
	if !ok {
		return s
	}
	return name + ": " + w.hide(strings.TrimSpace(value))
}

// variable reports whether name can be that of a variable or a setting.
func variable(name string) bool {
	return name != "" && name[0] != '-' && span(name, isNameByte) == len(name)
}

func secretOption(word string) bool {
	if !isOption(word) || strings.HasPrefix(word, "--no-") || span(word, isNameByte) < len(word) {
		return false
	}
	return secretName(word) || word == "--user" || word == "--proxy-user"
}

// lastShort returns the last letter of a word such as -sSH, and else 0.
func lastShort(word string) byte {
	if len(word) < 2 || len(word) > 6 || word[0] != '-' || word[1] == '-' {
		return 0
	}
	return word[len(word)-1]
}

// secretShorts returns the one-letter options after which a program, or a
// subcommand, takes a secret or (H) a header.
func secretShorts(program string) string {
	switch program {
	case "curl":
		return "HuUb"
	case "wget", "gh", "grpcurl", "ab", "hey":
		return "H"
	case "secret", "variable": // gh secret set NAME -b VALUE
		return "b"
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump", "mongo", "mongosh", "mongodump", "mongorestore",
		"mongoexport", "mongoimport", "cqlsh", "sshpass", "login", "twine", "7z", "7za", "rar", "unrar":
		return "p"
	case "redis-cli", "http", "https", "xh":
		return "a"
	case "zip", "unzip", "sqlcmd", "ipmitool":
		return "P"
	case "ldapsearch", "ldapmodify", "ldapadd", "ldapdelete", "ldapwhoami",
		"add-generic-password", "add-internet-password":
		return "w"
	case "smbclient", "rpcclient":
		return "U"
	case "ssh-keygen":
		return "NP"
	}
	return ""
}

// secretWords is secretShorts for a program whose options are words with one dash.
func secretWords(program string) []string {
	if program == "openssl" {
		return []string{"-k", "-K", "-hmac", "-psk", "-macopt", "-kdfopt"}
	}
	return nil
}
