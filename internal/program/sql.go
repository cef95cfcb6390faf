package program

import "strings"

// sql finds the commands of psql, mysql and sqlite3 that run a shell or name a
// file. Each begins a line.
func (p *parser) sql(script string) {
	p.exact = true
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if command, ok := strings.CutPrefix(line, `\!`); ok {
			p.use(roleDoor, strings.TrimSpace(command))
			continue
		}
		name, rest, _ := strings.Cut(line, " ")
		rest = strings.TrimSpace(rest)
		switch name {
		case ".shell", ".system", "system":
			p.use(roleDoor, rest)
		case ".read", ".import", ".restore", `\i`, `\ir`, `\include`, "source", `\.`:
			p.sqlFile(roleRead, rest)
		case ".output", ".once", ".save", ".backup", `\o`, `\out`, `\w`, "tee":
			p.sqlFile(roleEdit, rest)
		}
	}
}

// sqlFile reads the arguments of such a command: options and a file, or a pipe to a shell.
func (p *parser) sqlFile(r role, args string) {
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
