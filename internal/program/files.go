package program

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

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

func (p *parser) patches(source, strip string) {
	p.add(Use{Kind: Patches, Text: source, Args: []string{strip}})
}

// chmod gives the mode its other names.
func (p *parser) chmod() {
	if len(p.operands) > 0 {
		mode := &p.Words[p.operands[0]]
		mode.Names = modeNames(mode.Text)
	}
	// In chmod -x file the mode looks like an option.
	if slices.ContainsFunc(p.Words, func(w Word) bool { return w.Option && w.Names == nil && w.Text != "--" }) {
		p.roles = []operand{{roleEdit, true}}
	}
}

// modeNames lets a rule about +x hold for u+x, one about 777 for a+rwx, and one about +s for 4755.
func modeNames(mode string) []string {
	switch octal := strings.TrimPrefix(mode, "0"); {
	case among("a?rwx ugo?rwx", mode) && !strings.Contains(mode, "-"):
		return []string{"777", "0777", "a+rwx", "+rwx"}
	case strings.Trim(mode, "01234567") != "":
		return []string{strings.TrimLeft(mode, "ugoa"), "a" + mode}
	case len(octal) == 4 && octal[0] >= '4':
		return []string{octal, "+s", "u+s"}
	default:
		return []string{octal, "0" + mode}
	}
}

// hardLinks notes that a hard link is a second way to change the file.
func (p *parser) hardLinks() {
	if operands := p.operandTexts(); !p.has("-s") && len(operands) > 0 {
		for _, source := range operands[:max(len(operands)-1, 1)] {
			p.path(roleEdit, source)
		}
	}
}
