package lint

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// checkPath finds a pattern in the manner of .gitignore or a shell, which misses
// the files that it is about. It reports whether the pattern is sound.
func (b *block) checkPath(r *rule.Rule) bool {
	if !slices.Contains([]string{rule.Read, rule.Edit, rule.Write, rule.ExternalDirectory}, r.Permission) || r.Unexpanded != "" || r.CatchAll() {
		return true
	}
	misses := func(why, file, fix string) *Finding {
		return b.report(r.Pos, Warning, MissesFiles, fix, "%s: %q misses %s", why, r.Pattern, call(r.Permission, example(file)))
	}
	before, rest, _ := strings.Cut(r.Pattern, "{")
	choices, after, closed := strings.Cut(rest, "}")
	first, _, several := strings.Cut(choices, ",")
	top, _, _ := strings.Cut(strings.TrimPrefix(r.Pattern, "/"), "/")
	switch {
	case closed && several:
		misses("braces are no wildcard", before+first+after, fmt.Sprintf("write a rule for each, such as %q", before+first+after))
	case strings.HasPrefix(r.Pattern, "!"):
		misses("! makes no exception", r.Pattern[1:], fmt.Sprintf("write %q last, with the action that it should have", r.Pattern[1:]))
	case r.Permission != rule.ExternalDirectory && strings.HasPrefix(r.Pattern, "/") && b.stat("/"+top) == nil && b.stat(top) != nil:
		misses("/ is the root of the file system", r.Pattern[1:], fmt.Sprintf("write %q", r.Pattern[1:])).mend = b.tighten(r, r.Pattern[1:])
	case b.namesFolder(r):
		misses("a folder's name does not take in its files", r.Pattern+"/*", fmt.Sprintf("write %q", r.Pattern+"/*")).mend = b.tighten(r, r.Pattern+"/*")
	default:
		return true
	}
	return false
}

// namesFolder reports whether a pattern is the name of a folder, whose files
// fare otherwise than it says. A folder named .env is a virtualenv, and not what was meant.
func (b *block) namesFolder(r *rule.Rule) bool {
	if strings.ContainsAny(r.Pattern, "*?") || strings.HasSuffix(r.Pattern, "/") || guarded(r.Pattern) {
		return false
	}
	if info := b.stat(r.Pattern); info == nil || !info.IsDir() {
		return false
	}
	inside := b.last(r.Permission, r.Pattern+"/x")
	return inside.Action != r.Action && (inside.Pattern == "" || inside.CatchAll())
}

// stat returns what a pattern without wildcards names, or nil.
func (b *block) stat(pattern string) os.FileInfo {
	info, _ := os.Stat(subject.Join(b.project.Root, b.project.ExpandHome(pattern)))
	return info
}

// tighten returns the mend of an ask or deny. An allow is the user's to widen.
func (b *block) tighten(r *rule.Rule, pattern string) *config.Edit {
	if r.Action == rule.Allow {
		return nil
	}
	return b.repattern(r, pattern)
}
