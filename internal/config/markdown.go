package config

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/leitplanke/planke/internal/rule"
)

// frontMatter returns the text from a file's start to the line that closes its
// front matter, the opening line included, or nil if it has none.
func frontMatter(text []byte) (front []byte, closed bool) {
	end, opened := 0, false
	for line := range bytes.Lines(text) {
		switch trimmed := string(bytes.TrimRight(line, " \t\r\n")); {
		case trimmed == "---" && opened:
			return text[:end], true
		case opened, trimmed == "":
		case trimmed == "---", trimmed == "---yaml":
			opened = true
		default:
			return nil, false
		}
		end += len(line)
	}
	if !opened {
		return nil, false
	}
	return text, false
}

// decodeMarkdown is Decode, with a lone carriage return ending a line, as in YAML.
func decodeMarkdown(data []byte) []byte {
	return []byte(strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(string(Decode(data))))
}

// splitKey splits a line "KEY: VALUE" that is not indented.
func splitKey(line []byte) (key string, value []byte) {
	name, value, ok := bytes.Cut(line, []byte(":"))
	if !ok || len(name) == 0 || len(name) > 40 || strings.IndexByte(" \t#{-", name[0]) >= 0 {
		return "", nil
	}
	return strings.Trim(fold(string(name)), `"'`), bytes.TrimSpace(value)
}

// ownName returns the value of "name". It needs no YAML parser, so a broken
// file still stops the agent that it names.
func ownName(front []byte) string {
	for line := range bytes.Lines(front) {
		if !bytes.Contains(line[:min(len(line), 5)], []byte("name")) {
			continue
		}
		if key, value := splitKey(line); key == "name" {
			value, _, _ = bytes.Cut(value, []byte(" #"))
			return string(bytes.Trim(value, `"' `))
		}
	}
	return ""
}

// ruleLines returns the lines of front matter, with free text blanked: the
// description, which people write without regard to YAML, and other one-line
// values that hold no rules.
func ruleLines(front []byte) []string {
	otherKeys := strings.Fields("name mode model temperature top_p steps hidden disable color options")
	text := strings.NewReplacer("\r\n", "\n", "\u00a0", " ").Replace(string(front))
	lines := strings.Split(text, "\n")
	lines[slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "---") })] = ""
	describing, literal := false, false
	for i, line := range lines {
		key, value := splitKey([]byte(line))
		next := ""
		if i+1 < len(lines) {
			next = lines[i+1]
		}
		holdsRules := isRuleKey(key) || plainlyRules(key, value, next)
		switch {
		case key == "description":
			describing, literal = true, len(value) > 0 && strings.IndexByte(`|>"'`, value[0]) >= 0
		case holdsRules, slices.Contains(otherKeys, key), bytes.HasPrefix(value, []byte("&")):
			describing = false
		case !literal && strings.TrimSpace(line) == "permission:": // indented by mistake: let the parser say so
			if describing {
				lines[i-1] = "description: text"
			}
			describing = false
		}
		oneLine := len(value) > 0 && strings.IndexByte("&|>", value[0]) < 0 && strings.TrimLeft(next, " \t") == next
		freeText := key != "" && !holdsRules && oneLine
		if describing || freeText {
			lines[i] = ""
		}
	}
	return lines
}

// addMarkdown reads the rules in an agent file's front matter.
func (f *File) addMarkdown(data []byte) error {
	text := decodeMarkdown(data)
	front, _ := frontMatter(text)
	f.alias = ownName(front)
	root, err := parseFrontMatter(f.Path, text)
	if err != nil {
		return err
	}
	for _, m := range root.members() {
		key := Form(fold(m.name))
		takesMap := key == FormMap || key == FormTools
		if takesMap && m.value.kind() == kindNull && unindented(front, m.key.pos().Line) {
			return mistake(m.key, "indent the rules below it", "%q is empty", key)
		}
	}
	if err := f.addAgent(root); err != nil || len(f.Entries) > 0 {
		return err
	}
	return misplacedRules(f.Path, append(text, '\n'), bytes.Count(front, []byte("\n")))
}

// unindented reports whether a rule stands at the margin after the given line.
func unindented(front []byte, after int) bool {
	lines := bytes.Split(front, []byte("\n"))
	return slices.ContainsFunc(lines[min(after, len(lines)):], func(line []byte) bool {
		key, _ := splitKey(line)
		return key == "*" || isPermission(key)
	})
}

// parseFrontMatter returns an empty map for front matter that holds no rules,
// whether or not it is YAML.
func parseFrontMatter(path string, text []byte) (yamlNode, error) {
	start := rule.Pos{File: path, Line: 1, Column: 1}
	root := yamlNode{&yamlText{path: path, src: text}, &yaml.Node{Kind: yaml.MappingNode, Line: 1, Column: 1}}
	if bytes.IndexByte(text[:min(len(text), 8)], 0) >= 0 {
		return root, &Error{start, "the file holds NUL bytes", "save it as UTF-8"}
	}
	front, closed := frontMatter(text)
	if front == nil {
		return root, nil
	}
	lines := ruleLines(front)
	root.t.lines = len(lines) - 1
	source := strings.Join(lines, "\n")
	if !slices.ContainsFunc(lines, mayHoldRules) {
		return root, nil
	}
	if err := conflict(path, front); err != nil {
		return root, err
	}
	var doc yaml.Node
	switch err := yaml.Unmarshal([]byte(source), &doc); {
	case err != nil && !closed:
		return root, &Error{start, "the front matter is never closed", "end it with a line of ---"}
	case err != nil:
		return root, yamlError(path, lines, err)
	case len(doc.Content) > 0:
		root.n = doc.Content[0]
	}
	return root, nil
}

// mayHoldRules reports whether a line of front matter is reason enough to parse all of it.
func mayHoldRules(line string) bool {
	line = strings.ToLower(line)
	return strings.Contains(line, "permission") || strings.Contains(line, "tools") || strings.Contains(line, "policies") ||
		startsRules(splitKey([]byte(line)))
}
