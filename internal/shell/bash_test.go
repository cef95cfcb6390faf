package shell

import (
	"context"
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

// A generator writes scripts from a grammar. They start only the stubs alpha
// and beta and the shell itself, and write no file.
type generator struct {
	*rand.Rand
	depth int
}

func (g *generator) expand(forms ...string) string {
	form := forms[g.IntN(len(forms))]
	if g.depth++; g.depth > 4 {
		form = forms[g.IntN(min(3, len(forms)))]
	}
	var b strings.Builder
	for _, c := range form {
		switch c {
		case 'Ⓢ':
			b.WriteString(g.statement())
		case 'Ⓠ':
			b.WriteString(text.Quote(g.statement()))
		case 'Ⓦ':
			b.WriteString(g.word())
		case 'Ⓒ':
			b.WriteString(g.expand("alpha", "beta", "alpha", `al"ph"a`, `\beta`, "$p", `"$p"`, "${q:-beta}", "$(echo alpha)", "{alpha,beta}", "command alpha", "$e beta", "f"))
		case 'Ⓞ':
			b.WriteString(g.expand("-n", "+n", "+h", "-norc", "-noprofile", "+", "-o pipefail", "+o noexec", "-Oh checkjobs", "-ho pipefail"))
		case 'Ⓥ':
			b.WriteString(g.expand("x", "y", "z"))
		default:
			b.WriteRune(c)
		}
	}
	g.depth--
	return b.String()
}

func (g *generator) word() string {
	return g.expand("one", "two", "'a b'", `"$Ⓥ"`, "$Ⓥ", "${Ⓥ:-Ⓦ}", `"${Ⓥ:+Ⓦ}"`, "${Ⓥ#o}", `"${Ⓥ%%o*}"`, "${Ⓥ/o/0}", "${#Ⓥ}", "${Ⓥ:=Ⓦ}", "${Ⓥ^^}",
		"ⓌⓌ", "{a,b}", "{1..3}", `\ `, `""`, `$'t\x61b'`, `"a\"\b"`, `"$@"`, "$1", "$*", `"${a[@]}"`, "${a[1]}", "*.txt", "'*'", "su?/*", "~/h",
		"${Ⓥ^}", "${Ⓥ:1:1}", "${Ⓥ: -2}", "${Ⓥ::-1}", `"${a[@]:1:1}"`, `"${@: -1}"`, `"${@:2}"`, "${Ⓥ/#o/0}", "${Ⓥ/%e/0}", `"${a[$n]}"`, `"${a[RANDOM%2]}"`, `"${m[k]}"`, `"${m[a.b]}"`, `"${m[@]}"`, `"${!a[@]}"`, `"${m[${Ⓥ:-k}]}"`,
		"$(Ⓒ && echo Ⓦ)", `"$([ -d Ⓦ ] && echo Ⓦ || echo Ⓦ)"`, `"$(cd sub && pwd)"`, `"$(echo Ⓦ; echo Ⓦ)"`, `"$(printf '%02d%s' 3 Ⓦ)"`, "a:b", "' a : b:'",
		"$(echo Ⓦ)", `"$( Ⓢ)"`, "$((1 + n))", `"$(printf '%s-' Ⓦ Ⓦ)"`, "$PWD", `"$(pwd)"`)
}

func (g *generator) statement() string {
	return g.expand("Ⓒ Ⓦ", "Ⓥ=Ⓦ", "Ⓒ Ⓦ Ⓦ", "Ⓢ; Ⓢ", "Ⓢ; Ⓢ; Ⓢ", "Ⓢ && Ⓢ", "Ⓢ || Ⓢ", "{ Ⓢ; } | { Ⓢ; }", "( Ⓢ )", "{ ! { Ⓢ; }; }", "false", "Ⓥ+=Ⓦ", "Ⓥ=Ⓦ Ⓒ Ⓦ",
		"export Ⓥ=Ⓦ", "unset Ⓥ", "a=(Ⓦ Ⓦ)", "a+=(Ⓦ)", "a[1]=Ⓦ", "set -- Ⓦ Ⓦ", "shift", "p=beta", "IFS=o", "cd sub", "cd ..", "((n++))", "read Ⓥ <<< Ⓦ",
		"m[k]=Ⓦ", "m[${Ⓥ:-k}]=Ⓦ", "m=([k]=Ⓦ [a.b]=Ⓦ)", "unset 'a[0]'", "unset 'm[k]'", `for Ⓥ in "${!m[@]}"; do Ⓢ; done`, "read x y <<< Ⓦ", "IFS=': ' read -r x y z <<< Ⓦ",
		"IFS=: read -ra a <<< Ⓦ", "mapfile -t a <<< Ⓦ", "mapfile a <<< Ⓦ", "{ read -u 3 x; read y <&4; } 3<<< Ⓦ 4<<< Ⓦ",
		`[[ $Ⓥ =~ ^(o|t)n?e*$ ]] && Ⓢ`, `[[ $Ⓥ =~ $Ⓥ ]] || Ⓢ`, `if [[ $Ⓥ =~ "n." || $Ⓥ =~ \.txt ]]; then Ⓢ; else Ⓢ; fi`, "while read x y; do Ⓢ; done <<< $'a b c\\nd'",
		`[ "$Ⓥ" = Ⓦ ] && Ⓢ`, `[ -z "$Ⓥ" ] || Ⓢ`, `if [[ $Ⓥ == o* || ! -n $Ⓥ && $Ⓥ != Ⓦ ]]; then Ⓢ; else Ⓢ; fi`, `if [[ ! $Ⓥ && $Ⓥ || $Ⓥ = Ⓦ ]]; then Ⓢ; fi`,
		`case $Ⓥ in Ⓦ) Ⓢ;; t*|"") Ⓢ;; esac`, `for Ⓥ in one ""; do [[ $Ⓥ = Ⓦ ]] && continue; Ⓢ; done`,
		"if Ⓢ; then Ⓢ; else Ⓢ; fi", "if Ⓢ; then Ⓢ; elif Ⓢ; then Ⓢ; fi", "case Ⓦ in o*) Ⓢ;& t*) Ⓢ;; *) Ⓢ;; esac",
		"for Ⓥ in Ⓦ Ⓦ; do Ⓢ; done", "for Ⓥ in a b; do Ⓢ || break; Ⓢ; done", "for Ⓥ in a b; do Ⓢ && continue; Ⓢ; done",
		"while read Ⓥ; do Ⓢ; done <<< $'a\\nb'", "g() { Ⓢ; }; g Ⓦ", "g() { local Ⓥ=Ⓦ; Ⓢ || return; Ⓢ; }; g", "eval Ⓠ", "bash -c Ⓠ bash Ⓦ",
		"Ⓥ=Ⓦ bash -c Ⓠ", "bash <<< Ⓠ", "bash Ⓞ Ⓞ -c Ⓠ", "bash -c Ⓞ - Ⓠ", "bash Ⓞ - <<< Ⓠ", "(trap Ⓠ EXIT; Ⓢ)", "(Ⓒ || exit; Ⓢ)", "x='a[$(alpha hidden)]'; : $((x))", "Ⓥ=Ⓦ eval Ⓠ", ": <<EOF\n$(Ⓒ Ⓦ)\nEOF\n:")
}

// TestAgainstBash runs generated scripts in bash, with only stubs on PATH.
// Whatever bash ran, the analysis must have found or have marked unknown.
// PLANKE_SCRIPTS sets how many.
func TestAgainstBash(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil || exec.Command(bash, "-c", "((BASH_VERSINFO >= 5))").Run() != nil {
		t.Skip("bash 5 is not installed")
	}
	root, _ := filepath.EvalSymlinks(t.TempDir())
	bin, dir, log := root+"/bin", root+"/a/b/c/d/work", root+"/log"
	for name, content := range map[string]string{"alpha": "0", "beta": "1"} {
		write(t, bin+"/"+name, "#!/bin/sh\nline="+name+"; for arg; do line=\"$line|$arg\"; done; printf '%s\\0' \"$line\" >>"+text.Quote(log)+"; exit "+content+"\n")
	}
	for _, name := range []string{"a.txt", "b.txt", "sub/c.txt"} {
		write(t, dir+"/"+name, "")
	}
	if err := os.Symlink(bash, bin+"/bash"); err != nil {
		t.Fatal(err)
	}
	scripts, _ := strconv.Atoi(os.Getenv("PLANKE_SCRIPTS"))
	ran, found := 0, 0
	for seed := range max(scripts, 150) {
		g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
		script := `p=alpha e= n=0; declare -A m; f() { beta "$@"; }; ` + g.expand("", "x=one y= z=two; ") + g.statement() + "; " + g.statement() + `; alpha "$x" $y "$z"`
		effects := effectsOf(script, Env{Dir: dir, Getenv: func(name string) string { return map[string]string{"HOME": root, "PATH": bin}[name] }})
		write(t, log, "")
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		cmd := exec.CommandContext(ctx, bash, "--norc", "-c", "FUNCNEST=4; "+script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + bin, "HOME=" + root, "LC_ALL=C", "FUNCNEST=4"}
		_ = cmd.Run() // many of the scripts fail, and that is a branch like any other
		cancel()
		lines, _ := os.ReadFile(log)
		for line := range strings.FieldsFuncSeq(string(lines), func(r rune) bool { return r == 0 }) {
			ran++
			if slices.ContainsFunc(effects, func(e Effect) bool { return e.Kind == Run && covers(e.Command.Args, strings.Split(line, "|")) }) {
				found++
			} else if !slices.ContainsFunc(effects, func(e Effect) bool { return e.Kind == Unknown || e.Kind == Unreadable }) {
				t.Errorf("seed %d: bash ran %q in\n%s\nfound: %q", seed, line, script, describe(effects, dir))
				break
			}
		}
	}
	t.Logf("bash ran %d commands, of which %d were found and the rest marked unknown", ran, found)
	if found < ran*9/10 || ran < 150 {
		t.Errorf("only %d of %d commands were found", found, ran)
	}
}

// covers reports whether words with unknown parts can stand for the arguments.
func covers(words, args []string) bool {
	if len(words) == 0 {
		return len(args) == 0
	}
	if strings.Contains(words[0], unknown.Words) {
		return covers(words[1:], args) || len(args) > 0 && covers(words, args[1:])
	}
	pattern := strings.NewReplacer("*", "\x01", "?", "\x02", unknown.Text, "*", unknown.File, "*", unknown.Number, "*").Replace(words[0])
	return len(args) > 0 && unknown.MayMatch(pattern+".", strings.NewReplacer("*", "\x01", "?", "\x02").Replace(args[0])+".") && covers(words[1:], args[1:])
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
