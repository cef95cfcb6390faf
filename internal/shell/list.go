package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxListParts is the length of the longest part of a list that gets an effect of its own.
const maxListParts = 5

// lists adds the effects of kind List: the statements as a whole, and each short run of them.
func (a *analyzer) lists(stmts []*syntax.Stmt, sc scope) {
	var parts []string // commands, and the operators between them
	var flatten func(*syntax.Stmt)
	flatten = func(s *syntax.Stmt) {
		cmd, ok := s.Cmd.(*syntax.BinaryCmd)
		if !ok {
			parts = append(parts, restoreMarks(sc.text(s.Pos(), writtenEnd(s))))
			return
		}
		stmts, ops := links(cmd)
		for i, stmt := range stmts {
			if flatten(stmt); i < len(ops) {
				parts = append(parts, ops[i].String())
			}
		}
	}
	for _, s := range stmts {
		flatten(s)
		if parts = append(parts, ";"); s.Background {
			parts[len(parts)-1] = "&"
		}
	}
	add := func(parts []string) {
		list := strings.Join(parts, " ")
		a.spend(len(list))
		a.add(Effect{Kind: List, Text: list})
	}
	for from := 0; from < len(parts); from += 2 {
		for to := from + 1; to < min(from+2*maxListParts, len(parts)); to += 2 {
			add(parts[from:to])
		}
	}
	if len(parts) > 2*maxListParts {
		add(parts[:len(parts)-1])
	}
}
