package planke_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/leitplanke/planke"
)

func hostile() map[string]string {
	repeat := strings.Repeat
	return map[string]string{
		"size":          "echo " + repeat("a", 9<<20),
		"lines":         repeat("ls\n", 2_000_000),
		"subshells":     repeat("( ", 500) + "ls" + repeat(" )", 500),
		"substitutions": repeat("echo $(", 500) + repeat(")", 500),
		"arithmetic":    "echo $((" + repeat("(", 500) + "1" + repeat(")", 500) + "))",
		"launchers":     repeat("env ", 100) + "ls",
		"eval":          `x='eval "$x"'; eval "$x"`,
		"sequence":      "echo {1..100000000}",
		"braces":        "echo " + repeat("{a,b}", 30),
		"open braces":   "echo " + repeat("{", 1<<20),
		"loops":         repeat("for i in 1 2 3 4 5 6 7 8 9; do ", 12) + "ls" + repeat("; done", 12),
		"doubling":      "a=aaaaaaaa; " + repeat("a=$a$a; ", 60),
		"arrays":        "a=(a); " + repeat(`a+=("${a[@]}"); `, 60),
		"calls":         "f0() { ls; }; " + chain(40),
		"redirections":  "ls" + repeat(" >a", 400_000),
		"actions":       "find ." + repeat(` -exec ls \;`, 60_000),
		"many values":   manyValues(200, 500),
		"globs":         "ls " + repeat("*/../", 40) + "*",
	}
}

// manyValues returns commands that each use all of some variables, which have three possible values.
func manyValues(variables, commands int) string {
	var assignments, command strings.Builder
	for i := range variables {
		fmt.Fprintf(&assignments, "v%d=a; [ -e a ] && v%[1]d=b; [ -e b ] && v%[1]d=c\n", i)
		fmt.Fprintf(&command, " $v%d", i)
	}
	return assignments.String() + strings.Repeat("echo"+command.String()+"\n", commands)
}

func chain(n int) (script string) {
	for i := range n {
		script += fmt.Sprintf("f%d() { f%d; f%d; }; ", i+1, i, i)
	}
	return script + fmt.Sprintf("f%d", n)
}

func large() map[string]string {
	repeat := strings.Repeat
	return map[string]string{
		"here-document": "cat > a <<'EOF'\n" + repeat("some text, $(and) more\n", 50_000) + "EOF",
		"commands":      repeat("ls -l src\n", 100_000),
		"list":          repeat("ls && ", 5000) + "ls",
		"pipeline":      repeat("ls | ", 5000) + "ls",
		"arguments":     "rm -f " + repeat("a ", 100_000),
		"options":       "git push " + repeat("-v ", 100_000),
		"path":          "cat " + repeat("a/../", 400_000) + "a",
		"word":          "echo " + repeat("a", 1<<20),
		"assignments":   repeat("a=1 b=$a\n", 20_000),
	}
}

const limitRules = `{"permission": {"bash": {"rm -rf *": "deny", "git push --force*": "deny",
	"* | sh": "deny", "*a*a*a*a*a*a*a*a*a*a*b": "deny"}}}`

func limitPolicy(tb testing.TB) *planke.Policy {
	w := newWorld(tb, true)
	for _, name := range []string{"a/f", "b/f", "c/f"} {
		w.write(name, "")
	}
	return w.policy(limitRules)
}

func TestPastALimit(t *testing.T) {
	policy := limitPolicy(t)
	for name, command := range hostile() {
		d := policy.Decide(bash(command))
		if d.Action == planke.Allow || !strings.Contains(fmt.Sprint(d.Reasons), "limit of") {
			t.Errorf("%s: got %v %.200s %s, want an ask that names the limit", name, d.Action, fmt.Sprint(d.Reasons), d.Error)
		}
	}
}

func TestLargeAndOrdinary(t *testing.T) {
	policy := limitPolicy(t)
	for name, command := range large() {
		if d := policy.Decide(bash(command)); d.Action != planke.Allow {
			t.Errorf("%s: got %v %v %s, want allow", name, d.Action, d.Reasons, d.Error)
		}
	}
}

func BenchmarkLimits(b *testing.B) {
	policy := limitPolicy(b)
	for _, commands := range []map[string]string{hostile(), large()} {
		for name, command := range commands {
			b.Run(name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					policy.Decide(bash(command))
				}
			})
		}
	}
}

func TestRuleFileTooLargeToSearch(t *testing.T) {
	policy := newWorld(t, true).policy(strings.Repeat(" ", 2<<20) + `{"permission": {}}`)
	if d := policy.Decide(bash("grep -l permission *.json | xargs sed -i s/a/b/")); d.Action != planke.Ask {
		t.Errorf("got %v %v %s, want ask", d.Action, d.Reasons, d.Error)
	}
}
