package gemini

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/rule"
)

// tools also judges each path as Gemini corrects it before use.
func tools(u *host.Use) []eval.Call {
	return host.WithVariants(tool(u), func(path string) []string { return variantsOf(u, path) })
}

// variantsOf returns what Gemini makes of a path, step by step: it drops NULs
// and a leading @, and undoes the escapes of a URL, in some tools repeatedly.
func variantsOf(u *host.Use, path string) (variants []string) {
	correct := func(to string) {
		if to != path && to != "" {
			path, variants = to, append(variants, to)
		}
	}
	correct(strings.ReplaceAll(path, "\x00", ""))
	if rest, ok := strings.CutPrefix(path, "@"); ok && !exists(u, path) {
		rest = strings.TrimLeft(rest, `/\`)
		if first, _, _ := strings.Cut(path, "/"); first == "@" || !exists(u, first) {
			correct(rest)
		}
	}
	correct(strings.TrimPrefix(path, "file://"))
	for range 8 {
		unescaped, _ := url.PathUnescape(path) // Gemini, too, leaves a bad escape alone
		correct(unescaped)
	}
	return variants
}

func exists(u *host.Use, path string) bool {
	_, err := os.Stat(u.Abs(path))
	return err == nil
}

func tool(u *host.Use) []eval.Call {
	switch u.Tool {
	case "run_shell_command":
		return u.Bash(u.Must("command"), u.May("dir_path"))
	case "read_file":
		return u.Call(rule.Read, "filePath", u.Must("file_path", "absolute_path"))
	case "read_many_files":
		filters, _ := u.Input["file_filtering_options"].(host.Object)
		respects, given := filters["respect_git_ignore"]
		return withIgnored(readMany(u, append(u.List("include"), u.List("paths")...)), given && respects != true)
	case "write_file":
		return u.Call(rule.Write, "filePath", u.Must("file_path"), "content", u.May("content"))
	case "replace":
		path, old := u.Must("file_path"), u.May("old_string")
		// Gemini would search the project for a file whose path ends like this one.
		if u.Err == nil && old != "" && !filepath.IsAbs(path) && !exists(u, path) {
			u.Err = fmt.Errorf("there is no file %s; give its whole path", path)
		}
		return u.Call(rule.Edit, "filePath", path, "oldString", old, "newString", u.May("new_string"))
	case "glob":
		return u.Call(rule.Glob, "pattern", u.Must("pattern"), "path", u.May("dir_path"))
	case "grep_search", "search_file_content":
		search := u.Call(rule.Grep, "pattern", u.Must("pattern"), "path", u.May("dir_path"),
			"include", u.May("include_pattern"))
		return withIgnored(search, truthy(u.Input["no_ignore"]))
	case "list_directory":
		return u.Call(rule.Listing, "path", u.May("dir_path"))
	case "web_fetch":
		var calls []eval.Call
		for _, address := range append(u.List("url"), urlsIn(u.May("prompt"))...) {
			calls = append(calls, u.Call(rule.WebFetch, "url", address)...)
		}
		if calls == nil {
			u.Fail("names no URL")
		}
		return calls
	case "google_web_search":
		return u.Call(rule.WebSearch, "query", u.Must("query"))
	case "invoke_agent":
		return u.Task(u.Must("agent_name"))
	case "activate_skill":
		return u.Call(rule.Skill, "name", u.Must("name"))
	case "write_todos", "tracker_create_task", "tracker_update_task", "tracker_add_dependency":
		return u.Named("todowrite")
	case "ask_user":
		return u.Named("question")
	case "complete_task", "update_topic", "enter_plan_mode", "exit_plan_mode", "get_internal_docs",
		"list_background_processes", "read_background_output", "tracker_get_task", "tracker_list_tasks",
		"tracker_visualize":
		return nil
	}
	if name, ok := strings.CutPrefix(u.Tool, "mcp_"); ok {
		return u.Named(name)
	}
	return u.Other()
}

// truthy reports whether JavaScript may take a value for true.
func truthy(value any) bool { return value != nil && value != false }

// withIgnored marks the searches among the calls as also opening what git ignores.
func withIgnored(calls []eval.Call, ignoredToo bool) []eval.Call {
	for _, call := range calls {
		if ignoredToo && call.Tool == rule.Grep {
			call.Input["noIgnore"] = true
		}
	}
	return calls
}

// readMany maps a list of files, folders and globs. Whatever is not one file is
// opened as a search would open it.
func readMany(u *host.Use, patterns []string) (calls []eval.Call) {
	if len(patterns) == 0 {
		u.Fail(`has no "include"`)
	}
	for _, pattern := range patterns {
		info, err := os.Stat(u.Abs(pattern))
		switch wild := strings.IndexAny(pattern, "*?[{(\\"); {
		case err == nil && info.IsDir():
			calls = append(calls, u.Call(rule.Grep, "pattern", ".", "path", pattern)...)
		case err == nil || wild < 0:
			calls = append(calls, u.Call(rule.Read, "filePath", pattern)...)
		case strings.Contains(pattern[wild:], ".."):
			u.Fail("leaves a folder after a wildcard")
		default:
			// The pattern itself is read too: a search skips what git ignores.
			dir, _ := filepath.Split(pattern[:wild])
			calls = append(calls, u.Call(rule.Read, "filePath", pattern)...)
			calls = append(calls, u.Call(rule.Grep, "pattern", ".", "path", dir, "include", pattern[len(dir):])...)
		}
	}
	return calls
}

// urlsIn returns the URLs in free text. Each runs to the next space, as Gemini
// reads it. One within another counts too, unless it is part of its path or query.
func urlsIn(prompt string) (urls []string) {
	isSpace := func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }
	inScheme := func(r rune) bool { return r < unicode.MaxASCII && unicode.IsLetter(r) }
	for word := range strings.FieldsFuncSeq(prompt, isSpace) {
		for from := 0; len(urls) <= host.MaxCalls; {
			i := strings.Index(word[from:], "://")
			if i < 0 {
				break
			}
			i += from
			start := len(strings.TrimRightFunc(word[:i], inScheme))
			partOfAnother := from > 0 && strings.IndexByte("=/", word[start-1]) >= 0
			if start < i && !partOfAnother {
				urls = append(urls, strings.TrimRight(word[start:], ".,;:!?)]>\"'`"))
			}
			from = i + len("://")
		}
	}
	return urls
}
