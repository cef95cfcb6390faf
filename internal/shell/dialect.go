package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Dialect is the language of a shell.
type Dialect uint8

// The dialects. Bash also stands for sh, dash and ksh.
const (
	Bash Dialect = iota
	Zsh
)

func (d Dialect) variant() syntax.LangVariant {
	if d == Zsh {
		return syntax.LangZsh
	}
	return syntax.LangBash
}

// DialectOf returns the dialect of a shell, given its name or path.
func DialectOf(shell string) Dialect {
	if strings.HasPrefix(path.Base(shell), "zsh") {
		return Zsh
	}
	return Bash
}
