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

// database notes that sqlite3 or duckdb changes its file, if a statement among its arguments does.
func (p *parser) database() {
	operands := p.operandTexts()
	if len(operands) == 0 || p.has("-readonly") || operands[0] == ":memory:" || strings.HasPrefix(operands[0], "file:") {
		return
	}
	scripts := append([]string{p.value("-cmd", ""), p.value("-c", "")}, operands[1:]...)
	for statement := range strings.FieldsFuncSeq(strings.ToLower(withoutStrings(strings.Join(scripts, ";"))), func(r rune) bool { return r == ';' }) {
		words := append(strings.Fields(statement), "", "")
		if among("insert update delete replace create drop alter truncate reindex .import .restore", words[0]) && !among("temp temporary", words[1]) {
			p.path(roleEdit, operands[0])
			return
		}
	}
}

// withoutStrings returns SQL without what stands in single quotes.
func withoutStrings(sql string) string {
	var b strings.Builder
	for i, part := range strings.Split(sql, "'") {
		if i%2 == 0 {
			b.WriteString(part + " ")
		}
	}
	return b.String()
}
