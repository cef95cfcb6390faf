package program

// This file has what git's subcommands say in other ways than by options.

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

func (p *parser) gitPush() {
	operands := p.operandTexts()
	for _, refspec := range operands {
		if strings.HasPrefix(refspec, "+") {
			p.imply("--force")
		}
		if len(refspec) > 1 && refspec[0] == ':' {
			p.imply("--delete")
		}
	}
	p.destinations()
	namesNoBranch := len(operands) < 2 && !p.hasAny("--tags", "-d")
	if namesNoBranch || slices.ContainsFunc(operands, isHead) {
		p.add(Use{Kind: Pushes})
	}
}

// destinations lets a rule about git push origin main hold for each refspec that ends up there, such as HEAD:main.
func (p *parser) destinations() {
	for n := 1; n < len(p.operands); n++ {
		refspec := &p.Words[p.operands[n]]
		branch := strings.TrimPrefix(refspec.Text[strings.LastIndexByte(refspec.Text, ':')+1:], "+")
		if branch = strings.TrimPrefix(branch, "refs/heads/"); branch != refspec.Text {
			refspec.Names = []string{branch}
		}
		refspec.Loose = refspec.Loose || len(p.operands) > 2
	}
}

func isHead(refspec string) bool { return among("HEAD +HEAD @ +@", refspec) }

// switches notes the branch that an option creates, or else a lone operand.
func (p *parser) switches(operands []string) {
	for _, w := range p.Words {
		if w.Valued && !w.Global && among("-[bBcC] --create --force-create --orphan", w.Text) {
			operands = []string{w.Value}
		}
	}
	if len(operands) == 1 {
		p.add(Use{Kind: Switches, Text: operands[0]})
	}
}

// OnBranch lets a rule about git push origin main hold for a command that
// Pushes, given the branch that is checked out. The remote is taken to be origin.
func (inv *Invocation) OnBranch(branch string) {
	left := []string{"origin", branch}
	for i := range inv.Words {
		if w := &inv.Words[i]; !w.Option && isHead(w.Text) {
			w.Names, left = append(w.Names, branch), nil
		} else if !w.Option && !w.Is("push") && len(left) > 0 {
			left = left[1:]
		}
	}
	for _, text := range left {
		inv.Words = append(inv.Words, Word{Text: text, Arg: len(inv.Args) - 1, Loose: true})
	}
}

func (p *parser) gitBranch() {
	operands := p.operandTexts()
	if p.hasAny("-m", "-M") && len(operands) > 0 {
		p.switches(operands[len(operands)-1:])
	}
	if p.has("-d") && p.has("-f") {
		p.imply("-D")
	} else if p.has("-D") {
		p.imply("-d")
		p.imply("-f")
	}
	if p.hasAny("-M", "-C") {
		p.imply("-f")
	}
	if !p.hasAny("-u", "--unset-upstream", "--edit-description") {
		p.gitTag()
	}
}

// gitTag notes that git tag, or git branch, only lists unless it is given a name to create.
func (p *parser) gitTag() {
	if len(p.operands) == 0 || p.hasAny("-l", "--contains", "--merged", "--no-merged", "--points-at") {
		p.Traits |= ReadsOnly
	}
}

// forgeCheckout notes that gh pr checkout switches to a branch whose name it does not say.
func (p *parser) forgeCheckout() { p.switches([]string{unknown.Text}) }

// gitFormatPatch notes that the patches go into the current folder unless an option says otherwise.
func (p *parser) gitFormatPatch() {
	if !p.hasAny("-o", "--output", "--stdout") {
		p.path(roleEdit, ".")
	}
}

func (p *parser) gitApply() {
	operands := p.operandTexts()
	if len(operands) == 0 && !p.hasAny("--abort", "--continue", "--skip", "--quit", "--show-current-patch") {
		operands = []string{""}
	}
	for _, file := range operands {
		p.patches(file, p.value("-p", "1"))
	}
}
