package shell

import (
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/unknown"
)

var kinds = [...]string{
	"run", "name", "mention", "read", "may edit", "edit", "stage", "rewrite", "fetch",
	"pipeline", "list", "unknown", "unreadable",
}

func describe(effects []Effect, dir string) []string {
	var lines []string
	for _, e := range effects {
		line := kinds[e.Kind]
		switch e.Kind {
		case Run:
			line += " " + strings.Join(e.Command.Args, "|")
		case Unknown, Unreadable:
		default:
			line += " " + strings.TrimPrefix(e.Text, dir+"/")
		}
		lines = append(lines, unknown.Show(line))
	}
	return lines
}

// effectTests also seed the fuzzer.
var effectTests = []struct{ script, want string }{
	{"", ""},
	{"a; b && c | d", "run a, run b, run c, run d"},
	{`echo 'b c' "d $X" e\ f`, "run echo|b c|d …|e f"},
	{"cat < in > out 2>&1 2>/dev/null", "run cat, read in, edit out"},
	{"cd /nowhere && cat a", "run cd|/nowhere, name /nowhere, run cat|a, read /nowhere/a"},
	{"cd /nowhere; cat a", "run cd|/nowhere, name /nowhere, run cat|a, read /nowhere/a, run cat|a, read a"},
	{"cat ~/a '~/b'", "run cat|/home/u/a|~/b, read /home/u/a, read ~/b"},
	{"cat ~{,/c}", "run cat|/home/u|/home/u/c, read /home/u, read /home/u/c"},
	{"echo {08..10} {c..a} x{,{1,2}}", "run echo|08|09|10|c|b|a|x|x1|x2"},
	{"sudo sh -c 'touch a'", "run sudo|sh|-c|touch a, run sh|-c|touch a, run touch|a, edit a"},
	{"ssh host 'touch a > b'", "run ssh|host|touch a > b, run touch|a"},
	{"curl -o a example.test", "run curl|-o|a|example.test, edit a, fetch example.test"},
	{"for f in a b; do touch $f; done", "run touch|a, edit a, run touch|b, edit b"},
	{"cat <<'EOF'\n$(a)\nEOF", "run cat"},
	{"cat <<EOF\n$(a) \\$(b)\nEOF", "run cat, run a"},
	{"a | sh", "run a, run sh, unknown"},
	{"((a); b) && echo $((c) | d)", "run a, run b, run c, run d, run echo|…"},
	{"declare -A m=([a.b]=x [/c]=y [d e]=z); b ${m[/c]}", "run declare|-A|m, run b|y, mention y"},
	{"m[a;b c]=1", "unreadable"},
	{"((a b))", "unreadable"},
	{"$X", "unknown"},
	{"a\n'", "run a, unreadable"},
	{"a\r", "unreadable, run a"},
	{"f() { f; a; }; f", "run a, run f, run a, run f, run f"},
}

func testEnv(dir string) Env {
	return Env{Dir: dir, Getenv: func(name string) string { return map[string]string{"HOME": "/home/u"}[name] }}
}

func TestAnalyze(t *testing.T) {
	dir := t.TempDir()
	for _, test := range effectTests {
		got, want := describe(effectsOf(test.script, testEnv(dir)), dir), strings.Split(test.want, ", ")
		if slices.Sort(got); strings.Join(got, ", ") != strings.Join(slices.Sorted(slices.Values(want)), ", ") {
			t.Errorf("%q: got %q, want %s", test.script, got, test.want)
		}
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, test := range effectTests {
		f.Add(test.script)
	}
	f.Add("for a b (*.(c|d)(N) <1-2> =e) { ${(s:,:)${a}[1]:h} $b:t >! f } always { () { repeat 2 ${~g} } h }")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, script string) {
		env := testEnv(dir)
		env.Lists = true
		inBash := effectsOf(script, env)
		env.Dialect = Zsh
		for _, e := range append(inBash, effectsOf(script, env)...) {
			empty := e.Kind == Run && len(e.Command.Args) == 0
			if empty || e.Start < 0 {
				t.Errorf("bad effect %+v", e)
			}
		}
	})
}

func effectsOf(script string, env Env) (effects []Effect) {
	Analyze(script, env, func(e Effect) { effects = append(effects, e) })
	return effects
}
