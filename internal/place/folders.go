package place

// Dependencies reports whether a folder of this name holds other people's code,
// which a package manager installs. A project may track such a folder (vendor),
// so ask git as well before treating its files as replaceable.
func Dependencies(name string) bool {
	switch name {
	case "node_modules", "bower_components", ".pnpm-store", "vendor", ".venv", "venv", "site-packages", ".tox", ".nox",
		"__pypackages__", "Pods":
		return true
	}
	return false
}

// Output reports whether a folder of this name holds a build's output or a
// tool's cache. Folders in which applications also keep data (tmp, var, storage,
// cache, .wrangler, .terraform) are not among them. As with [Dependencies], the
// name only counts for a folder that git ignores.
func Output(name string) bool {
	switch name {
	case "dist", "build", "out", "target", "_build", "_site", "coverage", "htmlcov", "storybook-static",
		"playwright-report", "test-results", ".nyc_output",
		".astro", ".next", ".nuxt", ".output", ".svelte-kit", ".angular", ".docusaurus", ".vite", ".turbo",
		".parcel-cache", ".sass-cache", ".cache", ".gradle", ".dart_tool", ".phpunit.cache",
		"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache":
		return true
	}
	return false
}
