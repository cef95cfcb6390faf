package host

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
)

func geminiRequest(h *Hook, payload object) (live.Request, error) {
	calls := geminiCalls
	if mcp, _ := payload["mcp_context"].(object); str(mcp, "server_name") != "" {
		calls = func(u *use) []eval.Call { return u.named(mcpName(str(mcp, "server_name"), str(mcp, "tool_name"))) }
	}
	req, err := envelope("gemini", payload, calls)
	req.HostAsks = geminiAttended(h.getenv) // headless, an ask hangs
	return req, err
}

// geminiCalls also judges each path as Gemini mends it before use.
func geminiCalls(u *use) []eval.Call {
	return withMends(geminiTool(u), func(path string) []string { return geminiMends(path, u.cwd) })
}

// geminiMends returns what Gemini makes of a path, step by step: it drops NULs
// and a leading @, and undoes the escapes of a URL, in some tools repeatedly.
func geminiMends(path, cwd string) (mended []string) {
	mend := func(to string) {
		if to != path && to != "" {
			path, mended = to, append(mended, to)
		}
	}
	mend(strings.ReplaceAll(path, "\x00", ""))
	if rest, ok := strings.CutPrefix(path, "@"); ok && !exists(cwd, path) {
		rest = strings.TrimLeft(rest, `/\`)
		if first, _, _ := strings.Cut(path, "/"); first == "@" || !exists(cwd, first) {
			mend(rest)
		}
	}
	mend(strings.TrimPrefix(path, "file://"))
	for range 8 {
		unescaped, _ := url.PathUnescape(path) // Gemini, too, leaves a bad escape alone
		mend(unescaped)
	}
	return mended
}

func exists(dir, path string) bool {
	_, err := os.Stat(absolute(dir, path))
	return err == nil
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func geminiTool(u *use) []eval.Call {
	switch u.tool {
	case "run_shell_command":
		return u.bash(u.must("command"), u.may("dir_path"))
	case "read_file":
		return u.call(rule.Read, "filePath", u.must("file_path", "absolute_path"))
	case "read_many_files":
		return u.readMany(append(u.list("include"), u.list("paths")...))
	case "write_file":
		return u.call(rule.Write, "filePath", u.must("file_path"), "content", u.may("content"))
	case "replace":
		path, old := u.must("file_path"), u.may("old_string")
		// Gemini would search the project for a file whose path ends like this one.
		if u.err == nil && old != "" && !filepath.IsAbs(path) && !exists(u.cwd, path) {
			u.err = fmt.Errorf("there is no file %s; give its whole path", path)
		}
		return u.call(rule.Edit, "filePath", path, "oldString", old, "newString", u.may("new_string"))
	case "glob":
		return u.call(rule.Glob, "pattern", u.must("pattern"), "path", u.may("dir_path"))
	case "grep_search", "search_file_content":
		return u.call(rule.Grep, "pattern", u.must("pattern"), "path", u.may("dir_path"), "include", u.may("include_pattern"))
	case "list_directory":
		return u.call(rule.Listing, "path", u.may("dir_path"))
	case "web_fetch":
		var calls []eval.Call
		for _, address := range append(u.list("url"), urlsIn(u.may("prompt"))...) {
			calls = append(calls, u.call(rule.WebFetch, "url", address)...)
		}
		if calls == nil {
			u.fail("names no URL")
		}
		return calls
	case "google_web_search":
		return u.call(rule.WebSearch, "query", u.must("query"))
	case "invoke_agent":
		return u.task(u.must("agent_name"))
	case "activate_skill":
		return u.call(rule.Skill, "name", u.must("name"))
	case "write_todos", "tracker_create_task", "tracker_update_task", "tracker_add_dependency":
		return u.named("todowrite")
	case "ask_user":
		return u.named("question")
	case "complete_task", "update_topic", "enter_plan_mode", "exit_plan_mode", "get_internal_docs",
		"list_background_processes", "read_background_output", "tracker_get_task", "tracker_list_tasks", "tracker_visualize":
		return nil
	}
	return u.named(strings.TrimPrefix(u.tool, "mcp_"))
}

// readMany maps a list of files, folders and globs. Whatever is not one file is
// opened as a search would open it.
func (u *use) readMany(patterns []string) (calls []eval.Call) {
	if len(patterns) == 0 {
		u.fail(`has no "include"`)
	}
	for _, pattern := range patterns {
		info, err := os.Stat(absolute(u.cwd, pattern))
		switch wild := strings.IndexAny(pattern, "*?[{(\\"); {
		case err == nil && info.IsDir():
			calls = append(calls, u.call(rule.Grep, "pattern", ".", "path", pattern)...)
		case err == nil || wild < 0:
			calls = append(calls, u.call(rule.Read, "filePath", pattern)...)
		case strings.Contains(pattern[wild:], ".."):
			u.fail("leaves a folder after a wildcard")
		default:
			// The pattern itself is read too: a search skips what git ignores.
			dir, _ := filepath.Split(pattern[:wild])
			calls = append(calls, u.call(rule.Read, "filePath", pattern)...)
			calls = append(calls, u.call(rule.Grep, "pattern", ".", "path", dir, "include", pattern[len(dir):])...)
		}
	}
	return calls
}

// urlsIn returns the URLs in free text. Each runs to the next space, as Gemini
// reads it. One within another counts too, unless it is part of its path or query.
func urlsIn(prompt string) (urls []string) {
	for word := range strings.FieldsFuncSeq(prompt, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }) {
		for from := 0; len(urls) <= maxCalls; {
			i := strings.Index(word[from:], "://")
			if i < 0 {
				break
			}
			i += from
			start := len(strings.TrimRightFunc(word[:i], func(r rune) bool { return r < unicode.MaxASCII && unicode.IsLetter(r) }))
			if start < i && (from == 0 || word[start-1] != '=' && word[start-1] != '/') {
				urls = append(urls, strings.TrimRight(word[start:], ".,;:!?)]>\"'`"))
			}
			from = i + len("://")
		}
	}
	return urls
}

func geminiReply(v verdict) any {
	switch {
	case v.decision == rule.Ask.String(): // its prompt shows the message, not the reason
		return object{"decision": v.decision, "reason": v.reason, "systemMessage": v.reason}
	case v.decision != "":
		return object{"decision": v.decision, "reason": v.reason}
	case v.warning != "":
		return object{"systemMessage": v.warning}
	}
	return nil
}
