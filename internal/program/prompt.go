package program

// This file reads what is typed at the prompt of a database client, a debugger or an editor.

import (
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// ReadsInput reports whether InputUses has anything to say of the program's standard input.
func (inv *Invocation) ReadsInput() bool { return inv.input != roleWord }

// InputUses returns what the program does when text is its standard input, as a
// database client does with SQL, or cpio with a list of files. It adds the marks
// that the text implies to the invocation.
func (inv *Invocation) InputUses(text string) []Use {
	if !inv.ReadsInput() {
		return nil
	}
	p := parser{Invocation: &Invocation{Listed: true, Traits: inv.Traits, database: inv.database}}
	p.withdrawn = ReadsOnly &^ inv.Traits
	if inv.input == rolePrompt {
		p.prompt(text)
	} else {
		for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == 0 }) {
			p.path(inv.input, name)
		}
	}
	p.settleMarks()
	inv.Traits = p.Traits
	return p.Uses
}

// prompt reads a script for such a prompt: its SQL, and the commands that run a shell or name a file.
func (p *parser) prompt(script string) {
	p.exact = true
	var sql strings.Builder
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if p.promptCommand(line); strings.HasPrefix(line, ".") || strings.HasPrefix(line, `\`) {
			line += ";" // these end with their line
		}
		sql.WriteString(line + "\n")
	}
	p.statements(sql.String())
}

// promptCommand reads one line of psql, mysql, sqlite3, gdb or vim.
func (p *parser) promptCommand(line string) {
	if command, ok := strings.CutPrefix(strings.TrimLeft(line, `\:`), "!"); ok && !strings.HasPrefix(line, "!=") {
		p.use(roleDoor, strings.TrimSpace(command))
		return
	}
	name, rest, _ := strings.Cut(line, " ")
	rest = strings.TrimSpace(rest)
	switch name {
	case ".shell", ".system", "system", "shell":
		p.use(roleDoor, rest)
	case ".read", ".import", ".restore", `\i`, `\ir`, `\include`, "source", `\.`:
		p.promptFile(roleRead, rest)
	case ".output", ".once", ".save", ".backup", ".clone", ".log", ".trace", `\o`, `\out`, `\w`, `\g`, "tee":
		p.promptFile(roleEdit, rest)
	case ".open":
		p.promptFile(roleAny, rest)
	case ".load":
		p.add(Use{Kind: Taints, Text: name})
	}
}

// promptFile reads the arguments of such a command: options and a file, or a pipe to a shell.
func (p *parser) promptFile(r role, args string) {
	if command, ok := strings.CutPrefix(strings.Trim(args, `'"`), "|"); ok {
		p.use(roleDoor, command)
		return
	}
	for word := range strings.FieldsSeq(args) {
		if word[0] != '-' && !among("stdout stderr off", word) {
			p.add(Use{Kind: r.kind(), Text: strings.Trim(word, `'";`)})
			return
		}
	}
}

// The first words of statements that change a database, and of those among them that discard data.
const (
	discardingSQL = "update delete replace drop alter truncate merge .restore"
	changingSQL   = discardingSQL + " insert create reindex vacuum .import .read"
)

// statements notes what SQL does to the database, and the files that it names.
func (p *parser) statements(sql string) {
	changes, discards := false, false
	for _, words := range sqlStatements(sql) {
		p.sqlFiles(words)
		verb := sqlVerb(words)
		changes = changes || among(changingSQL, verb) || unknown.Leads(verb)
		discards = discards || among(discardingSQL, verb)
	}
	switch {
	case discards && p.Has(NetworkClient):
		p.Traits |= Irreversible
	case discards && p.database != "":
		p.Traits |= Destructive
	}
	if changes {
		p.Traits &^= ReadsOnly
		p.path(roleEdit, p.database)
	}
}

// sqlVerb returns the word that says what a statement does, or "" if it works on a temporary table.
func sqlVerb(words []string) string {
	if len(words) > 1 && among("temp temporary", words[1]) {
		return ""
	}
	for i, word := range words {
		calls := i+1 < len(words) && words[i+1] == "(" // replace is also a function
		if words[0] == "with" && among("insert update delete replace", word) && !calls {
			return word
		}
	}
	return words[0]
}

// sqlFiles finds the files in readfile('a'), copy t to 'a', and their kin.
func (p *parser) sqlFiles(words []string) {
	before := ""
	for _, word := range words {
		if file, quoted := strings.CutPrefix(word, "'"); quoted {
			copies := words[0] == "copy" || words[0] == `\copy`
			switch {
			case before == "writefile", before == "into" && words[0] == "vacuum", before == "to" && copies:
				p.path(roleEdit, file)
			case among("readfile read_* infile", before), before == "from" && copies:
				p.path(roleRead, file)
			case words[0] == "attach":
				p.path(roleAny, file)
			case before == "program" && copies:
				p.use(roleDoor, file)
			}
		}
		if word != "(" {
			before = word
		}
	}
}

// sqlStatements returns the words of each statement, without comments. A string keeps
// its opening quote and its letter case; other words are in lower case.
func sqlStatements(sql string) (statements [][]string) {
	var words []string
	for sql += ";"; sql != ""; {
		n := max(1, strings.IndexAny(sql, " \t\r\n;(),'"))
		switch {
		case strings.HasPrefix(sql, "--"):
			_, sql, _ = strings.Cut(sql, "\n")
			continue
		case strings.HasPrefix(sql, "/*"):
			_, sql, _ = strings.Cut(sql, "*/")
			continue
		case sql[0] == '\'':
			var text string
			text, sql, _ = strings.Cut(sql[1:], "'")
			words = append(words, "'"+text)
			continue
		case sql[0] == ';' && words != nil:
			statements, words = append(statements, words), nil
		case !strings.ContainsAny(sql[:1], " \t\r\n;,"):
			words = append(words, lowerASCII(sql[:n]))
		}
		sql = sql[n:]
	}
	if words != nil {
		statements = append(statements, words)
	}
	return statements
}

// lowerASCII is strings.ToLower that keeps the marks of package unknown.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if letter(c) {
			b[i] = c | 0x20
		}
	}
	return string(b)
}

// sqlite notes the file of sqlite3 or duckdb, and reads the statements that options gave before it.
func (p *parser) sqlite() {
	operands := p.operandTexts()
	if len(operands) == 0 || p.has("-readonly") || operands[0] == ":memory:" {
		return
	}
	p.database = operands[0]
	if uri, ok := strings.CutPrefix(p.database, "file:"); ok {
		var settings string
		if p.database, settings, _ = strings.Cut(uri, "?"); among("*mode=ro* *mode=memory* *immutable=1*", settings) {
			p.database = ""
		}
	}
	p.statements(p.value("-cmd", "") + ";" + p.value("-c", ""))
}

// mongo notes the calls in the code of mongosh --eval that discard data.
func (p *parser) mongo() {
	if among("*.drop* *.delete* *.remove(* *.updateMany(*", p.value("--eval", "")) {
		p.Traits |= Irreversible
	}
}
