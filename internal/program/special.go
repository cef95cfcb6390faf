package program

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/text"
	"github.com/leitplanke/planke/internal/unknown"
)

// special adds what an entry cannot say. It runs before the operands get their roles.
func (p *parser) special() {
	if p.Traits&Shell != 0 && p.has("-c") && len(p.operands) > 0 && p.roles[0].role == roleShell {
		args := p.operandTexts()
		p.use(roleShell, args[0])
		p.Uses[len(p.Uses)-1].Args, p.operands = args[1:], nil
	}
	switch p.Names[0] {
	case "git":
		p.git()
	case "env":
		p.env()
	case "xargs":
		p.xargs()
	case "parallel":
		p.parallel()
	case "fd":
		p.fd()
	case "rg":
		p.ripgrep()
	case "tar":
		p.tar()
	case "curl":
		p.download()
		p.curlMethod()
	case "wget":
		p.download()
	case "http", "https":
		p.httpie()
	case "gh", "glab":
		p.apiMethod()
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		p.entrypoint()
	case "kubectl", "oc":
		p.resources()
	case "aws":
		p.aws()
	case "npm-run-all", "run-s", "run-p", "concurrently":
		p.npmScripts()
	case "pnpm", "bun":
		p.pnpm()
	case "tmux":
		p.sendKeys()
	case "npm":
		if p.value("--location", "") == "global" {
			p.imply("-g")
		}
	case "mkfs":
		p.Also = append(p.Also, append([]string{"mkfs." + p.value("-t", "ext2")}, p.operandTexts()...))
	case "yarn":
		p.yarnWorkspace()
	case "service":
		if operands := p.operandTexts(); len(operands) == 2 {
			p.Also = append(p.Also, []string{"systemctl", operands[1], operands[0]})
		}
	case "systemctl":
		for _, at := range p.operands {
			unit := strings.TrimSuffix(p.Words[at].Text, ".service")
			p.Words[at].Names = []string{unit, unit + ".service"}
		}
	case "go", "golangci-lint":
		p.goPackages()
	case "gradle", "gradlew":
		p.gradleTasks()
	case "mvn", "mvnw":
		p.mavenGoals()
	case "php":
		p.phpSettings()
	case "pipx":
		if run := p.last(); run != nil && p.entry.names[0] == "runpip" {
			run.Args, p.inner = append([]string{"pip"}, run.Args...), nil
		}
	case "sed":
		p.sedSuffix()
	case "source":
		if args := p.operandTexts(); len(args) > 0 && !unknown.In(args[0]) {
			p.Also = append(p.Also, asProgram(args))
		}
	case "awk":
		p.awkSettings()
	case "yq":
		// A lone operand is the file, if there is one of that name.
		if operands := p.operandTexts(); len(operands) == 1 && p.roles[0].role == roleText && strings.Trim(operands[0], "./") != "" {
			p.roles = []operand{{role: roleAny}}
		}
	case "unzip":
		if !p.has("-d") {
			p.path(roleEdit, ".")
		}
	case "patch":
		if operands := p.operandTexts(); len(operands) == 0 {
			p.patches(p.value("-i", ""), p.value("-p", "4096"))
		}
	case "apply_patch":
		p.patches(strings.Join(p.operandTexts(), ""), "")
	case "chmod":
		if len(p.operands) > 0 && strings.Trim(p.Words[p.operands[0]].Text, "01234567") == "" {
			mode := &p.Words[p.operands[0]]
			mode.Names = []string{strings.TrimPrefix(mode.Text, "0"), "0" + mode.Text}
		} else if len(p.operands) > 0 { // a rule about +x holds for u+x
			mode := &p.Words[p.operands[0]]
			mode.Names = []string{strings.TrimLeft(mode.Text, "ugoa"), "a" + mode.Text}
		}
		// In chmod -x file the mode looks like an option.
		if slices.ContainsFunc(p.Words, func(w Word) bool { return w.Option && w.Names == nil && w.Text != "--" }) {
			p.roles = []operand{{roleEdit, true}}
		}
	case "ln":
		// A hard link is a second way to change the file.
		if operands := p.operandTexts(); !p.has("-s") && len(operands) > 0 {
			for _, source := range operands[:max(len(operands)-1, 1)] {
				p.path(roleEdit, source)
			}
		}
	}
}

// value returns the value of an option, or otherwise if it is not given.
func (p *parser) value(name, otherwise string) string {
	if w := p.given(name); w != nil {
		return w.Value
	}
	return otherwise
}

func (p *parser) patches(source, strip string) {
	p.add(Use{Kind: Patches, Text: source, Args: []string{strip}})
}

// last returns the command that the program launches, or nil.
func (p *parser) last() *Use {
	if n := len(p.Uses); n > 0 && (p.Uses[n-1].Kind == Runs || p.Uses[n-1].Kind == Interprets) {
		return &p.Uses[n-1]
	}
	return nil
}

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
		script := strings.NewReplacer("{}", `"$1"`, "{.}", `"$2"`, "{/}", `"$2"`, "{//}", `"$2"`, "{/.}", `"$2"`).Replace(line)
		if script == line {
			script += ` "$1"`
		}
		p.add(Use{Kind: Interprets, Text: script, Args: []string{"parallel", value, unknown.Text}})
	}
}

// fd runs the command after -x or -X on what it finds. Its pattern is a
// regular expression, of which only plain text is followed.
func (p *parser) fd() {
	operands := append(p.operandTexts(), "")
	pattern, folders := operands[0], operands[1:max(len(operands)-1, 1)]
	if len(folders) == 0 {
		folders = []string{"."}
	}
	for _, w := range p.Words {
		if w.Is("-e") && w.Option {
			p.filters = append(p.filters, nameFilter{roleInclude, "*." + strings.TrimPrefix(w.Value, ".")})
		}
	}
	plain := strings.NewReplacer(`\.`, ".", "^", "", "$", "").Replace(pattern)
	sure := !strings.ContainsAny(plain, `*+?[(|\{`) && !unknown.In(plain) && !p.has("-p")
	tree := p.tree()
	filtered := tree.Pick
	tree.Pick = func(name string, isDir bool, ignored func() bool) Choice {
		choice := filtered(name, isDir, ignored)
		named := !sure || strings.Contains(strings.ToLower(path.Base(name)), strings.ToLower(plain))
		choice.Picked, choice.Unsure = choice.Picked && named && name != "" && (!isDir || !p.has("-e")), !sure || p.has("-t")
		return choice
	}
	var command []string
	if run := p.last(); run != nil {
		command, p.Uses, p.inner = slices.Clone(run.Args), p.Uses[:len(p.Uses)-1], nil
		if end := slices.Index(command, ";"); end >= 0 {
			if end < len(command)-1 {
				p.add(Use{Kind: Obscures, Text: "fd has more arguments after the command that it runs"})
			}
			command = command[:end]
		}
		if !slices.ContainsFunc(command, func(arg string) bool { return strings.Contains(arg, "{") }) {
			command = append(command, "{}")
		}
	}
	for _, folder := range folders {
		if command == nil {
			p.add(Use{Kind: Lists, Text: folder, Tree: tree})
		}
		p.runOnFound(folder, command, tree)
	}
}

// ripgrep counts -u: the first takes in ignored files, the second hidden ones.
func (p *parser) ripgrep() {
	if last := p.given("-u"); last != nil && last != &p.Words[slices.IndexFunc(p.Words, func(w Word) bool { return w.Option && w.Is("-u") })] {
		p.Traits &^= hidden
	}
}

// unbundle reads tar's first argument, whose letters are options without a dash.
func (p *parser) unbundle() {
	if len(p.Args) < 2 || strings.HasPrefix(p.Args[1], "-") || unknown.In(p.Args[1]) {
		return
	}
	p.next++
	for _, c := range p.Args[1] {
		name := "-" + string(c)
		p.take(p.lookup(name), name, "", false)
		p.Words[len(p.Words)-1].Arg = 1
	}
}

// tar writes or reads its archive, depending on the mode.
func (p *parser) tar() {
	writes := p.has("-c") || p.has("-r") || p.has("-u") || p.has("-A") || p.has("--delete")
	if file := p.given("-f"); file != nil && file.Value != "-" {
		use := Use{Kind: Reads, Text: file.Value} // -C does not apply to it
		if writes {
			use.Kind = Edits
		}
		p.Uses = append(p.Uses, use)
	}
	for _, w := range p.Words {
		if command, ok := strings.CutPrefix(w.Value, "exec="); ok && w.Is("--checkpoint-action") {
			p.use(roleDoor, command)
		}
	}
	if p.has("-x") && !p.has("-O") {
		p.roles = []operand{{roleEdit, true}}
		p.Traits = p.Traits&^deep | cwd
	}
}

// sendKeys takes a line that tmux types into a pane for a command, as it is if the pane has a shell.
func (p *parser) sendKeys() {
	keys := p.operandTexts()
	if p.entry.names[0] != "send-keys" || len(keys) < 2 || !among("Enter C-m", keys[len(keys)-1]) {
		return
	}
	for command := range strings.FieldsFuncSeq(strings.Join(keys[:len(keys)-1], " "), func(r rune) bool { return strings.ContainsRune(";&|\n", r) }) {
		if words := strings.Fields(command); len(words) > 0 && !unknown.In(words[0]) {
			p.Also = append(p.Also, words)
		}
	}
}
