package claude

// Skills and workflows run commands and start subagents that no hook is asked about,
// so those are judged with the call that leads to them.

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/rule"
)

// skill maps the use of a skill, and each command that loading it runs.
func skill(u *host.Use) []eval.Call {
	name := strings.TrimPrefix(strings.TrimSpace(u.Must("skill", "command")), "/")
	calls := u.Call(rule.Skill, "name", name)
	for _, file := range skillFiles(u, name) {
		content, _ := config.ReadFile(file) // most of them do not exist
		arguments := strings.NewReplacer("$ARGUMENTS", u.May("args"), "${CLAUDE_SKILL_DIR}", filepath.Dir(file))
		for _, command := range inlineCommands(arguments.Replace(string(content))) {
			calls = append(calls, u.Bash(command, "")...)
		}
	}
	return calls
}

// settingsDirs returns the folders from which Claude Code loads skills and workflows.
func settingsDirs(u *host.Use) (dirs []string) {
	if u.Getenv == nil {
		return nil
	}
	for _, dir := range append(host.Upward(u.Dir), u.Getenv("CLAUDE_PROJECT_DIR")) {
		dirs = append(dirs, host.Below(dir, ".claude"))
	}
	dirs = append(dirs, spec.Claude.UserDir(u.Getenv))
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return dir == "" })
}

// skillFiles returns the files that may define a skill. A colon in its name follows
// a subfolder or a plugin.
func skillFiles(u *host.Use, name string) (files []string) {
	in := func(dir, name string) []string {
		name = strings.ReplaceAll(name, ":", "/")
		return []string{filepath.Join(dir, "skills", name, "SKILL.md"), filepath.Join(dir, "commands", name+".md")}
	}
	for _, dir := range settingsDirs(u) {
		files = append(files, in(dir, name)...)
		if plugin, name, ok := strings.Cut(name, ":"); ok {
			for _, version := range host.Glob(filepath.Join(dir, "plugins", "cache", "*", plugin, "*")) {
				files = append(files, in(version, name)...)
			}
		}
	}
	return files
}

// inlineCommands returns the commands that a skill writes as !`command`, or in a
// block that opens with ```!.
func inlineCommands(markdown string) (commands []string) {
	for _, form := range []struct{ open, end string }{{"```!", "```"}, {"!`", "`"}} {
		for rest := markdown; ; {
			before, after, opened := strings.Cut(rest, form.open)
			command, next, ended := strings.Cut(after, form.end)
			if !opened || !ended {
				break
			}
			midWord := before != "" && strings.TrimRightFunc(before, unicode.IsSpace) == before
			if rest = next; midWord && form.end == "`" { // as in `ready!`
				rest = after
			} else if command = strings.TrimSpace(command); command != "" {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// workflow maps a script that starts subagents. It may compute their types, so once
// it chooses any, each of its strings that could name one counts.
func workflow(u *host.Use) []eval.Call {
	script := u.May("script")
	var files []string
	if path := u.May("scriptPath"); path != "" && u.Getenv != nil {
		files = append(files, u.Abs(path))
	}
	for _, dir := range settingsDirs(u) {
		files = append(files, filepath.Join(dir, "workflows", u.May("name")+".js"))
	}
	for _, file := range files {
		content, _ := config.ReadFile(file) // most of them do not exist
		script += "\n" + string(content)
	}
	calls := append(u.Named(u.Tool), u.Task("")...)
	for _, agent := range agentTypes(script) {
		calls = append(calls, u.Task(agent)...)
	}
	return calls
}

// agentTypes returns the types of subagent that a script may choose.
func agentTypes(script string) (types []string) {
	isQuote := func(r rune) bool { return strings.ContainsRune("\"'`", r) }
	for _, after := range strings.Split(script, "agentType")[1:] {
		value := strings.TrimLeft(strings.TrimLeft(after, `"'`), ": \t\r\n")
		if end := strings.IndexFunc(value[min(1, len(value)):], isQuote); end > 0 && isQuote(rune(value[0])) {
			types = append(types, value[1:1+end])
			continue
		}
		types = slices.DeleteFunc(strings.FieldsFunc(script, isQuote), func(s string) bool {
			return strings.ContainsAny(s, "(){}[],; \t\r\n") // code, or a prompt
		})
		break
	}
	slices.Sort(types)
	return slices.Compact(types)
}
