package shell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/patch"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// uses adds the effects of what a program does with its arguments.
func (a *analyzer) uses(c *Command, st state, sc scope) result {
	r := leaves(st)
	inside := st // with the variables that the program sets for what it starts
	passesEnv := c.NeedsNoRule || c.Has(program.PassesEnv)
	keepsEnv := passesEnv && !c.Has(program.ClearsEnv)
	if !keepsEnv && slices.ContainsFunc(c.Uses, isLaunch) {
		inside = st.unexported()
	}
	sc.taints = append(slices.Clip(sc.taints), ownTaints(c)...)
	for i := range c.Uses {
		use, dir := &c.Uses[i], c.Dir
		if use.Dir != "" {
			dir = absolute(dir, use.Dir)
		}
		onWorkTree := use.Kind == program.Stages || c.Has(program.RewritesTree)
		switch {
		case use.Kind == program.Sets:
			name, _, _ := strings.Cut(use.Text, "=")
			inside, a.facts.Plain = a.declareWord(use.Text, sc.computed, inside, sc).export(name), false
		case use.Kind == program.Fetches:
			a.fetch(use.Text, sc)
		case use.Kind == program.Obscures:
			a.unknown(sc.startedBy(c, use), use.Text)
		case use.Kind == program.WritesAlias:
			a.defineGitAlias(use.Text, gitAlias{text: use.Args[0], inline: true})
		case use.Kind == program.Lists:
			r.known, r.output = true, r.output+a.eachFile(use, dir)+"\n"
		case isLaunch(*use):
			if use.Dir != "" {
				inside.dirs = only(dir)
			}
			switch launched := a.launch(c, use, inside, sc.startedBy(c, use)); {
			case c.Has(program.InShell) && c.byName():
				r = launched
			case c.NeedsNoRule:
				r.printed = launched.printed
			case passesEnv && sc.usesOutput():
				r.printed = a.printedWithLaunched(r.printed, launched.printed)
			}
		case sc.remote:
		case use.Implicit && onWorkTree:
			a.usePath(c, use, a.workTree(dir), sc)
		case use.Implicit && sc.input != input{}: // it reads its input instead
		default:
			a.usePath(c, use, dir, sc)
		}
	}
	namesPaths := slices.ContainsFunc(c.Uses, func(use program.Use) bool { return use.Kind == program.Edits })
	if c.Has(program.RewritesTree) && !namesPaths && !sc.remote {
		a.add(Effect{Kind: Rewrite, Text: c.Dir, Command: c})
	}
	return r
}

func isLaunch(use program.Use) bool {
	return slices.Contains([]program.Kind{program.Runs, program.Interprets, program.Obeys, program.CallsAlias}, use.Kind)
}

// usePath adds the effects of a use that is about files.
func (a *analyzer) usePath(c *Command, use *program.Use, dir string, sc scope) {
	first, noFollow := len(a.effects), c.Has(program.NoFollow)
	switch use.Kind {
	case program.Names:
		a.file(Effect{Kind: Name, NoFollow: noFollow}, dir, use.Text)
	case program.Mentions:
		a.file(Effect{Kind: Mention}, dir, use.Text)
	case program.Reads:
		a.file(Effect{Kind: Read, Tree: use.Tree}, dir, use.Text)
	case program.Edits:
		a.file(Effect{Kind: Edit, Tree: use.Tree, NoFollow: noFollow}, dir, use.Text)
	case program.MayEdit:
		a.file(Effect{Kind: MayEdit}, dir, use.Text)
	case program.Stages:
		a.file(Effect{Kind: Stage, Tree: use.Tree}, dir, use.Text)
	case program.Makes:
		a.makeFolder(dir, use.Text)
	case program.Copies, program.Moves:
		a.transfer(use, dir, a.goesInto(use, dir))
	case program.Links:
		replacesLink := c.gives("-n") && a.isSymlink(absolute(dir, use.Text))
		a.link(use, dir, a.goesInto(use, dir) && !replacesLink)
	case program.Patches:
		for _, name := range a.patchedFiles(use, dir, sc.input) {
			a.file(Effect{Kind: Edit}, dir, name)
		}
	}
	for i := first; i < len(a.effects); i++ {
		a.effects[i].Command = c
		a.effects[i].ByGit = c.Has(program.RewritesTree) && use.Kind != program.Patches
	}
}

// patchedFiles returns the files that a patch names, or an unknown one if the
// patch cannot be read before the script runs.
func (a *analyzer) patchedFiles(use *program.Use, dir string, in input) []string {
	text := use.Text // apply_patch takes the patch itself
	if text == "" || text == "-" {
		text = a.inputText(in)
	} else if content, known := a.content(absolute(dir, text)); known {
		text = content
	}
	a.spend(len(text))
	files := patch.Files(text)
	for _, level := range use.Args {
		if strip, err := strconv.Atoi(level); err == nil && strip >= 0 {
			files = append(files, patch.DiffFiles(text, strip)...)
		}
	}
	if len(files) == 0 {
		return []string{unknown.Text}
	}
	return slices.Compact(files)
}

func (a *analyzer) fetch(url string, sc scope) {
	if scheme, _, _ := strings.Cut(url, ":"); !strings.EqualFold(scheme, "file") {
		a.add(Effect{Kind: Fetch, Text: url, Private: sc.shown != ""})
	} else if !sc.remote {
		a.add(Effect{Kind: Read, Text: subject.ParseURL(url).Decoded().Path()})
	}
}
