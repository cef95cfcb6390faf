package host

import (
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
)

// Grep maps a search with ripgrep's filters. A call has one filter, so each glob
// that takes files in makes a call. Without any, the type narrows the search, or
// else the globs that leave files out.
func (u *Use) Grep(path string, globs []string) (calls []eval.Call) {
	search := func(include string) []eval.Call {
		return u.Call(rule.Grep, "pattern", u.Must("pattern"), "path", path, "include", include)
	}
	var excluded []string
	for _, glob := range globs {
		switch rest, excludes := strings.CutPrefix(glob, "!"); {
		case glob == "":
		case !excludes:
			calls = append(calls, search(glob)...)
		case excluded == nil || !strings.ContainsAny(excluded[0]+rest, "{,}"): // braces do not nest
			excluded = append(excluded, rest)
		}
	}
	switch endings := program.TypeEndings(u.May("type")); {
	case calls != nil:
		return calls
	case endings != nil:
		return search("*." + either(endings))
	case excluded != nil:
		return search("!" + either(excluded))
	}
	return search("")
}

// either returns a glob that matches what any of the given ones does.
func either(globs []string) string {
	if len(globs) == 1 {
		return globs[0]
	}
	return "{" + strings.Join(globs, ",") + "}"
}
