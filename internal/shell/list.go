package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/program"
)

// maxListParts is the length of the longest part of a list that gets an effect of its own.
const maxListParts = 5

// addLists adds the effects of kind List for statements, as they are written.
func (a *analyzer) addLists(stmts []*syntax.Stmt, sc scope) {
	var parts []string
	for _, s := range stmts {
		each, ops := []*syntax.Stmt{s}, []syntax.BinCmdOperator(nil)
		if cmd, ok := s.Cmd.(*syntax.BinaryCmd); ok && !isPipe(cmd.Op) {
			each, ops = flatten(cmd)
		}
		for i, s := range each {
			op := ";"
			if i < len(ops) {
				op = ops[i].String()
			} else if inBackground(s) {
				op = "&"
			}
			parts = append(parts, restoreMarks(sc.text(s.Pos(), writtenEnd(s))), op)
		}
	}
	if len(parts) > 0 {
		a.addParts(List, parts[:len(parts)-1])
	}
}

// addPipeline adds the effects of kind Pipeline: as it is written, and with each
// part as its innermost command.
func (a *analyzer) addPipeline(stmts []*syntax.Stmt, ran []string, sc scope) {
	var written, plain []string
	for i, s := range stmts {
		written = append(written, "|", restoreMarks(sc.text(s.Pos(), writtenEnd(s))))
		plain = append(plain, "|", ran[i])
	}
	if a.addParts(Pipeline, written[1:]); !slices.Equal(written, plain) {
		first := len(a.effects)
		a.addParts(Pipeline, plain[1:])
		for i := range a.effects[first:] {
			a.effects[first+i].Private = true
		}
	}
}

// innermost returns the last command of a statement that launches no other.
func innermost(effects []Effect) string {
	launches := func(u program.Use) bool { return u.Kind == program.Runs && !u.Door }
	for _, e := range slices.Backward(effects) {
		if c := e.Command; e.Kind == Run && !slices.ContainsFunc(c.Uses, launches) {
			return strings.Join(append([]string{path.Base(c.Program)}, c.Plain[1:]...), " ")
		}
	}
	return ""
}

// addParts adds an effect for parts, which are commands and the operators between
// them, and for each short run of two or more of the commands.
func (a *analyzer) addParts(kind Kind, parts []string) {
	add := func(parts []string) {
		text := strings.Join(parts, " ")
		a.spend(len(text))
		a.add(Effect{Kind: kind, Text: text})
	}
	for from := 0; from < len(parts); from += 2 {
		for to := from + 3; to <= min(from+2*maxListParts, len(parts)); to += 2 {
			add(parts[from:to])
		}
	}
	if len(parts) > 2*maxListParts {
		add(parts)
	}
}
