package shell

// What grep and rg print, where that is the names of files.

import (
	"regexp"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

func listsMatches(c *Command) bool { return gives(c, "-l") || gives(c, "--files-with-matches") }

// searched returns the files that a search prints: with -l some of those that
// it opens, and else the lines of its input that pass.
func (a *analyzer) searched(c *Command, sc scope) (text string, known bool) {
	if !sc.lists() || gives(c, "-f") {
		return "", false
	}
	re, _ := expressionOf(c, operandsOf(c.Words))
	uses, sieve := c.Uses, re.sieve(c)
	switch at := slices.Index(c.Args, "--files"); {
	case at > 0:
		uses, sieve = program.Parse(slices.Replace(slices.Clone(c.Args), at, at+1, "-e", "")).Uses, nil
	case len(uses) == 0 || uses[0].Implicit && sc.input != input{}:
		return a.narrowed(c, re, sc.input)
	case !listsMatches(c) && !gives(c, "--files-without-match") && (c.Program == "rg" || !gives(c, "-L")):
		return "", false
	}
	var files []string
	for i := range uses {
		use := &uses[i]
		switch _, found := a.found[use.Text]; {
		case use.Kind != program.Reads, !found && unknown.In(absolute(c.Dir, use.Text)):
			return "", false
		case !found && use.Tree != nil && a.isFolder(absolute(c.Dir, use.Text)):
			found := foundIn(use, c.Dir)
			found.Tree, found.sieve = both(found.Tree, &program.Tree{Pick: someFiles}), sieve
			text += a.listed(found)
			a.spend(len(text))
		case found && use.Tree != nil && c.Program != "rg": // grep -r goes into the folders among them
			return "", false
		default:
			files = append(files, use.Text)
		}
	}
	if files != nil {
		text += a.someOf(files, c.Dir, sieve)
	}
	return text, text != ""
}

func someFiles(_ string, isDir bool, _ func() bool) program.Choice {
	return program.Choice{Picked: !isDir, Unsure: true, Enters: true}
}

// narrowed returns the lines that pass grep, and of found files those whose names do.
func (a *analyzer) narrowed(c *Command, re expression, in input) (text string, known bool) {
	if !in.known || !only(c, "vEFPeiwxz", "--") {
		return "", false
	}
	compiled, inverts := re.compile(), gives(c, "-v")
	if a.spend(64*len(re.source) + len(in.text)); compiled == nil {
		return a.someOf(in.lines(), c.Dir, nil), true
	}
	var b strings.Builder
	for _, line := range in.lines() {
		switch found, ok := a.found[line]; {
		case ok:
			found.Tree = both(found.Tree, &program.Tree{Pick: func(name string, _ bool, _ func() bool) program.Choice {
				return program.Choice{Picked: compiled.MatchString(strings.TrimSuffix(found.prefix+name, "/")) != inverts, Enters: true}
			}})
			b.WriteString(a.stands(found) + "\n")
		case unknown.In(line):
			b.WriteString(unknown.Text + "\n")
		case compiled.MatchString(line) != inverts:
			b.WriteString(line + "\n")
		}
	}
	return b.String(), b.Len() > 0
}

// An expression is the patterns of a search as one for package regexp. Its
// source is empty if they would not mean the same there.
type expression struct {
	source string
	vague  bool // they are known only at run time
}

func (re expression) compile() *regexp.Regexp {
	if re.source == "" {
		return nil
	}
	compiled, _ := regexp.Compile(re.source)
	return compiled
}

// sieve returns the test that a search makes of each file that it may list.
func (re expression) sieve(c *Command) Sieve {
	wantsMatch, inverts := listsMatches(c) || gives(c, "--name-only"), gives(c, "-v") || gives(c, "--invert-match")
	return func(_ string, content func() []byte) bool {
		compiled := re.compile()
		return !re.vague && (compiled == nil || inverts || compiled.Match(content()) == wantsMatch)
	}
}

// expressionOf returns the expression of a search, and the operands after it.
func expressionOf(c *Command, operands []string) (re expression, rest []string) {
	var patterns []string
	for _, w := range c.Words {
		if w.Option && w.Is("-e") {
			patterns = append(patterns, w.Value)
		}
	}
	if patterns == nil && len(operands) > 0 {
		patterns, operands = operands[:1], operands[1:]
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return gives(c, name) })
	}
	pattern, same := strings.Join(patterns, "\n"), true
	switch {
	case unknown.In(pattern) || len(pattern) > maxTrimmed:
		return expression{vague: unknown.In(pattern)}, operands
	case has("-F", "--fixed-strings"):
		pattern = regexp.QuoteMeta(pattern)
	case c.Program != "rg" && !has("-P", "--perl-regexp"):
		pattern, same = fromPOSIX(pattern, c.Program == "egrep" || has("-E"))
	}
	if pattern = "(" + strings.ReplaceAll(pattern, "\n", "|") + ")"; has("-x", "--line-regexp") {
		pattern = "^" + pattern + "$"
	} else if has("-w", "--word-regexp") {
		pattern = `(^|\W)` + pattern + `(\W|$)`
	}
	if has("-i", "--ignore-case", "-S", "--smart-case") {
		pattern = "(?i)" + pattern
	}
	if same {
		re.source = "(?m)" + pattern
	}
	return re, operands
}

// fromPOSIX respells a basic or extended expression for package regexp.
func fromPOSIX(pattern string, extended bool) (source string, same bool) {
	var b strings.Builder
	for i := 0; i < len(pattern); i++ {
		escaped := pattern[i] == '\\' && i+1 < len(pattern)
		if escaped {
			i++
		}
		switch c := pattern[i]; {
		case c == '[' && !escaped:
			end := strings.IndexByte(pattern[i:], ']')
			if end < len("[^") || strings.ContainsAny(pattern[i+1:i+end], `\[`) {
				return "", false
			}
			b.WriteString(pattern[i : i+end+1])
			i += end
			continue
		case strings.IndexByte("|(){}+?", c) >= 0: // in a basic expression, backslashes work the other way round
			escaped = escaped == extended
		case escaped && strings.IndexByte(`bBsSwW.*[]^$/\-"`, c) < 0,
			!escaped && !extended && c == '$' && i+1 < len(pattern) && pattern[i+1] != '\\': // where it is no anchor
			return "", false
		}
		if escaped {
			b.WriteByte('\\')
		}
		b.WriteByte(pattern[i])
	}
	return b.String(), true
}
