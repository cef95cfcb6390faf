package mask

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// arguments masks the words of a command.
func (w *walk) arguments(words []*syntax.Word) {
	var short string   // the one-letter options that take a secret, by the programs seen so far
	var whole []string // and those that are never joined with others
	var before, previous string
	for _, word := range words {
		v := w.value(word.Parts)
		masked := v
		name, rest, assigns := strings.Cut(v, "=")
		switch option := lastShort(previous); {
		case previous == "--header" || option == 'H' && strings.Contains(short, "H"):
			masked = w.header(v)
		case slices.Contains(whole, previous):
			masked = w.hide(v)
		case strings.HasPrefix(v, "-") && len(v) > 2 && v[1] != '-' && strings.Contains(short, v[1:2]):
			masked = v[:2] + w.header(v[2:]) // -pSECRET, -H'Name: value'
			if v[1] != 'H' {
				masked = v[:2] + w.hide(v[2:])
			}
		case !strings.HasPrefix(v, "-") && (secretOption(previous) || option != 0 && strings.IndexByte(short, option) >= 0),
			(before == "set" || before == "config") && secretName(previous):
			masked = w.hide(v)
		case assigns && name == "--header":
			masked = name + "=" + w.header(rest)
		case assigns && (secretOption(name) || variable(name) && name != "if" && name != "of" && option != 'c'):
			masked = name + "=" + w.hide(rest)
		case assigns && (name == "--env" || name == "--build-arg" || name == "--set" || name == "--from-literal" || name == "--var" || name == "-var"):
			key, value, _ := strings.Cut(rest, "=")
			masked = name + "=" + key + "=" + w.hide(value)
		case option == 'c' && assigns && variable(name) && (strings.Contains(name, ".") || !strings.Contains(v, " ")):
			masked = name + "=" + w.hide(rest) // git -c name=value
		case strings.ContainsAny(v, " \n") && !substitutes(word.Parts):
			// It may be a script for sh -c, eval or ssh.
			if inner, ok := w.script(v, w.depth+1); ok {
				masked = inner
			}
			masked = w.text(masked)
		case strings.Contains(short, "H") && !strings.Contains(v, "://") && strings.Contains(name, "?"):
			masked = w.location(v) // curl takes a URL without a scheme
		}
		if masked == Hidden {
			w.replace(word, Hidden)
		} else {
			w.change(word, v, masked)
		}
		if more := secretShorts(path.Base(v)); !strings.Contains(short, more) {
			short += more
		}
		if more := secretWords(path.Base(v)); more != nil {
			whole = more
		}
		before, previous = previous, v
	}
}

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
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--no-") && span(word, isNameByte) == len(word) &&
		(secretName(word) || word == "--user" || word == "--proxy-user")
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
	case "secret": // gh secret set NAME -b VALUE
		return "b"
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport",
		"cqlsh", "sshpass", "login", "twine", "7z", "7za", "rar", "unrar":
		return "p"
	case "redis-cli", "http", "https", "xh":
		return "a"
	case "zip", "unzip", "sqlcmd", "ipmitool":
		return "P"
	case "ldapsearch", "ldapmodify", "ldapadd", "ldapdelete", "ldapwhoami", "add-generic-password", "add-internet-password":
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
