package lint

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// checkPath finds a pattern in the manner of .gitignore or a shell, which misses
// the files that it is about. It reports whether the pattern is sound.
func (b *block) checkPath(r *rule.Rule) bool {
	aboutPaths := slices.Contains([]string{rule.Read, rule.Edit, rule.Write, rule.ExternalDirectory}, r.Permission)
	if !aboutPaths || r.Unexpanded != "" || r.CatchAll() {
		return true
	}
	misses := func(why, file, fix string) *Finding {
		return b.report(r.Pos, Warning, MissesFiles, fix,
			"%s: %q misses %s", why, r.Pattern, call(r.Permission, example(file)))
	}
	before, rest, _ := strings.Cut(r.Pattern, "{")
	choices, after, closed := strings.Cut(rest, "}")
	first, _, several := strings.Cut(choices, ",")
	relative, rooted := strings.CutPrefix(r.Pattern, "/")
	top, _, _ := strings.Cut(relative, "/")
	switch {
	case closed && several:
		one := before + first + after
		misses("braces are no wildcard", one, fmt.Sprintf("write a rule for each, such as %q", one))
	case strings.HasPrefix(r.Pattern, "!"):
		files := r.Pattern[1:]
		misses("! makes no exception", files, fmt.Sprintf("write %q last, with the action that it should have", files))
	case rooted && r.Permission != rule.ExternalDirectory && b.stat("/"+top) == nil && b.stat(top) != nil:
		misses("/ is the root of the file system", relative, fmt.Sprintf("write %q", relative)).mend = b.tighten(r, relative)
	case b.namesFolder(r):
		files := r.Pattern + "/*"
		misses("a folder's name does not take in its files", files, fmt.Sprintf("write %q", files)).mend = b.tighten(r, files)
	default:
		return true
	}
	return false
}

// namesFolder reports whether a pattern is the name of a folder, whose files
// get another action than it says. A folder named .env is a virtualenv, and not what was meant.
func (b *block) namesFolder(r *rule.Rule) bool {
	dotenv := credential.IsDotenv(filepath.Base(r.Pattern))
	if dotenv || strings.ContainsAny(r.Pattern, "*?") || strings.HasSuffix(r.Pattern, "/") {
		return false
	}
	if info := b.stat(r.Pattern); info == nil || !info.IsDir() {
		return false
	}
	inside := b.all.check(r.Permission, r.Pattern+"/x")
	return inside.Action != r.Action && !inside.Specific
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
