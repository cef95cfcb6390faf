package subject

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
)

// A PathPattern is the pattern of a rule about files.
type PathPattern struct {
	project  *Project
	forms    []string // any of which may match
	absolute bool
	fold     bool
}

// maxAnyFolders is how many **/ of one pattern may also match no folder.
const maxAnyFolders = 6

// Pattern prepares a rule's pattern. A strict one, of an ask or deny rule,
// ignores case where the file system does.
func (p *Project) Pattern(pattern string, strict bool) *PathPattern {
	pattern = p.ExpandHome(strings.ReplaceAll(pattern, `\`, "/"))
	for strings.HasPrefix(pattern, "./") {
		pattern = pattern[2:]
	}
	pattern = strings.ReplaceAll(pattern, "/./", "/")
	if len(pattern) > 1 && strings.HasSuffix(pattern, "/") {
		pattern += "*" // a folder stands for what is in it
	}
	pp := &PathPattern{project: p, absolute: filepath.IsAbs(pattern), fold: strict && p.IgnoresCase()}
	pp.forms = withoutFolders(pattern, maxAnyFolders)
	if prefix := FixedPrefix(pattern); pp.absolute && prefix != "" {
		if resolved := p.Resolve(prefix).Real; resolved != prefix {
			pp.forms = append(pp.forms, withoutFolders(resolved+pattern[len(prefix):], maxAnyFolders)...)
		}
	}
	for i, form := range pp.forms {
		pp.forms[i] = pp.normal(form)
	}
	return pp
}

// normal returns a pattern or a path in the form in which the two are compared.
func (pp *PathPattern) normal(s string) string {
	if s = Composed(s); pp.fold {
		return strings.ToLower(s)
	}
	return s
}

// FixedPrefix returns the folder in which all matches of a pattern lie, or the
// whole pattern if it has no wildcard.
func FixedPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, "*?"); i >= 0 {
		return pattern[:max(strings.LastIndexByte(pattern[:i], '/'), 0)]
	}
	return pattern
}

// withoutFolders returns pattern with and without each of its first n **/.
func withoutFolders(pattern string, n int) []string {
	before, after, found := strings.Cut(pattern, "**/")
	if !found || n == 0 {
		return []string{pattern}
	}
	var forms []string
	for _, rest := range withoutFolders(after, n-1) {
		forms = append(forms, before+"*/"+rest)
		if before == "" || strings.HasSuffix(before, "/") {
			forms = append(forms, before+rest)
		}
	}
	return forms
}

// Match reports whether the pattern matches a clean absolute path. A folder
// also matches as its name and a slash, so that src/* takes in src itself.
func (pp *PathPattern) Match(abs string, isDir bool) bool {
	if pp.MatchBy(rule.Match, abs) {
		return true
	}
	return isDir && pp.MatchBy(rule.Match, strings.TrimSuffix(abs, "/")+"/")
}

// MatchBy gives match the pattern and the path in the forms that belong together.
func (pp *PathPattern) MatchBy(match func(pattern, subject string) bool, abs string) bool {
	name, inside := pp.project.Inside(abs)
	return slices.ContainsFunc(pp.forms, func(form string) bool {
		subject := abs
		switch {
		case pp.absolute:
		case inside:
			subject = name
		case strings.HasPrefix(form, "../"):
			subject, _ = filepath.Rel(pp.project.Root, abs)
		case !strings.HasPrefix(form, "*") && !strings.HasPrefix(form, "?"):
			return false
		}
		return match(form, pp.normal(subject))
	})
}
