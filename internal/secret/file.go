package secret

// This file takes the names and values from a file.

import (
	"cmp"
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
	unlikely := handWritten(name) && !MayHoldValues(name)
	return unlikely || strings.HasSuffix(name, ".pem")
}

// file picks from the text of the chooser's place.
func (c *chooser) file(text string) {
	name := filepath.Base(c.place)
	c.onlyRandom = c.onlyRandom || c.onlyNamed || credential.IsTemplate(name) || isHistory(name)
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
	if c.onlyNamed {
		settings = slices.DeleteFunc(settings, func(v credential.Variable) bool {
			return secretName(cmp.Or(v.Name, v.Value)) == "" && !mask.IsToken(v.Value)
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
	case !c.onlyRandom, mask.IsToken(word), c.onlyNamed, word[0] == '\'': // as in SQL's IDENTIFIED BY
		c.setting("", strings.Trim(word, "\"'`;,."))
	}
}
