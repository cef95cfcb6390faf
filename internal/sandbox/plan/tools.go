package plan

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/walk"
)

// A tool has folders of its own outside the project, which a command may write.
type tool struct {
	// signs are the words that suggest the tool, in the command, among the
	// project's files or in its package.json. Its folders are then made for it,
	// which it could not do in a read-only home.
	signs   string
	folders []string
}

// tools returns where tools keep what they download and build, and their own
// settings. It leaves out logins and installed programs, which the user runs
// outside the sandbox. A relative path starts from the home folder.
func (l *planner) tools() []tool {
	cache, data := l.folder("XDG_CACHE_HOME", ".cache"), l.folder("XDG_DATA_HOME", ".local/share")
	settings, state := l.folder("XDG_CONFIG_HOME", ".config"), l.folder("XDG_STATE_HOME", ".local/state")
	gopath, cargo := l.folder("GOPATH", "go"), l.folder("CARGO_HOME", ".cargo")
	runtime := l.folder("XDG_RUNTIME_DIR", cache)
	t := func(signs string, folders ...string) tool { return tool{signs, folders} }
	return []tool{
		t("*", cache),
		t("go go.mod", l.folder("GOCACHE", cache), l.folder("GOMODCACHE", gopath+"/pkg/mod"), gopath+"/pkg/sumdb",
			settings+"/go/telemetry"),
		t("npm npx package.json", l.folder("npm_config_cache", l.folder("NPM_CONFIG_CACHE", ".npm"))),
		t(pnpmSigns, l.pnpmStore(), state+"/pnpm"),
		t("yarn .yarnrc.yml", ".yarn/berry"),
		t("bun bunx bun.lock bun.lockb", l.folder("BUN_INSTALL", ".bun")+"/install/cache"),
		t("astro create-astro", settings+"/astro"),
		t("next create-next-app", settings+"/nextjs-nodejs", settings+"/create-next-app-nodejs"),
		t("vitest", data+"/vitest"),
		t("prisma", settings+"/prisma-nodejs"),
		t("gatsby", settings+"/gatsby"),
		t("turbo turbo.json", settings+"/turborepo"),
		t("cypress", settings+"/Cypress"),
		t("storybook .storybook", ".storybook"),
		t("wrangler", settings+"/.wrangler/logs", settings+"/.wrangler/registry"),
		t("artisan psysh", settings+"/psysh"),
		t("wp wp-cli.yml", ".wp-cli/cache"),
		t("just justfile Justfile", runtime+"/just"),
		t("cargo Cargo.toml", cargo+"/registry", cargo+"/git"),
		t("uv uvx uv.lock", l.folder("UV_CACHE_DIR", cache), data+"/uv/python"),
		t("pipenv Pipfile", data+"/virtualenvs"),
		t("mvn mvnw pom.xml", ".m2/repository", ".m2/wrapper"),
		t("gradle gradlew build.gradle build.gradle.kts", l.folder("GRADLE_USER_HOME", ".gradle")),
		t("sbt build.sbt", ".ivy2", ".sbt/boot"),
		t("dotnet", l.folder("NUGET_PACKAGES", ".nuget/packages"), data+"/NuGet", ".dotnet"),
		t("bundle Gemfile", ".bundle/cache"),
		t("mix mix.exs", ".hex/packages"),
		t("dart flutter pubspec.yaml", l.folder("PUB_CACHE", ".pub-cache")),

		// These are writable if they exist.
		t("", cargo+"/.package-cache", cargo+"/.package-cache-mutate", l.folder("CARGO_TARGET_DIR", cache),
			l.folder("PIP_CACHE_DIR", cache), l.folder("YARN_CACHE_FOLDER", cache), l.folder("CCACHE_DIR", ".ccache"),
			l.folder("COMPOSER_CACHE_DIR", ".composer/cache"), runtime+"/fnm_multishells", data+"/virtualenv",
			".node-gyp", ".pnpm-store", ".gem/specs", ".conda/pkgs", ".cabal/packages", ".stack/pantry", ".konan",
			".terraform.d/plugin-cache", ".kube/cache", ".docker/buildx", "/var/lib/php/sessions"),
	}
}

// toolFolders returns the tools' folders that exist or are to be made.
func (l *planner) toolFolders() (dirs []string) {
	if l.home == "" {
		return nil
	}
	words := l.words()
	suggested := func(signs string) bool {
		return slices.ContainsFunc(strings.Fields(signs), func(sign string) bool { return words[sign] })
	}
	for _, t := range l.tools() {
		for _, dir := range t.folders {
			if dir = l.folder("", dir); exists(dir) {
				dirs = append(dirs, dir)
			} else if suggested(t.signs) {
				dirs, l.Missing = append(dirs, dir), append(l.Missing, dir)
			}
		}
	}
	if suggested(pnpmSigns) {
		l.keepPnpmStore()
	}
	// What these hold is run outside the sandbox.
	l.protect(l.folder("GRADLE_USER_HOME", ".gradle") + "/init.d")
	for _, h := range spec.All() {
		l.protect(l.folder("XDG_CACHE_HOME", ".cache") + "/" + h.Name)
	}
	return dirs
}

// words returns the words in which the signs of tools are looked for.
func (l *planner) words() map[string]bool {
	words := map[string]bool{"*": true}
	parts := func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"/@", r) }
	add := func(text string) {
		for word := range strings.FieldsFuncSeq(text, parts) {
			words[word] = true
		}
	}
	add(l.Request.Command)
	for _, dir := range slices.Compact([]string{l.Project.Root, l.Call.Dir}) {
		walk.ReadDir(dir, make([]byte, 8<<10), func(name []byte, _ bool) { words[string(name)] = true })
		manifest, _ := config.ReadFile(dir + "/package.json")
		add(string(manifest))
	}
	return words
}

// folder returns the folder that a variable names, or else another, which may
// start from the home folder.
func (l *planner) folder(variable, otherwise string) string {
	if dir, _, _ := strings.Cut(l.Getenv(variable), ":"); filepath.IsAbs(dir) {
		return dir
	}
	if filepath.IsAbs(otherwise) {
		return otherwise
	}
	return filepath.Join(l.home, otherwise)
}

const pnpmSigns = "pnpm pnpm-lock.yaml"

func (l *planner) pnpmStore() string {
	return l.folder("PNPM_HOME", l.folder("XDG_DATA_HOME", ".local/share")+"/pnpm") + "/store"
}

// keepPnpmStore names pnpm's usual store, unless the user has named one. Since it
// cannot link from there to the project, pnpm would start a new one in the project.
func (l *planner) keepPnpmStore() {
	settings, root := l.folder("XDG_CONFIG_HOME", ".config")+"/pnpm", l.Project.Root
	for _, file := range []string{
		l.home + "/.npmrc", settings + "/rc", settings + "/config.yaml", root + "/.npmrc", root + "/pnpm-workspace.yaml",
	} {
		data, _ := config.ReadFile(file)
		if strings.Contains(string(data), "store-dir") || strings.Contains(string(data), "storeDir") {
			return
		}
	}
	if cmp.Or(l.Getenv("npm_config_store_dir"), l.Getenv("pnpm_config_store_dir")) == "" {
		l.Env = append(l.Env, "npm_config_store_dir="+l.pnpmStore(), "pnpm_config_store_dir="+l.pnpmStore())
	}
}
