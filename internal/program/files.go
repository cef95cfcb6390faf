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
		ofKind := !isDir || !p.has("-e")
		choice.Picked = choice.Picked && named && ofKind && name != ""
		choice.Unsure = !sure || p.has("-t")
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
	first := slices.IndexFunc(p.Words, func(w Word) bool { return w.Option && w.Is("-u") })
	if first >= 0 && p.given("-u") != &p.Words[first] {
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
	writes := p.hasAny("-c", "-r", "-u", "-A", "--delete")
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
	if p.value("-T", "") == "-" && writes {
		p.input = roleRead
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

// patch applies the patch on its input or in -i, unless its operands say which file changes.
func (p *parser) patch() {
	if len(p.operands) == 0 {
		p.patches(p.value("-i", ""), p.value("-p", "4096"))
	}
}

func (p *parser) applyPatch() { p.patches(strings.Join(p.operandTexts(), ""), "") }

// unpacksHere notes that a program such as unzip or split writes into the current folder, unless it is given a place.
func (p *parser) unpacksHere() {
	if !slices.ContainsFunc(p.Uses, func(u Use) bool { return u.Kind == Edits }) {
		p.path(roleEdit, ".")
	}
}

// zstd notes the file that zstd or brotli writes beside each operand, unless an option names another place.
func (p *parser) zstd() {
	if p.hasAny("-c", "-o", "-l", "-t", "--output-dir-flat") {
		return
	}
	for _, w := range p.Words {
		if w.Option || w.Text == "-" {
			continue
		}
		if p.has("-d") || p.Names[0] == "unzstd" {
			p.path(roleEdit, strings.TrimSuffix(w.Text, path.Ext(w.Text)))
		} else {
			p.path(roleEdit, w.Text+".zst")
		}
	}
}

// yq takes a lone operand for the file, if there is one of that name.
func (p *parser) yq() {
	operands := p.operandTexts()
	if len(operands) == 1 && p.roles[0].role == roleText && strings.Trim(operands[0], "./") != "" {
		p.roles = []operand{{role: roleAny}}
	}
}

// imageFormats finds the file in ImageMagick's png:FILE, FILE[0] and label:@FILE.
func (p *parser) imageFormats() {
	for i := range p.Uses {
		use := &p.Uses[i]
		format, file, found := strings.Cut(use.Text, ":")
		if !found || !subcommandLike(strings.ToLower(format)) {
			file = use.Text
		}
		if frames := strings.LastIndexByte(file, '['); frames > 0 && strings.HasSuffix(file, "]") {
			file = file[:frames]
		}
		if use.Text = strings.TrimPrefix(file, "@"); use.Text == "" || use.Text == "-" {
			use.Text = "/dev/null" // null:, info: and png:- name no file
		}
	}
}

// linkerFiles finds the files in options that a compiler passes on, such as -Wl,-Map=FILE.
func (p *parser) linkerFiles() {
	for _, w := range p.Words {
		if !w.Is("-W") || !among("?,*", w.Value) {
			continue
		}
		parts := strings.Split(strings.ReplaceAll(w.Value, "=", ","), ",")
		for i := 2; i < len(parts); i++ {
			if among("-Map --Map -o --output -MD -MMD -MF --out-implib --dependency-file", parts[i-1]) {
				p.path(roleEdit, parts[i])
			}
		}
	}
}
