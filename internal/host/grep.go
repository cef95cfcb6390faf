package host

import (
	"cmp"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// grep maps a search with ripgrep's filters. A call has one filter, so each glob
// that takes files in makes a call. Without any, the type narrows the search, or
// else the first glob that leaves files out.
func (u *use) grep(path string, globs []string) (calls []eval.Call) {
	search := func(include string) []eval.Call {
		return u.call(rule.Grep, "pattern", u.must("pattern"), "path", path, "include", include)
	}
	var exclude string
	for _, glob := range globs {
		if strings.HasPrefix(glob, "!") {
			exclude = cmp.Or(exclude, glob)
		} else if glob != "" {
			calls = append(calls, search(glob)...)
		}
	}
	if calls == nil {
		return search(cmp.Or(typeGlob(u.may("type")), exclude))
	}
	return calls
}

// typeGlob returns the files of one of ripgrep's common types, or "" for all.
func typeGlob(kind string) string {
	switch kind {
	case "go", "vue", "swift", "dart", "lua", "zig":
		return "*." + kind
	case "css":
		return "*.{css,scss}"
	case "sql":
		return "*.{sql,psql}"
	case "py", "python":
		return "*.{py,pyi}"
	case "js":
		return "*.{js,jsx,mjs,cjs,vue}"
	case "ts", "typescript":
		return "*.{ts,tsx,mts,cts}"
	case "rust":
		return "*.rs"
	case "java":
		return "*.{java,jsp,jspx,properties}"
	case "yaml":
		return "*.{yaml,yml}"
	}
	return ""
}
