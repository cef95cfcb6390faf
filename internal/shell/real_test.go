package shell

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/text"
	"github.com/leitplanke/planke/internal/unknown"
)

func TestAgainstBash(t *testing.T) {
	if exec.Command("bash", "-c", "((BASH_VERSINFO >= 5))").Run() != nil {
		t.Skip("bash 5 is not installed")
	}
	compare(t, "bash", "--norc")
}

func TestAgainstZsh(t *testing.T) {
	if _, err := exec.LookPath("zsh"); err != nil {
		t.Skip("zsh is not installed")
	}
	compare(t, "zsh", "-f")
}

// compare runs generated scripts in a real shell, with only stubs on PATH.
// Whatever the shell ran, the analysis must have found or have marked unknown.
// PLANKE_SCRIPTS sets how many.
func compare(t *testing.T, shell, noStartup string) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	bin, dir, log := root+"/bin", root+"/a/b/c/d/work", root+"/log"
	const stub = "#!/bin/sh\nline=%s; for arg; do line=\"$line¦$arg\"; done; printf '%%s\\0' \"$line\" >>%s; exit %d\n"
	for status, name := range []string{"alpha", "beta"} {
		write(t, bin+"/"+name, fmt.Sprintf(stub, name, text.Quote(log), status))
	}
	for _, name := range []string{"a.txt", "b.txt", ".c.txt", "sub/c.txt"} {
		write(t, dir+"/"+name, "")
	}
	for _, name := range []string{"bash", "zsh"} {
		if path, err := exec.LookPath(name); err == nil && os.Symlink(path, bin+"/"+name) != nil {
			t.Fatal("cannot link", name)
		}
	}
	variables := map[string]string{"HOME": root, "PATH": bin}
	env := Env{Dir: dir, Dialect: DialectOf(shell), Getenv: func(name string) string { return variables[name] }}
	scripts, _ := strconv.Atoi(os.Getenv("PLANKE_SCRIPTS"))
	ran, found := 0, 0
	for seed := range max(scripts, 150) {
		g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), dialect: env.Dialect}
		script := `p=alpha e= n=0; declare -A m; f() { beta "$@"; }; ` + []string{"", "x=one y= z=two; "}[seed%2] +
			g.expand(`Ⓢ; Ⓢ; alpha "$x" $y "$z"`)
		effects := effectsOf(script, env)
		write(t, log, "")
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		cmd := exec.CommandContext(ctx, shell, noStartup, "-c", "FUNCNEST=4; "+script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + bin, "HOME=" + root, "LC_ALL=C", "FUNCNEST=4"}
		_ = cmd.Run() // many of the scripts fail, and that is a branch like any other
		cancel()
		lines, _ := os.ReadFile(log)
		for line := range strings.FieldsFuncSeq(string(lines), func(r rune) bool { return r == 0 }) {
			ran++
			if slices.ContainsFunc(effects, func(e Effect) bool { return runs(e, strings.Split(line, "¦")) }) {
				found++
			} else if !slices.ContainsFunc(effects, func(e Effect) bool { return e.Kind >= Unknown }) {
				t.Errorf("seed %d: %s ran %q in\n%s\nfound: %q", seed, shell, line, script, describe(effects, dir))
				break
			}
		}
	}
	t.Logf("%s ran %d commands, of which %d were found and the rest marked unknown", shell, ran, found)
	if found < ran*9/10 || ran < 150 {
		t.Errorf("only %d of %d commands were found", found, ran)
	}
}

func runs(e Effect, args []string) bool {
	return e.Kind == Run && covers([]string{e.Command.Program}, args[:1]) && covers(e.Command.Args[1:], args[1:])
}

// covers reports whether words with unknown parts can stand for the arguments.
func covers(words, args []string) bool {
	if len(words) == 0 {
		return len(args) == 0
	}
	if strings.Contains(words[0], unknown.Words) {
		if covers(words[1:], args) {
			return true
		}
		return len(args) > 0 && covers(words, args[1:])
	}
	hide := strings.NewReplacer("*", "\x01", "?", "\x02").Replace
	pattern := strings.NewReplacer(unknown.Text, "*", unknown.File, "*", unknown.Number, "*").Replace(hide(words[0]))
	return len(args) > 0 && unknown.MayMatch(pattern+".", hide(args[0])+".") && covers(words[1:], args[1:])
}

func write(t *testing.T, name, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}
