package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
)

// caches returns the folders in which tools keep what they download and build.
// It leaves out the tools' settings and installed programs, which the user runs
// outside the sandbox.
//
// A tool cannot make its folder in a read-only home, so that is made for it, but
// only where the command or a file of the project suggests the tool.
func (l *layout) caches() (dirs []string) {
	if l.home == "" {
		return nil
	}
	place := func(variable, otherwise string) string {
		if dir, _, _ := strings.Cut(l.getenv(variable), ":"); filepath.IsAbs(dir) {
			return dir
		}
		if filepath.IsAbs(otherwise) {
			return otherwise
		}
		return filepath.Join(l.home, otherwise)
	}
	data, settings := place("XDG_DATA_HOME", ".local/share"), place("XDG_CONFIG_HOME", ".config")
	gopath, cargo := place("GOPATH", "go"), place("CARGO_HOME", ".cargo")
	cache := place("XDG_CACHE_HOME", ".cache")

	words := strings.FieldsFunc(l.req.Command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"/", r) })
	for _, dir := range slices.Compact([]string{l.project.Root, l.call.Dir}) {
		readDir(dir, make([]byte, 8<<10), func(name []byte, _ bool) { words = append(words, string(name)) })
	}
	tool := func(signs string, folders ...string) (likely bool) {
		likely = signs == "*" || slices.ContainsFunc(strings.Fields(signs), func(sign string) bool { return slices.Contains(words, sign) })
		for _, dir := range folders {
			dir = place("", dir)
			if _, err := os.Stat(dir); err != nil && likely {
				l.missing = append(l.missing, dir)
			} else if err != nil {
				continue
			}
			dirs = append(dirs, dir)
		}
		return likely
	}
	tool("*", cache)
	tool("go go.mod", place("GOCACHE", cache), place("GOMODCACHE", gopath+"/pkg/mod"), gopath+"/pkg/sumdb", settings+"/go/telemetry")
	tool("npm npx package.json", place("npm_config_cache", cmp.Or(l.getenv("NPM_CONFIG_CACHE"), ".npm")))
	store := place("PNPM_HOME", data+"/pnpm") + "/store"
	if tool("pnpm pnpm-lock.yaml", store, place("XDG_STATE_HOME", ".local/state")+"/pnpm") {
		l.keepPnpmStore(store, settings)
	}
	if runtime := l.getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(runtime) {
		tool("just justfile Justfile", runtime+"/just")
		tool("", runtime+"/fnm_multishells")
	}
	tool("yarn .yarnrc.yml", ".yarn/berry")
	tool("bun bunx bun.lock bun.lockb", place("BUN_INSTALL", ".bun")+"/install/cache")
	tool("cargo Cargo.toml", cargo+"/registry", cargo+"/git")
	tool("uv uvx uv.lock", place("UV_CACHE_DIR", cache), data+"/uv/python")
	tool("pipenv Pipfile", data+"/virtualenvs")
	tool("mvn mvnw pom.xml", ".m2/repository", ".m2/wrapper")
	tool("gradle gradlew build.gradle build.gradle.kts", place("GRADLE_USER_HOME", ".gradle"))
	tool("sbt build.sbt", ".ivy2", ".sbt/boot")
	tool("dotnet", place("NUGET_PACKAGES", ".nuget/packages"), data+"/NuGet", ".dotnet")
	tool("bundle Gemfile", ".bundle/cache")
	tool("mix mix.exs", ".hex/packages")
	tool("dart flutter pubspec.yaml", place("PUB_CACHE", ".pub-cache"))
	tool("", cargo+"/.package-cache", cargo+"/.package-cache-mutate", place("PIP_CACHE_DIR", cache), place("YARN_CACHE_FOLDER", cache),
		place("CCACHE_DIR", ".ccache"), place("CARGO_TARGET_DIR", cache), ".composer/cache", ".node-gyp", ".pnpm-store", ".gem/specs",
		data+"/virtualenv", ".conda/pkgs", ".cabal/packages", ".stack/pantry", ".konan", ".terraform.d/plugin-cache", ".kube/cache", ".docker/buildx")

	// What these hold is run outside the sandbox.
	l.protect(cache + "/opencode")
	l.protect(place("GRADLE_USER_HOME", ".gradle") + "/init.d")
	return dirs
}

// keepPnpmStore names pnpm's usual store, unless the user has named one. Since it
// cannot link from there to the project, pnpm would start a new one in the project.
func (l *layout) keepPnpmStore(store, settings string) {
	for _, file := range []string{l.home + "/.npmrc", settings + "/pnpm/rc", settings + "/pnpm/config.yaml", l.project.Root + "/.npmrc", l.project.Root + "/pnpm-workspace.yaml"} {
		if data, _ := config.ReadFile(file); strings.Contains(string(data), "store-dir") || strings.Contains(string(data), "storeDir") {
			return
		}
	}
	if l.getenv("npm_config_store_dir")+l.getenv("pnpm_config_store_dir") == "" {
		l.env = append(l.env, "npm_config_store_dir="+store, "pnpm_config_store_dir="+store)
	}
}
