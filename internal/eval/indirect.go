package eval

import (
	"encoding/json"
	"path/filepath"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// maxIndirect is how many commands Indirect looks into. Package scripts can call each other without end.
const maxIndirect = 200

// Indirect returns the commands that the call can be seen to start beyond its own:
// those in the package scripts that it runs, and those that the arguments of an
// unknown program spell out. They are judged as the sandbox would when they start,
// by the specific rules alone. They have no part in the decision.
func (f Facts) Indirect() []Command {
	if len(f.Commands) == 0 {
		return nil
	}
	call := f.Commands[0].call
	c := &checker{Agent: call.Agent, Context: call.Context, dir: call.dir}
	for _, command := range f.Commands {
		c.start, c.end = command.Check.Start, command.Check.End
		next := len(c.facts.Commands)
		for c.lookInto(command.Command); next < min(len(c.facts.Commands), maxIndirect); next++ {
			c.lookInto(c.facts.Commands[next].Command)
		}
	}
	return c.facts.Commands
}

// lookInto judges the commands of a command's package script, and the likely ones in its arguments.
func (c *checker) lookInto(command *shell.Command) {
	scripts, dir := c.packageScript(command)
	for _, script := range scripts {
		shell.Analyze(script, c.env(dir), c.started)
	}
	if !mayLaunch(command) {
		return
	}
	candidates, _ := c.candidates(command)
	for _, candidate := range candidates {
		if candidate.Listed && candidate.likely() {
			c.command(candidate.Command, true)
		}
	}
}

// started judges a command that another has started, and ignores every other effect.
func (c *checker) started(e shell.Effect) {
	if e.Kind == shell.Run {
		c.command(e.Command, true)
	}
}

// packageScript returns the texts of the package script that a command runs and of
// the scripts before and after it, and the folder that they run in.
func (c *checker) packageScript(command *shell.Command) (texts []string, dir string) {
	name := command.Script()
	dir, known := command.ScriptDir()
	if dir = filepath.Clean(subject.Join(command.Dir, dir)); name == "" || !known || unknown.In(name+dir) {
		return nil, ""
	}
	manifest, names := "package.json", []string{"pre" + name, name, "post" + name}
	switch command.Names[0] {
	case "npm", "pnpm", "yarn", "bun", "node":
	case "composer":
		manifest, names = "composer.json", []string{name}
	default:
		return nil, ""
	}
	scripts := c.scriptsOf(manifest, dir)
	for _, name := range names {
		steps, several := scripts[name].([]any)
		if !several {
			steps = []any{scripts[name]}
		}
		for _, step := range steps {
			if text, ok := step.(string); ok {
				texts = append(texts, text)
			}
		}
	}
	return texts, dir
}

// scriptsOf returns the scripts of the nearest manifest in or above a folder of the project.
func (c *checker) scriptsOf(manifest, dir string) map[string]any {
	for dir = c.resolve(dir).Real; c.inside(dir) && dir != "/"; dir = filepath.Dir(dir) {
		file := c.resolve(subject.Join(dir, manifest))
		if _, forbidden := c.unreadable(file); forbidden {
			break
		}
		if file.Exists {
			var content struct{ Scripts map[string]any }
			_ = json.Unmarshal([]byte(credential.ReadText(file.Real)), &content) // a broken one runs nothing
			return content.Scripts
		}
	}
	return nil
}
