package secret

// This file says which files hold values.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/mask"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/subject"
)

// MayHoldValues reports whether a file's name is that of a dotenv file, or of a
// config file whose values are secret if git ignores it.
func MayHoldValues(name string) bool { return credential.IsDotenv(name) || isConfig(name) }

// holdsValues reports whether a file is a dotenv file, a credential or a config
// file that is kept out of git.
func (f *Finder) holdsValues(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if credential.IsDotenv(name) {
		return true
	}
	if c := f.credentials.Find(path); c != nil {
		return !c.Opaque
	}
	below, inProject := strings.CutPrefix(dir+"/", f.sources.Project+"/")
	if !inProject {
		below, inHome := strings.CutPrefix(dir+"/", f.sources.Home+"/")
		return inHome && keepsLogins(name) && !generated(below)
	}
	switch {
	case credential.IsTemplate(name), generated(below):
		return false
	case keepsLogins(name):
		return true
	case f.repo == nil:
		return isConfig(name)
	case !f.repo.Ignored(dir, true):
		return f.repo.Ignored(path, false)
	case isCode(name): // which may be a CMS's core, or its plugins
		return isConfigFolder(dir) || onlyConfigWords(name)
	}
	return true
}

// isNotesOrData reports whether a file of the project holds notes, or lies in an
// ignored folder, and neither its name nor its folder's speaks of settings.
func (f *Finder) isNotesOrData(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if MayHoldValues(name) || isConfigFolder(dir) || !subject.Within(path, f.sources.Project) {
		return false
	}
	return isNotes(name) || f.ignored(dir, true)
}

// namedByIgnoreFile returns the names of the files that the project's .gitignore
// spells out, and that people write by hand.
func namedByIgnoreFile(project string) (names []string) {
	for pattern := range strings.FieldsSeq(credential.ReadText(project + "/.gitignore")) {
		if name := filepath.Base(pattern); handWritten(name) && !strings.ContainsAny(name, "*?[") {
			names = append(names, name)
		}
	}
	return names
}

// handWritten reports whether a file's format is one into which people type keys.
func handWritten(name string) bool {
	return hasSettings(name) || isNotes(name) || strings.HasSuffix(name, ".sh")
}

func isNotes(name string) bool {
	return strings.HasSuffix(name, ".md") || strings.HasSuffix(name, ".txt")
}

// userSettings returns the files that set up shells, tools and agents. Programs need
// them and so may read them, but people also put keys there.
func userSettings(p place.Place, getenv func(string) string) []string {
	paths := []string{p.Project + "/opencode.json", p.Project + "/opencode.jsonc"}
	for _, h := range spec.All() {
		for _, name := range []string{h.Name + ".json", h.Name + ".jsonc", "settings.json", "config.toml"} {
			paths = append(paths, h.Expand("$DIR/"+name, getenv))
		}
	}
	for _, name := range []string{
		".profile", ".bashrc", ".bash_profile", ".bash_aliases", ".zshrc", ".zshenv", ".zprofile", ".secrets",
		".config/fish/config.fish", ".gitconfig", ".config/git/config", ".yarnrc", ".config/pip/pip.conf", ".pip/pip.conf",
		".wp-cli/config.yml", ".m2/settings.xml", ".gradle/gradle.properties", ".bundle/config",
	} {
		paths = append(paths, p.Home+"/"+name)
	}
	return paths
}

// generated reports whether a path lies in dependencies or in a build's output.
func generated(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return place.Dependencies(name) || place.Output(name)
	})
}

// keepsLogins reports whether a file is one that people mean to keep out of git,
// whether or not they do.
func keepsLogins(name string) bool {
	switch name {
	case ".envrc", ".npmrc", ".netrc", ".pypirc", ".pgpass", ".git-credentials", "auth.json", "wp-config.php",
		"id_rsa", "id_ecdsa", "id_ed25519":
		return true
	}
	return strings.HasSuffix(name, ".pem") || strings.HasSuffix(name, ".key")
}

// isConfig reports whether a file's name says that it holds settings or keys.
func isConfig(name string) bool {
	if keepsLogins(name) {
		return true
	}
	switch filepath.Ext(name) {
	case ".yarnrc", ".flaskenv", ".sentryclirc", ".htaccess", ".htpasswd", ".secret", ".secrets", ".token", ".tfvars",
		".tfstate", ".ini", ".cnf", ".conf", ".cfg", ".properties":
		return true
	case "", ".txt", ".local", ".sh":
		return slices.ContainsFunc(mask.Words(name), configWord)
	}
	return hasSettings(name) && slices.ContainsFunc(mask.Words(name), configWord)
}

// onlyConfigWords reports whether a file's name says nothing else, as config.py and
// settings.local.php do.
func onlyConfigWords(name string) bool {
	words := mask.Words(strings.TrimSuffix(name, filepath.Ext(name)))
	return !slices.ContainsFunc(words, func(word string) bool { return !configWord(word) })
}

// isConfigFolder reports whether any file in a folder may be a config file.
func isConfigFolder(dir string) bool { return configWord(strings.TrimPrefix(filepath.Base(dir), ".")) }

func configWord(word string) bool {
	switch word {
	case "config", "configuration", "conf", "settings", "appsettings", "parameters", "env", "environment", "local",
		"override", "additional", "database", "db", "sftp", "ftp", "deploy", "mcp", "yarnrc", "account", "adminsdk",
		"auth", "secret", "secrets", "credentials", "key", "keys", "token", "tokens", "password", "passwords", "salts",
		"private":
		return true
	}
	return false
}

// hasSettings reports whether a file's format is one in which people keep settings.
func hasSettings(name string) bool {
	switch filepath.Ext(name) {
	case ".json", ".jsonc", ".yml", ".yaml", ".toml", ".xml", ".neon", ".config":
		return !strings.Contains(name, "lock")
	}
	return isCode(name)
}

// isCode reports whether a file is a program, in which a value has quotes.
func isCode(name string) bool {
	switch filepath.Ext(name) {
	case ".php", ".inc", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".py", ".rb", ".exs", ".go":
		return true
	}
	return false
}
