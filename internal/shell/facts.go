package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/program"
)

// Facts describe a script as a whole, including the scripts that it hands to
// other shells. The zero value is that of a script which nothing is known of.
type Facts struct {
	// Plain says that the script is only simple commands, spelled out in full:
	// nothing is computed, assigned or redirected from a file. The one
	// substitution that it may hold gives kill its processes: kill $(lsof -t).
	Plain bool
	// Writes says that a redirection sends output to a file.
	Writes bool
	// HidesFailure says that a command can fail while the script exits with 0.
	HidesFailure bool
	// ChangesDir says that the script has a cd, pushd or popd.
	ChangesDir bool
}

// note takes in one statement, apart from the statements within it.
func (f *Facts) note(s *syntax.Stmt) {
	if inBackground(s) || s.Negated {
		f.HidesFailure = true
	}
	for _, r := range s.Redirs {
		f.Plain = f.Plain && plainRedirect(r)
	}
	switch cmd := s.Cmd.(type) {
	case *syntax.BinaryCmd: // pipeline and andOr look at its operators
	case *syntax.CallExpr:
		f.Plain = f.Plain && plainCall(cmd)
	default:
		f.Plain, f.HidesFailure = false, true
	}
}

func plainRedirect(r *syntax.Redirect) bool {
	outputs := []syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll, syntax.DplOut}
	return slices.Contains(outputs, r.Op) && literal(r.Word.Parts) && !strings.HasPrefix(descriptor(r), "{")
}

func plainCall(call *syntax.CallExpr) bool {
	for i, word := range call.Args {
		_, substitutes := word.Parts[0].(*syntax.CmdSubst)
		namesProcesses := substitutes && len(word.Parts) == 1 && i > 0 &&
			program.Parse([]string{call.Args[0].Lit()}).Has(program.Signals)
		if !namesProcesses && !literal(word.Parts) {
			return false
		}
	}
	return len(call.Assigns) == 0
}

// literal reports whether the parts of a word are only text and quotes.
func literal(parts []syntax.WordPart) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.Lit:
			return false
		case *syntax.SglQuoted:
			return part.Dollar
		case *syntax.DblQuoted:
			return !literal(part.Parts)
		}
		return true
	})
}
