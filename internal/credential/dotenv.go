package credential

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// IsDotenv reports whether a file's name is that of a dotenv file, or of a
// backup of one. A folder with such a name, as a virtualenv has, is not one.
func IsDotenv(name string) bool {
	name = strings.TrimRight(name, "~#")
	for _, kind := range [...]string{".env", ".dev.vars"} {
		if strings.HasSuffix(name, kind+".example") {
			return false
		}
		if strings.HasSuffix(name, kind) || strings.Contains(name, kind+".") {
			return true
		}
		// Copies that people make: .env-old, .env_backup, ".env copy", .env2.
		if rest, ok := strings.CutPrefix(name, kind); ok && strings.ContainsAny(rest[:1], "-_ ~0123456789") {
			return !IsTemplate(name)
		}
	}
	return false
}

// IsTemplate reports whether a file's name says that it shows which settings
// there are, as .env.example and wp-config-sample.php do.
func IsTemplate(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	return slices.ContainsFunc(words, func(word string) bool {
		return word == "example" || word == "sample" || word == "template" || word == "dist"
	})
}

// maxFile is how much of a file [ReadText] reads.
const maxFile = 1 << 20

// ReadText returns the first megabyte of a regular file as text, or "".
func ReadText(path string) string {
	// A password manager may serve the file through a pipe, which is not to be opened.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data := make([]byte, min(info.Size(), maxFile))
	n, _ := io.ReadFull(f, data)
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data[:n])
	return string(data)
}

// A Variable is one assignment of a dotenv file.
type Variable struct {
	Name     string // "" for a comment or a line that is no assignment, which is then the Value
	Value    string // without its quotes, and with escapes and references as written
	Disabled bool   // it stands in a comment
}

// DotenvKeys returns the names that a dotenv file sets, each once.
func DotenvKeys(path string) (names []string) {
	for _, v := range ParseDotenv(ReadText(path)) {
		// The last line of a key that was pasted without quotes looks like a name.
		pasted := strings.Trim(v.Value, "=") == "" && v.Name != strings.ToUpper(v.Name)
		if v.Name != "" && !v.Disabled && !pasted && !slices.Contains(names, v.Name) {
			names = append(names, v.Name)
		}
	}
	return names
}

// ParseDotenv returns all that any loader could take from a dotenv file. Unlike
// a loader it expands nothing, and a bad line does not affect the others.
func ParseDotenv(text string) (variables []Variable) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		bare := strings.TrimLeft(line, " \t\u00a0\ufeff")
		v := Variable{Disabled: strings.HasPrefix(bare, "#")}
		bare = strings.TrimLeft(bare, "# \t")
		name, value, assigns := cutAssignment(bare)
		switch {
		case !assigns:
			v.Value = strings.TrimSpace(bare)
		case v.Disabled:
			v.Name = name
			v.Value, _ = cutValue(value)
		default:
			v.Name = name
			v.Value, rest = cutValue(text[len(line)-len(value):])
		}
		if v.Name != "" || v.Value != "" {
			variables = append(variables, v)
		}
		if _, comment, ok := strings.Cut(value, " #"); ok && !strings.Contains(v.Value, " #") {
			variables = append(variables, Variable{Value: strings.TrimSpace(comment), Disabled: true})
		}
		text = rest
	}
	return variables
}

// cutAssignment splits NAME=value and NAME: value, after export and its kin.
func cutAssignment(line string) (name, value string, ok bool) {
	for _, keyword := range [...]string{"export ", "export\t", "set ", "declare -x ", "readonly "} {
		line = strings.TrimLeft(strings.TrimPrefix(line, keyword), " \t")
	}
	at := strings.IndexAny(line, "=:")
	if at < 0 || strings.HasPrefix(line[at:], "://") {
		return "", "", false
	}
	name = strings.TrimSpace(line[:at])
	return name, strings.TrimLeft(line[at+1:], " \t\u00a0"), name != "" && !strings.ContainsFunc(name, notInName)
}

func notInName(r rune) bool {
	letter := 'a' <= r|0x20 && r|0x20 <= 'z'
	digit := '0' <= r && r <= '9'
	return !letter && !digit && r != '_' && r != '.' && r != '-'
}

// cutValue returns the value that text begins with, and the lines after it.
func cutValue(text string) (value, rest string) {
	if end := ClosingQuote(text); end > 0 {
		after, rest, _ := strings.Cut(text[end+1:], "\n")
		// Where more follows, the quote was left open or is a part of the value.
		if after = strings.Trim(after, " \t\u00a0;,"); after == "" || after[0] == '#' {
			return text[1:end], rest
		}
	}
	value, rest, _ = strings.Cut(text, "\n")
	for _, comment := range [...]string{" #", "\t#"} {
		value, _, _ = strings.Cut(value, comment)
	}
	if strings.HasPrefix(value, "# ") {
		return "", rest
	}
	return strings.Trim(strings.TrimSpace(value), "\"'`“”„‘’"), rest
}

// ClosingQuote returns the index of the quote that closes the one at the start
// of text, or 0.
func ClosingQuote(text string) int {
	if text == "" || !strings.ContainsAny(text[:1], "\"'`") {
		return 0
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i
		}
	}
	return 0
}

// Expander returns a function that replaces $NAME, ${NAME} and ${NAME:-default} by
// what the variables of a file say. A long value is left out, since a small file
// could otherwise expand to gigabytes.
func Expander(variables []Variable) func(value string) string {
	const longest = 256
	values := map[string]string{}
	for _, v := range variables {
		if !v.Disabled && len(v.Value) <= longest {
			values[v.Name] = v.Value
		}
	}
	return func(value string) string {
		return os.Expand(value, func(reference string) string {
			name, otherwise, _ := strings.Cut(reference, ":-")
			return cmp.Or(values[name], otherwise)
		})
	}
}
