package eval

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/patch"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// multiEdit is the one tool with a subject that has no permission of its name.
const multiEdit = "multiedit"

// Decide judges a call by the rules alone.
func (p *Policy) Decide(call Call) Decision { return p.DecideIn(call, Context{}) }

// DecideIn judges a call. One that cannot be judged is denied, with an Error.
func (p *Policy) DecideIn(call Call, context Context) (d Decision) {
	defer func() {
		if r := recover(); r != nil {
			d = Failed(fmt.Errorf("planke has a bug, please report it: %v", r))
		}
	}()
	agent, err := p.For(call.Agent, call.Via)
	if err != nil {
		return Failed(err)
	}
	c := checker{Agent: agent, Context: context, dir: p.Config.Dir}
	if call.Dir != "" {
		c.dir = subject.Join(c.dir, call.Dir)
	}
	in := input{call: call}
	c.tool(&in)
	if in.err != nil {
		return Failed(in.err)
	}
	if agent.conflict != nil && !allowedDuringConflict(c.facts, agent.conflict) {
		return Failed(agent.conflict)
	}
	return c.decision()
}

// Failed returns the decision for a call that could not be judged.
func Failed(err error) Decision { return Decision{Reasons: []Reason{}, Error: err.Error()} }

// An input reads the fields of a call, and keeps the first mistake.
type input struct {
	call Call
	err  error
}

func (in *input) optional(field string) string {
	value, ok := in.call.Input[field].(string)
	if !ok && in.call.Input[field] != nil {
		in.err = cmp.Or(in.err, fmt.Errorf("%q is not a string", field))
	}
	return value
}

func (in *input) required(field string) string {
	if in.call.Input[field] == nil {
		in.err = cmp.Or(in.err, fmt.Errorf("the call has no %q", field))
	}
	return in.optional(field)
}

// SubjectField returns the field of a tool's input that holds its subject, or
// "" if the tool is judged by its name alone.
func SubjectField(tool string) string {
	switch config.Canonical(tool) {
	case rule.Bash:
		return "command"
	case rule.Read, rule.Edit, rule.Write, multiEdit:
		return "filePath"
	case rule.Patch:
		return "patchText"
	case rule.Glob, rule.Grep:
		return "pattern"
	case rule.Listing:
		return "path"
	case rule.WebFetch:
		return "url"
	case rule.WebSearch:
		return "query"
	case rule.Task:
		return "subagent_type"
	case rule.Skill:
		return "name"
	}
	return ""
}

func (c *checker) tool(in *input) {
	tool := config.Canonical(in.call.Tool)
	var text string
	if field := SubjectField(tool); tool == rule.Listing {
		text = in.optional(field)
	} else if field != "" {
		if text = in.required(field); text == "" && field == "filePath" {
			in.err = cmp.Or(in.err, errors.New(`"filePath" is empty`))
		}
	}
	c.facts = toolFacts(tool)
	switch tool {
	case "":
		in.err = errors.New(`the call has no "tool"`)
	case rule.Bash:
		c.script(text, c.abs(in.optional("workdir")))
	case rule.Read:
		c.read(c.resolve(c.abs(text)))
	case rule.Edit, multiEdit, rule.Write:
		c.editWith(tool, text, in)
	case rule.Patch:
		files := patch.Files(text)
		if len(files) == 0 {
			in.err = cmp.Or(in.err, errors.New(`the patch names no file; it needs a line such as "*** Update File: PATH"`))
		}
		for _, file := range files {
			c.editWith(tool, file, in)
		}
	case rule.Glob:
		c.plain(tool, text, "*")
		folder := subject.Join(c.abs(in.optional("path")), globFolder(c.policy.Project.ExpandHome(text)))
		c.external(c.resolve(folder), false)
	case rule.Grep:
		c.plain(tool, text, "*")
		c.grep(c.resolve(c.abs(in.optional("path"))), in.optional("include"), in.call.Input["noIgnore"] == true)
	case rule.Listing:
		path := c.resolve(c.abs(text))
		c.external(path, false)
		c.addPath(tool, path, c.pathVerdict(tool, path))
	case rule.WebFetch:
		c.fetch(subject.ParseURL(text), false)
	case rule.WebSearch:
		c.plain(tool, text, "*")
	case rule.Task, rule.Skill:
		c.plain(tool, text, "")
	default:
		c.plain(tool, "*", "*")
	}
}

// abs returns a tool's path, which may be relative, as an absolute one.
func (c *checker) abs(name string) string {
	if name == "" {
		return c.dir
	}
	return subject.Join(c.dir, c.policy.Project.ExpandHome(name))
}

// editWith checks a change by a tool. The key write or patch adds a second check for that tool.
func (c *checker) editWith(tool, name string, in *input) {
	path := c.resolve(c.abs(name))
	g := c.policy.fileGuard(rule.Edit, path.Real, path)
	if g != nil && g.kind == programsGuard && in.writesPlainInstructions(path) {
		c.waived = programsGuard
	}
	c.edit(path)
	c.waived = 0
	if tool != rule.Write && tool != rule.Patch {
		return
	}
	if v := c.pathVerdict(tool, path); v.rule.Level != rule.Default {
		c.addPath(tool, path, v)
	}
}

// writesPlainInstructions reports whether the call is known to leave a Markdown file that starts no program.
func (in *input) writesPlainInstructions(path subject.Path) bool {
	if filepath.Ext(path.Real) != ".md" {
		return false
	}
	if content, ok := in.call.Input["content"].(string); ok && config.Canonical(in.call.Tool) == rule.Write {
		return isPlainInstructions(content)
	}
	old, hasOld := in.call.Input["oldString"].(string)
	replacement, hasNew := in.call.Input["newString"].(string)
	before := credential.ReadText(path.Real)
	if !hasOld || !hasNew || old == "" || strings.Count(before, old) != 1 {
		return false
	}
	return isPlainInstructions(strings.Replace(before, old, replacement, 1))
}

// globFolder returns the folder that the matches of a glob lie in.
func globFolder(pattern string) string {
	if i := strings.IndexAny(pattern, "*?[{"); i >= 0 {
		pattern, _ = filepath.Split(pattern[:i])
	}
	return cmp.Or(pattern, ".")
}

// grep checks the files that the grep tool would open. It runs ripgrep.
func (c *checker) grep(path subject.Path, include string, noIgnore bool) {
	args := []string{"rg", "--hidden", "--glob", "!.git/", "x", "."}
	if include != "" {
		args = append(args, "--glob", include)
	}
	if noIgnore {
		args = append(args, "--no-ignore")
	}
	tree := *program.Parse(args).Uses[0].Tree
	tree.Hint = "an include pattern or a path that does not take in %s"
	c.Hides = nil // the tool runs outside the sandbox
	c.search(path, search{Tree: &tree, ignoresCatchAllAsk: true})
}
