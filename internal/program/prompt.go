package program

import "strings"

// prompt finds the commands of psql, mysql, sqlite3, gdb and vim that run a shell
// or name a file. Each begins a line.
func (p *parser) prompt(script string) {
	p.exact = true
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if command, ok := strings.CutPrefix(strings.TrimLeft(line, `\:`), "!"); ok && !strings.HasPrefix(line, "!=") {
			p.use(roleDoor, strings.TrimSpace(command))
			continue
		}
		name, rest, _ := strings.Cut(line, " ")
		rest = strings.TrimSpace(rest)
		switch name {
		case ".shell", ".system", "system", "shell":
			p.use(roleDoor, rest)
		case ".read", ".import", ".restore", `\i`, `\ir`, `\include`, "source", `\.`:
			p.promptFile(roleRead, rest)
		case ".output", ".once", ".save", ".backup", `\o`, `\out`, `\w`, "tee":
			p.promptFile(roleEdit, rest)
		}
	}
}

// promptFile reads the arguments of such a command: options and a file, or a pipe to a shell.
func (p *parser) promptFile(r role, args string) {
	if command, ok := strings.CutPrefix(strings.Trim(args, `'"`), "|"); ok {
		p.use(roleDoor, command)
		return
	}
	for word := range strings.FieldsSeq(args) {
		if word[0] != '-' && word != "stdout" {
			p.add(Use{Kind: r.kind(), Text: strings.Trim(word, `'";`)})
			return
		}
	}
}
