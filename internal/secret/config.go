package secret

// This file says which of a project's files hold values.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/mask"
	"github.com/leitplanke/planke/internal/place"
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
	below, inside := strings.CutPrefix(path, f.sources.Project+"/")
	switch {
	case !inside, credential.IsTemplate(name), generated(filepath.Dir(below)):
		return false
	case keepsLogins(name):
		return true
	case f.repo == nil:
		return isConfig(name)
	case isCode(name) && !isConfigFolder(dir) && f.repo.Ignored(dir, true): // a CMS's core, or its plugins
		return false
	}
	return f.repo.Ignored(path, false) && !f.repo.Tracked(path)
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
	case ".envrc", ".npmrc", ".netrc", ".pypirc", ".pgpass", "auth.json", "wp-config.php":
		return true
	}
	return false
}

// isConfig reports whether a file's name says that it holds settings or keys.
func isConfig(name string) bool {
	switch filepath.Ext(name) {
	case ".yarnrc", ".flaskenv", ".sentryclirc", ".htpasswd", ".secret", ".secrets", ".token", ".pem", ".key", ".tfvars",
		".tfstate", ".ini", ".cnf", ".conf", ".cfg", ".properties":
		return true
	case "", ".txt", ".local", ".sh":
		return slices.ContainsFunc(mask.Words(name), configWord)
	}
	if keepsLogins(name) {
		return true
	}
	return hasSettings(name) && slices.ContainsFunc(mask.Words(name), configWord)
}

// isConfigFolder reports whether any file in a folder may be a config file.
func isConfigFolder(dir string) bool { return configWord(strings.TrimPrefix(filepath.Base(dir), ".")) }

func configWord(word string) bool {
	switch word {
	case "config", "configuration", "conf", "settings", "appsettings", "parameters", "env", "environment", "local",
		"override", "additional", "database", "db", "sftp", "ftp", "deploy", "mcp", "yarnrc", "account", "adminsdk",
		"auth", "secret", "secrets", "credentials", "key", "keys", "token", "tokens", "password", "passwords", "salts":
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
