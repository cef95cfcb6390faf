package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox"
)

const repository = "../.."

func pages(t *testing.T) map[string]string {
	t.Helper()
	files, _ := filepath.Glob(repository + "/docs/*.md")
	texts := map[string]string{}
	for _, file := range append(files, repository+"/README.md") {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		texts[file] = string(data)
	}
	return texts
}

func matches(expr, text string) [][]string {
	return regexp.MustCompile(expr).FindAllStringSubmatch(text, -1)
}

// example runs a line of the docs in a copy of the examples, with a scratch home.
func example(t *testing.T, line string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir+"/examples", os.DirFS(repository+"/examples")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", strings.Replace(line, "go run ./cmd/planke", "planke", 1))
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() == statusError {
		t.Errorf("%s: %s", line, out)
	}
	return string(out)
}

func TestExamplesLintClean(t *testing.T) {
	folders, err := os.ReadDir(repository + "/examples")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		out := example(t, "planke lint examples/"+folder.Name())
		if folder.Name() == "build-agent" { // it allows git *, as many people do
			out = regexp.MustCompile(`(?s)^[^\n]*\[allows-destructive\].*\n0 errors, 1 warning\n`).ReplaceAllString(out, "")
		}
		if out != "" {
			t.Errorf("%s:\n%s", folder.Name(), out)
		}
	}
}

// TestDocsCommands runs the examples that only judge, and compares what they
// print. Any other planke command must exist, with its options and arguments.
func TestDocsCommands(t *testing.T) {
	count := 0
	for file, text := range pages(t) {
		const commandLine = `(?m)^(?:    )?(?:\$ )?((?:planke|go run \./cmd/planke|echo .*\| planke) [a-z].*)\n`
		for _, m := range matches(commandLine, codeOf(text)) {
			script, err := syntax.NewParser().Parse(strings.NewReader(m[1]), file)
			if err != nil {
				t.Errorf("%s: %v", m[1], err)
				continue
			}
			count++
			checkUsage(t, script)
			if regexp.MustCompile(`planke (check|explain|hook) `).MatchString(m[1]) {
				example(t, m[1])
			}
		}
		for _, m := range matches("(?s)```console\n\\$ (planke (?:check|explain) [^\n]*)\n(.*?)```", text) {
			if got := example(t, m[1]); got != m[2] {
				t.Errorf("%s: %s prints\n%s", file, m[1], got)
			}
		}
	}
	if count < 25 {
		t.Errorf("only %d examples were found", count)
	}
}

// codeOf returns the fenced and the indented blocks of a page.
func codeOf(text string) (code string) {
	for _, m := range matches("(?ms)^```(?:sh|console)\n.*?^```|^    [^\n]*\n", text) {
		code += m[0]
	}
	return code
}

func checkUsage(t *testing.T, script *syntax.File) {
	t.Helper()
	syntax.Walk(script, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || call.Args[0].Lit() != "planke" {
			return true
		}
		var args []string
		for _, word := range call.Args[1:] {
			args = append(args, word.Lit())
		}
		cmd, rest, err := rootCommand().Find(args)
		if err == nil {
			err = cmd.ParseFlags(rest)
		}
		if err == nil {
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil {
			t.Errorf("planke %q: %v", args, err)
		}
		return true
	})
}

func TestDocsConfigs(t *testing.T) {
	count := 0
	for file, text := range pages(t) {
		for _, m := range matches("(?s)```(jsonc?|markdown)\n([{-][^`]*permission\"?:[^`]*)```", text) {
			if strings.Contains(m[2], `"tool"`) {
				continue
			}
			dir, name := t.TempDir(), "opencode.json"
			if count++; m[1] == "markdown" {
				name = ".opencode/agents/build.md"
			}
			if err := os.MkdirAll(dir+"/.opencode/agents", 0o755); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(dir+"/"+name, []byte(m[2]), 0o644); err != nil {
				t.Fatal(err)
			}
			variables := map[string]string{"SHARED_DIR": "/srv/shared"}
			agent, err := eval.Load(dir, func(name string) string { return variables[name] }).For("", "")
			written := func(permission string) bool {
				return slices.ContainsFunc(agent.Rules(permission), func(r rule.Rule) bool { return r.Pos.File != "" })
			}
			if err != nil || !slices.ContainsFunc([]string{"bash", "read", "edit", "webfetch", "external_directory"}, written) {
				t.Errorf("%s: %v in\n%s", file, err, m[2])
			}
		}
	}
	if count < 3 {
		t.Errorf("only %d configs were found", count)
	}
}

func TestReadme(t *testing.T) {
	readme := pages(t)[repository+"/README.md"]
	rows := matches("(?m)^\\| `([a-z-]+)`.*? \\| `(.*)` \\| \\w+ \\| \\*\\*(\\w+)", readme)
	for _, row := range rows {
		out := example(t, "planke check --dir examples/"+row[1]+" '"+row[2]+"'")
		if !strings.HasPrefix(out, row[3]) {
			t.Errorf("%s gives %s", row[2], out)
		}
	}
	if len(rows) != 5 {
		t.Errorf("found %d rows", len(rows))
	}
}

// TestReadmeTranscript holds the README's first screen to what the demonstration prints.
func TestReadmeTranscript(t *testing.T) {
	if f := sandbox.Probe(); !f.Supervised() || !f.Mounts {
		t.Skip(f.Why)
	}
	readme := pages(t)[repository+"/README.md"]
	out, err := exec.Command(repository + "/" + matches("```sh\n(\\S*)", readme)[0][1]).CombinedOutput()
	got := regexp.MustCompile(` in /\S*/home/shop`).ReplaceAllString(string(out), " in /home/dev/shop")
	got = regexp.MustCompile(`\d\d:\d\d `).ReplaceAllString(got, "09:30 ")
	if want := matches("(?s)```console\n(.*?)```", readme)[0][1]; err != nil || got != want {
		t.Errorf("the demonstration prints (%v)\n%s", err, got)
	}
}

func TestDocsLinks(t *testing.T) {
	for file, text := range pages(t) {
		for _, m := range matches(`\]\(([^):#]*)(?:#([^)]*))?\)`, text) {
			target := file
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(file), m[1])
			}
			data, _ := os.ReadFile(target)
			headings := strings.NewReplacer(" ", "-", "`", "", ".", "").Replace(strings.ToLower(string(data)))
			if _, err := os.Stat(target); err != nil || m[2] != "" && !strings.Contains(headings, "#-"+m[2]+"\n") {
				t.Errorf("%s: the link %s leads nowhere", file, m[0])
			}
		}
	}
}
