package network

// This file finds the registries, remotes and proxies in the user's settings.

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/state"
)

// Remember stores the registries and remotes that the user's settings name, if
// this is a session's first call. What an agent adds to them later is not the user's.
// Where nothing can be stored, each command goes by the settings as it finds them.
func Remember(store *state.Store, session string, at place.Place, getenv func(string) string) {
	if session != "" {
		_ = store.StartNetwork(session, at.Project, func() state.Network { return readSettings(at, getenv, time.Time{}) })
	}
}

// isSource reports whether a host is one of an ecosystem's registries or remotes.
func (g *Gate) isSource(ecosystem, host string) bool {
	isOrLeadsTo := func(source string) bool { return source == host || g.known().has(source, host) }
	return slices.ContainsFunc(g.known()[ecosystem], isOrLeadsTo) ||
		slices.ContainsFunc(g.settings().Sources[ecosystem], isOrLeadsTo)
}

// isAnySource reports whether a host is a source of any ecosystem.
func (g *Gate) isAnySource(host string) bool {
	ecosystems := slices.AppendSeq(g.known().ecosystems(), maps.Keys(g.settings().Sources))
	return slices.ContainsFunc(ecosystems, func(ecosystem string) bool { return g.isSource(ecosystem, host) })
}

// downloadsFrom reports whether the caller is a package manager or git, and the host one of its sources.
func (g *Gate) downloadsFrom(c *caller, host string) bool {
	ecosystem, logins := c.downloads()
	isSource := func(host string) bool { return g.isSource(ecosystem, host) }
	// The user's ssh settings may lead a remote's host to another, or through one.
	return ecosystem != "" && (isSource(host) || slices.ContainsFunc(logins, isSource))
}

// A settingsFile says where a file names the hosts of an ecosystem.
type settingsFile struct {
	// name is a pattern for a file in the project's folders, or a path: one from
	// such a folder, from ~, from $CONFIG for XDG_CONFIG_HOME, or from the root.
	name      string
	ecosystem string
	read      reader
}

func settingsFiles() []settingsFile {
	npmrc, yarnrc := lines("registry", "proxy"), lines("registry", "npmRegistryServer", "proxy", "Proxy")
	pip, python := lines("index", "find-links", "proxy", "git+", " @ "), lines("url =", "index", "git =", "git+", " @ ")
	composer := fields("repositories.*.url", "repositories.*.package.dist.url", "repositories.*.package.source.url")
	cargo, remotes := lines("index", "registry", "git =", "proxy"), lines("url", "proxy")
	return []settingsFile{
		{".npmrc", "npm", npmrc}, {"~/.npmrc", "npm", npmrc}, {"$CONFIG/pnpm/rc", "npm", npmrc},
		{"/etc/npmrc", "npm", npmrc}, {"/usr/etc/npmrc", "npm", npmrc}, {"/usr/local/etc/npmrc", "npm", npmrc},
		{".yarnrc*", "npm", yarnrc}, {"~/.yarnrc", "npm", yarnrc}, {"~/.yarnrc.yml", "npm", yarnrc},
		{"bunfig.toml", "npm", lines("=")}, {"~/.bunfig.toml", "npm", lines("=")},
		{"pnpm-workspace.yaml", "npm", lines("registry", "default:", `"@`, "'@")},
		{"package.json", "npm", fields("dependencies.*", "devDependencies.*", "optionalDependencies.*")},
		{"package-lock.json", "npm", lines(`"resolved"`)}, {"npm-shrinkwrap.json", "npm", lines(`"resolved"`)},
		{"yarn.lock", "npm", lines("resolved ", "resolution:")}, {"pnpm-lock.yaml", "npm", lines("resolution:")},
		{"bun.lock", "npm", lines(`": ["`)},

		{"composer.json", "composer", composer},
		{"$CONFIG/composer/config.json", "composer", composer}, {"~/.composer/config.json", "composer", composer},
		{"composer.lock", "composer", fields(
			"packages.*.dist.url", "packages.*.source.url", "packages-dev.*.dist.url", "packages-dev.*.source.url")},

		{"requirements*.txt", "pypi", pip}, {"/etc/pip.conf", "pypi", lines("")},
		{"$CONFIG/pip/pip.conf", "pypi", lines("")}, {"~/.pip/pip.conf", "pypi", lines("")},
		{".venv/pip.conf", "pypi", lines("")},
		{"pyproject.toml", "pypi", python}, {"Pipfile", "pypi", python},
		{"uv.toml", "pypi", python}, {"$CONFIG/uv/uv.toml", "pypi", python}, {"/etc/uv/uv.toml", "pypi", python},
		{"uv.lock", "pypi", lines("source =", "url =")}, {"poetry.lock", "pypi", lines("url =")},
		{"Pipfile.lock", "pypi", lines(`"url"`, `"git"`)},

		{"$CONFIG/go/env", "go", lines("GOPROXY", "GOSUMDB")}, {"go.mod", "go", modules},

		{".cargo/config.toml", "cargo", cargo}, {"~/.cargo/config.toml", "cargo", cargo},
		{"Cargo.toml", "cargo", lines("git =")}, {"Cargo.lock", "cargo", lines("source =")},

		{"Gemfile", "rubygems", lines("source ", "git:")}, {"Gemfile.lock", "rubygems", lines("remote:")},
		{"~/.gemrc", "rubygems", lines("- ")}, {"~/.bundle/config", "rubygems", lines("MIRROR")},
		{"~/.m2/settings.xml", "maven", lines("<url>")}, {"~/.condarc", "conda", lines("")},

		{".gitmodules", gitEcosystem, remotes}, {"~/.gitconfig", gitEcosystem, remotes},
		{"$CONFIG/git/config", gitEcosystem, remotes}, {"/etc/gitconfig", gitEcosystem, remotes},
		{".lfsconfig", gitEcosystem, remotes}, {gitConfig, gitEcosystem, remotes},
		{".pre-commit-config.yaml", gitEcosystem, lines("repo:")},
	}
}

const (
	gitEcosystem = "git"
	gitConfig    = ".git/config"
)

// registryVariables returns the variables that name registries, by ecosystem.
func registryVariables() map[string]string {
	return map[string]string{
		"npm": `npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER BUN_CONFIG_REGISTRY
			COREPACK_NPM_REGISTRY`,
		"pypi": `PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX
			UV_EXTRA_INDEX_URL`,
		"go":    "GOPROXY GOSUMDB",
		"cargo": "RUSTUP_DIST_SERVER",
	}
}

// movedFiles returns the variables that give a settings file another place, by
// the file's usual one.
func movedFiles(getenv func(string) string) map[string]string {
	below := func(variable, name string) string {
		if getenv(variable) == "" {
			return ""
		}
		return filepath.Join(getenv(variable), name)
	}
	return map[string]string{
		"~/.npmrc":                cmp.Or(getenv("NPM_CONFIG_USERCONFIG"), getenv("npm_config_userconfig")),
		"~/.composer/config.json": below("COMPOSER_HOME", "config.json"),
		"~/.pip/pip.conf":         getenv("PIP_CONFIG_FILE"),
		"$CONFIG/go/env":          getenv("GOENV"),
		"~/.cargo/config.toml":    below("CARGO_HOME", "config.toml"),
		"~/.gitconfig":            getenv("GIT_CONFIG_GLOBAL"),
	}
}

// readSettings reads the user's settings. If a time is given, it leaves out the
// files that have changed since.
func readSettings(at place.Place, getenv func(string) string, since time.Time) state.Network {
	f := &findings{Network: state.Network{Sources: map[string][]string{}}}
	folders, moved := projectFolders(at), movedFiles(getenv)
	config := cmp.Or(getenv("XDG_CONFIG_HOME"), at.Home+"/.config")
	for _, s := range settingsFiles() {
		var files []string
		switch first, rest, _ := strings.Cut(s.name, "/"); first {
		case "":
			files = []string{s.name}
		case "~":
			files = []string{cmp.Or(moved[s.name], at.Home+"/"+rest)}
		case "$CONFIG":
			files = []string{cmp.Or(moved[s.name], config+"/"+rest)}
		default:
			files = folders.find(first, rest)
		}
		if s.name == gitConfig && at.Git { // that of a linked worktree is elsewhere
			files = append(files, git.Open(at.Project, getenv).CommonDir+"/config")
		}
		f.ecosystem = s.ecosystem
		for _, file := range files {
			if text := readFile(file, since); text != "" {
				s.read(f, text)
			}
		}
	}
	for ecosystem, variables := range registryVariables() {
		f.ecosystem = ecosystem
		for variable := range strings.FieldsSeq(variables) {
			f.line(getenv(variable))
		}
	}
	return f.Network
}

// maxSettings is the size in bytes past which a settings or lock file is passed over.
const maxSettings = 32 << 20

func readFile(name string, since time.Time) string {
	var st unix.Stat_t
	if unix.Stat(name, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG || st.Size > maxSettings {
		return ""
	}
	if !since.IsZero() && time.Unix(st.Ctim.Unix()).After(since) {
		return ""
	}
	data, _ := os.ReadFile(name)
	return strings.TrimPrefix(string(data), "\ufeff")
}

// A folder is a path, and the names in it.
type folder struct {
	path  string
	names []string
}

type folders []folder

// The packages of a project are looked for this deep, and in this many folders.
const (
	maxDepth   = 3
	maxFolders = 300
)

// projectFolders returns the start folder, the project's root and the folders
// near it, where the packages of a larger project have settings of their own.
func projectFolders(at place.Place) (found folders) {
	queue := slices.Compact([]string{at.Start, at.Project})
	for i := 0; i < min(len(queue), maxFolders); i++ {
		entries, _ := os.ReadDir(queue[i])
		f := folder{path: queue[i]}
		descend := strings.Count(strings.TrimPrefix(f.path, at.Project), "/") < maxDepth
		for _, e := range entries {
			name := e.Name()
			f.names = append(f.names, name)
			if descend && e.IsDir() && name[0] != '.' && !place.Dependencies(name) && !place.Output(name) {
				queue = append(queue, filepath.Join(f.path, name))
			}
		}
		found = append(found, f)
	}
	return found
}

// find returns the path rest below each entry that matches a pattern.
func (fs folders) find(pattern, rest string) (paths []string) {
	for _, f := range fs {
		for _, name := range f.names {
			if name[0] == pattern[0] && rule.Match(pattern, name) {
				paths = append(paths, filepath.Join(f.path, name, rest))
			}
		}
	}
	return paths
}
