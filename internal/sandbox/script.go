package sandbox

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A script is a command in the little detail that decides whether it may do
// without some of the sandbox. Such a licence goes to the whole call, so it is
// given only where nothing but plain commands stand beside the licensed one.
type script struct {
	commands [][]string // each word as written, less its quotes
	plain    bool       // nothing is computed, set or read from a file
	writes   bool       // output goes to a file
	masks    bool       // a command can fail without the script failing
}

func parseScript(command string) script {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || strings.ContainsRune(command, '\r') {
		return script{masks: true}
	}
	s := script{plain: true, masks: len(file.Stmts) > 1}
	s.statements(file.Stmts...)
	return s
}

func (s *script) statements(stmts ...*syntax.Stmt) {
	for _, stmt := range stmts {
		s.masks = s.masks || stmt.Background || stmt.Negated
		for _, r := range stmt.Redirs {
			target, ok := literal(r.Word)
			output := slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll, syntax.DplOut}, r.Op)
			s.plain = s.plain && ok && output && (r.N == nil || !strings.HasPrefix(r.N.Value, "{"))
			s.writes = s.writes || target != "/dev/null" && (r.Op != syntax.DplOut || target != "1" && target != "2")
		}
		switch cmd := stmt.Cmd.(type) {
		case *syntax.BinaryCmd:
			s.masks = s.masks || cmd.Op != syntax.AndStmt
			s.statements(cmd.X, cmd.Y)
		case *syntax.CallExpr:
			s.call(cmd)
		default:
			s.plain, s.masks = false, true
		}
	}
}

func (s *script) call(call *syntax.CallExpr) {
	var words []string
	for _, arg := range call.Args {
		word, ok := literal(arg)
		if sub, isSub := arg.Parts[0].(*syntax.CmdSubst); isSub && len(arg.Parts) == 1 && len(words) > 0 && words[0] == "kill" {
			s.statements(sub.Stmts...)
		} else if !ok {
			s.plain = false
		}
		words = append(words, word)
	}
	if s.plain = s.plain && len(call.Assigns) == 0; len(words) > 0 {
		s.commands = append(s.commands, words)
	}
}

func literal(word *syntax.Word) (string, bool) { return literalParts(word.Parts) }

func literalParts(parts []syntax.WordPart) (text string, ok bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			if text += part.Value; part.Dollar {
				return "", false
			}
		case *syntax.DblQuoted:
			inner, ok := literalParts(part.Parts)
			if text += inner; !ok {
				return "", false
			}
		default:
			return "", false
		}
	}
	return text, true
}

// only reports whether the script is plain, some command of it is licensed, and
// the others do no more than filter its output or stop a process.
func (s script) only(licensed func(words []string) bool) bool {
	return s.plain && slices.ContainsFunc(s.commands, licensed) &&
		!slices.ContainsFunc(s.commands, func(words []string) bool { return !licensed(words) && !inert(words) })
}

func inert(words []string) bool {
	switch words[0] {
	case "cd", "echo", "true", ":", "kill":
		return true
	case "sleep", "head", "tail", "grep", "cut", "wc":
		return installed(words[0])
	case "xargs":
		rest := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word == "-r" })
		return len(rest) > 0 && rest[0] == "kill" && installed("xargs") && installed("kill")
	}
	return false
}

// inspects reports whether a command only looks up which process holds a port or
// a file. The kernel keeps that from a confined process, by the same check that
// keeps it out of other processes' files.
func inspects(words []string) bool {
	if words[0] == "ss" && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "D") || strings.HasPrefix(word, "--d") }) {
		return false // it would write a file
	}
	return slices.Contains([]string{"lsof", "fuser", "ss", "netstat"}, words[0]) && installed(words[0])
}

// installed reports whether a name finds the system's program, and not one that
// a confined command could have put on PATH.
func installed(name string) bool {
	path, err := exec.LookPath(name)
	return err == nil && slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/run/current-system/sw/bin"}, filepath.Dir(path))
}
