package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/text"
	"github.com/leitplanke/planke/internal/unknown"
)

// env reads -S, whose value is split into more arguments for env itself.
func (p *parser) env() {
	if split := p.given("-S"); split != nil {
		line := "env " + split.Value
		if command := p.last(); command != nil {
			line += " " + quoteAll(command.Args)
			p.Uses, p.inner = p.Uses[:len(p.Uses)-1], nil
		}
		p.use(roleShell, line)
	}
}

func quoteAll(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = text.Quote(arg)
	}
	return strings.Join(quoted, " ")
}

func (p *parser) xargs() {
	placeholder := ""
	if replace := cmp.Or(p.given("-I"), p.given("-i"), p.given("-J")); replace != nil {
		placeholder = cmp.Or(replace.Value, "{}")
	}
	// Only words that are parted by blanks are followed.
	opaque := p.has("-a") || p.has("-d")
	for i := range p.Uses {
		if use := &p.Uses[i]; use.Kind == Runs {
			use.Feeds, use.Text, use.Exact = true, placeholder, !opaque
		}
	}
}

// parallel runs its command through a shell, on each argument after :::.
func (p *parser) parallel() {
	command := p.last()
	if command == nil {
		p.add(Use{Kind: Obeys})
		return
	}
	line, list, listed := strings.Cut(" "+command.Text, " ::: ")
	values := []string{unknown.Text}
	if listed && !strings.Contains(list, ":::") {
		values = strings.Fields(list)
	}
	line, _, _ = strings.Cut(line, " :::")
	p.Uses = p.Uses[:len(p.Uses)-1]
	for _, value := range values {
		if strings.TrimSpace(line) == "" {
			p.use(roleShell, list)
			return
		}
		places := strings.NewReplacer("{}", `"$1"`, "{.}", `"$2"`, "{/}", `"$2"`, "{//}", `"$2"`, "{/.}", `"$2"`)
		script := places.Replace(line)
		if script == line {
			script += ` "$1"`
		}
		p.add(Use{Kind: Interprets, Text: script, Args: []string{"parallel", value, unknown.Text}})
	}
}

// sendKeys takes a line that tmux types into a pane for a command, as it is if the pane has a shell.
func (p *parser) sendKeys() {
	keys := p.operandTexts()
	if len(keys) < 2 || !among("Enter C-m", keys[len(keys)-1]) {
		return
	}
	p.mayRun(keys[:len(keys)-1])
}

// windowsShell does the same for the line after pwsh -Command or cmd /c.
func (p *parser) windowsShell() {
	startsLine := func(arg string) bool { return among("-c -command /c /k", strings.ToLower(arg)) }
	if i := slices.IndexFunc(p.Args, startsLine); i > 0 {
		p.mayRun(p.Args[i+1:])
	}
}

// mayRun lets asks and denies hold for the commands in a line that may not be bash's.
func (p *parser) mayRun(line []string) {
	endsCommand := func(r rune) bool { return strings.ContainsRune(";&|\n", r) }
	for command := range strings.FieldsFuncSeq(strings.Join(line, " "), endsCommand) {
		if words := strings.Fields(command); len(words) > 0 && !unknown.In(words[0]) {
			p.Also = append(p.Also, words)
		}
	}
}

// source reads source FILE as another way to run that file.
func (p *parser) source() {
	p.head = len(p.Args) - max(0, len(p.operands)-1) // the file says what it does
	if args := p.operandTexts(); len(args) > 0 && !unknown.In(args[0]) {
		p.Also = append(p.Also, asProgram(args))
	}
}
