package eval

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// A spelled is a command with the texts that patterns are matched against.
type spelled struct {
	*shell.Command

	// plain is the command without what is harmless, such as CI=1 or git's -C. Every rule is matched
	// against it and against alike, and only asks and denies against strict.
	plain  string
	alike  []string
	strict []string

	forms []*program.Invocation // the command, then its equivalents
	paths []string              // the program's path, in each way to write it

	project    *subject.Project
	covered    bool      // by the rule for a launcher
	launchers  []Command // if so, all that have started it
	oneOperand bool      // it stands for one operand of an rm that has more
	options    []string  // the program and its options, once withOperand has needed them
}

func (c *checker) spell(command *shell.Command, covered bool) *spelled {
	s := spell(command, c.policy.Project)
	if s.covered = covered; covered {
		s.launchers = c.launchers(command)
	}
	return s
}

func spell(command *shell.Command, project *subject.Project) *spelled {
	s := &spelled{Command: command, project: project}
	s.plain = s.with(s.Program, s.Plain)
	s.findHarmless()
	s.findStrict()
	s.nameRelative()
	s.forms = forms(s.Invocation)
	return s
}

// with returns the spelling of arguments under a name for the program.
func (s *spelled) with(name string, args []string) string {
	if name != args[0] {
		args = append([]string{name}, args[1:]...)
	}
	return join(args) + s.Outputs
}

func (s *spelled) add(to *[]string, spelling string) {
	if spelling != s.plain && spelling != "" && !slices.Contains(*to, spelling) {
		*to = append(*to, spelling)
	}
}

// findHarmless collects the spellings for which an allow holds.
func (s *spelled) findHarmless() {
	s.add(&s.alike, s.Written)
	s.add(&s.alike, subject.Composed(s.plain))
	if len(s.Args) != len(s.Plain) {
		s.add(&s.alike, s.with(s.Program, s.Args))
		for _, args := range s.Alike() {
			s.add(&s.alike, s.with(s.Program, args))
		}
	}
	if strings.Contains(s.plain, "./") {
		s.add(&s.alike, s.with(trimDotSlash(s.Program, true), trimDotSlashes(s.Plain)))
	}
	s.paths = s.pathsOf(s.Args[0])
	for _, name := range s.paths {
		s.add(&s.alike, s.with(name, s.Plain))
	}
	if len(s.Taints) > 0 {
		s.add(&s.alike, s.taintPrefix()+s.plain)
	}
}

// pathsOf returns each way to write the path of a program, or nil if it is not given by a known path.
func (s *spelled) pathsOf(file string) []string {
	if !strings.Contains(file, "/") || unknown.In(file+s.Dir) {
		return nil
	}
	abs := path.Clean(subject.Join(s.Dir, file))
	if name, inside := s.project.Inside(abs); inside {
		return []string{abs, trimDotSlash("./"+name, true), "./" + name}
	}
	return []string{abs}
}

// findStrict collects the spellings that count for asks and denies only.
func (s *spelled) findStrict() {
	if s.Program != s.Names[0] {
		s.add(&s.strict, s.with(path.Base(s.Program), s.Plain))
		s.add(&s.strict, s.with(s.Names[0], s.Plain))
	}
	for _, args := range s.Also { // source scripts/x.sh is ./scripts/x.sh
		for _, name := range s.pathsOf(args[0]) {
			s.add(&s.strict, s.with(name, args))
		}
	}
	if strings.Contains(s.Outputs, ">>") || strings.Contains(s.Outputs, "2>") { // >> and 2> write as > does
		outputs := strings.NewReplacer(" >> ", " > ", " 2> ", " > ", " 2>> ", " > ").Replace(s.Outputs)
		s.add(&s.strict, join(s.Plain)+outputs)
	}
	// To a database client, say, a here-document is the command.
	takesText := s.Has(program.Utility|program.Shell|program.Interpreter) || s.Names[0] == "git" || s.Names[0] == "gh"
	if s.Input != "" && !takesText {
		s.add(&s.strict, s.plain+"\n"+s.Input)
	}
}

// nameRelative lets an ask or deny about a relative path, such as rm -rf .git, hold for the absolute one.
func (s *spelled) nameRelative() {
	for i := range s.Words {
		word := &s.Words[i]
		if len(s.Dir) > 1 && !word.Theirs && subject.Within(word.Text, s.Dir) {
			word.Names = append(slices.Clip(word.Names), path.Clean("."+word.Text[len(s.Dir):]))
		}
	}
}

// has reports whether a command has one of the options, subcommands or operands.
func has(c *shell.Command, names ...string) bool {
	return slices.ContainsFunc(c.Words, func(w program.Word) bool { return slices.ContainsFunc(names, w.Is) })
}

// forms returns a command, followed by the commands that are equivalent to it.
func forms(inv *program.Invocation) []*program.Invocation {
	all := []*program.Invocation{inv}
	for _, args := range slices.Concat(inv.Also, inv.Akin) {
		all = append(all, program.Parse(args))
	}
	return all
}

// taintPrefix spells the taints as assignments, with no value shown.
func (s *spelled) taintPrefix() string {
	if len(s.Taints) == 0 {
		return ""
	}
	return strings.Join(s.Taints, "=... ") + "=... "
}

// maxAlways is the length of the longest pattern that is offered.
const maxAlways = 200

// always returns a narrow pattern that would allow the command, or "".
func (s *spelled) always() string {
	words, whole := s.Prefix()
	if words == nil {
		return ""
	}
	pattern := join(append([]string{s.Program}, words[1:]...))
	if whole {
		pattern += s.Outputs
	}
	holdsValue := s.Shown != "" && !strings.Contains(s.Shown, pattern)
	if literal(pattern) == "" || len(pattern) > maxAlways || holdsValue || unknown.In(pattern) {
		return ""
	}
	if !whole {
		pattern += " *"
	}
	return s.taintPrefix() + pattern
}
