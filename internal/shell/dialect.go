package shell

import (
	"path"
	"strings"
)

// A Dialect is the language of a shell.
type Dialect uint8

// The dialects. Bash also stands for sh, dash and ksh.
const (
	Bash Dialect = iota
	Zsh
)

// DialectOf returns the dialect of a shell, given its name or path.
func DialectOf(shell string) Dialect {
	if strings.HasPrefix(path.Base(shell), "zsh") {
		return Zsh
	}
	return Bash
}
