package shell

import (
	"os"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/subject"
)

// uses adds the effects of what a program does with its arguments.
func (a *analyzer) uses(c *Command, st state, sc scope) result {
	r := leaves(st)
	inside := st // with the variables that the program sets for what it starts
	if len(st) > 0 && (!c.NeedsNoRule && !passesEnv(c) || c.Names[0] == "env" && (gives(c, "-u") || gives(c, "-i") || slices.Contains(c.Args, "-"))) {
		inside = st.unexported()
	}
	for _, use := range c.Uses {
		if use.Kind == program.Taints {
			sc.taints = append(slices.Clip(sc.taints), use.Text)
		}
	}
	named := false
	for i := range c.Uses {
		first := len(a.effects)
		use := &c.Uses[i]
		dir := c.Dir
		if use.Dir != "" {
			dir = absolute(dir, use.Dir)
		}
		switch use.Kind {
		case program.Sets:
			a.facts.Plain = false
			name, _, _ := strings.Cut(use.Text, "=")
			inside = a.declareWord(use.Text, inside, sc).export(name)
		case program.Fetches:
			a.fetch(use.Text, sc)
		case program.Obscures:
			a.unknown(sc.startedBy(c, use), use.Text)
		case program.Runs, program.Interprets, program.Obeys, program.CallsAlias:
			if use.Dir != "" {
				inside = inside.set(workingDir, dir)
			}
			inner := a.launch(c, use, inside, sc.startedBy(c, use))
			if c.NeedsNoRule {
				r = inner.printing(st)
			} else if passesEnv(c) && sc.lists() {
				r = a.listsToo(r, inner)
			}
			if c.Program == "eval" || c.Program == "command" || c.Program == "builtin" { // these stay in the shell
				r = inner
			}
		case program.Patches:
			a.patches(use, dir, sc)
		case program.WritesAlias:
			a.remember(use.Text, gitAlias{text: use.Args[0], inline: true})
		case program.Lists:
			r.prints, r.output = true, r.output+a.eachFile(use, dir)+"\n"
		default:
			if !sc.remote && (!use.Implicit || sc.input == input{}) {
				a.path(c, use, dir)
			}
			for i := range a.effects[first:] {
				e := &a.effects[first+i]
				e.Command, e.ByGit = c, c.Has(program.RewritesTree)
				named = named || e.Kind == Edit
			}
		}
	}
	if c.Has(program.RewritesTree) && !named && !sc.remote {
		a.add(Effect{Kind: Rewrite, Text: c.Dir, Command: c})
	}
	return r
}

func passesEnv(c *Command) bool { return slices.Contains([]string{"xargs", "find", "fd"}, c.Names[0]) }

func (a *analyzer) path(c *Command, use *program.Use, dir string) {
	// These work on a symlink, and not on its target.
	itself := slices.Contains([]string{"rm", "unlink", "readlink", "stat", "du"}, c.Names[0])
	switch use.Kind {
	case program.Names:
		a.file(Effect{Kind: Name, NoFollow: itself}, dir, use.Text)
	case program.Mentions:
		a.file(Effect{Kind: Mention}, dir, use.Text)
	case program.Reads:
		a.file(Effect{Kind: Read, Tree: use.Tree}, dir, use.Text)
	case program.Edits:
		a.file(Effect{Kind: Edit, Tree: use.Tree, NoFollow: itself}, dir, use.Text)
	case program.Stages:
		a.file(Effect{Kind: Stage, Tree: use.Tree}, dir, use.Text)
	case program.Makes:
		a.makes(dir, use.Text)
	case program.Copies, program.Moves, program.Links:
		_, noLink := os.Readlink(absolute(dir, use.Text))
		a.transfer(use, dir, use.Kind == program.Links && gives(c, "-n") && noLink == nil)
	}
}

func (a *analyzer) fetch(url string, sc scope) {
	if len(url) < len("file:") || !strings.EqualFold(url[:len("file:")], "file:") {
		a.add(Effect{Kind: Fetch, Text: url, Private: sc.shown != ""})
	} else if !sc.remote {
		a.add(Effect{Kind: Read, Text: subject.ParseURL(url).Decoded().Path()})
	}
}
