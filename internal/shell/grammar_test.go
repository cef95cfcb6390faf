package shell

import (
	"math/rand/v2"
	"strings"

	"github.com/leitplanke/planke/internal/text"
)

// A generator writes scripts from a grammar. They start only the stubs alpha
// and beta and the shells themselves, and write no file.
type generator struct {
	*rand.Rand
	dialect Dialect
	depth   int
}

// expand replaces each symbol in a text by one of its forms. Deep down it takes
// only the first three, which end the recursion.
func (g *generator) expand(form string) string {
	g.depth++
	var b strings.Builder
	for _, c := range form {
		switch forms, zsh := grammar(c); {
		case c == 'Ⓠ':
			b.WriteString(text.Quote(g.expand("Ⓢ")))
		case forms == nil:
			b.WriteRune(c)
		case g.depth > 4:
			b.WriteString(g.expand(forms[g.IntN(3)]))
		default:
			if g.dialect == Zsh {
				forms = append(forms, zsh...)
			}
			b.WriteString(g.expand(forms[g.IntN(len(forms))]))
		}
	}
	g.depth--
	return b.String()
}

// grammar returns the forms of a symbol, and those that only zsh has. Ⓠ is a quoted statement.
func grammar(symbol rune) (forms, zsh []string) {
	switch symbol {
	case 'Ⓥ': // a variable
		forms = []string{"x", "y", "z"}
	case 'Ⓒ': // a command's name
		forms = []string{
			"alpha", "beta", "alpha", `al"ph"a`, `\beta`, "$p", `"$p"`, "${q:-beta}", "$(echo alpha)", "{alpha,beta}",
			"command alpha", "$e beta", "f",
		}
		zsh = []string{
			"=alpha", "${=p}", "$p:t",
		}
	case 'Ⓞ': // an option of bash
		forms = []string{
			"-n", "+n", "+h", "-norc", "-noprofile", "+", "-o pipefail", "+o noexec", "-Oh checkjobs", "-ho pipefail",
		}
	case 'Ⓦ': // a word
		forms = []string{
			"one", "two", "'a b'", `"$Ⓥ"`, "$Ⓥ", "${Ⓥ:-Ⓦ}", `"${Ⓥ:+Ⓦ}"`, "${Ⓥ#o}", `"${Ⓥ%%o*}"`, "${Ⓥ/o/0}", "${#Ⓥ}",
			"${Ⓥ:=Ⓦ}", "${Ⓥ^^}", "ⓌⓌ", "{a,b}", "{1..3}", `\ `, `""`, `$'t\x61b'`, `"a\"\b"`, `"$@"`, "$1", "$*", `"${a[@]}"`,
			"${a[1]}", "*.txt", "'*'", "su?/*", "~/h", "${Ⓥ^}", "${Ⓥ:1:1}", "${Ⓥ: -2}", "${Ⓥ::-1}", `"${a[@]:1:1}"`,
			`"${@: -1}"`, `"${@:2}"`, "${Ⓥ/#o/0}", "${Ⓥ/%e/0}", `"${a[$n]}"`, `"${a[RANDOM%2]}"`, `"${m[k]}"`, `"${m[a.b]}"`,
			`"${m[@]}"`, `"${!a[@]}"`, `"${m[${Ⓥ:-k}]}"`, "$(Ⓒ && echo Ⓦ)", `"$([ -d Ⓦ ] && echo Ⓦ || echo Ⓦ)"`,
			`"$(cd sub && pwd)"`, `"$(echo Ⓦ; echo Ⓦ)"`, `"$(printf '%02d%s' 3 Ⓦ)"`, "a:b", "' a : b:'", "$(echo Ⓦ)",
			`"$( Ⓢ)"`, "$((1 + n))", `"$(printf '%s-' Ⓦ Ⓦ)"`, "$PWD", `"$(pwd)"`,
		}
		zsh = []string{
			"$a", `"$a"`, "$a[1]", "$a[-1]", "${a[2]}", "${a[1,2]}", "$Ⓥ[1]", "${=Ⓥ}", "${~Ⓥ}", "${(U)Ⓥ}", `${(s:o:)Ⓥ}`,
			"${${Ⓥ}#o}", "$Ⓥ:u", "${Ⓥ:t:r}", "x${^a}", "$#a", "*.txt(N)", "(a|b).txt", "*.(txt|md)", "*(D)", "${Ⓥ#(o|t)}",
			"${Ⓥ:#one}", "${+Ⓥ}", "$m[k]", "${(k)m}", "${:-Ⓦ}", `"$argv"`,
		}
	case 'Ⓢ': // a statement
		forms = []string{
			"Ⓒ Ⓦ", "Ⓥ=Ⓦ", "Ⓒ Ⓦ Ⓦ", "Ⓢ; Ⓢ", "Ⓢ; Ⓢ; Ⓢ", "Ⓢ && Ⓢ", "Ⓢ || Ⓢ", "{ Ⓢ; } | { Ⓢ; }", "( Ⓢ )", "{ ! { Ⓢ; }; }",
			"false", "Ⓥ+=Ⓦ", "Ⓥ=Ⓦ Ⓒ Ⓦ", "export Ⓥ=Ⓦ", "unset Ⓥ", "a=(Ⓦ Ⓦ)", "a+=(Ⓦ)", "a[1]=Ⓦ", "set -- Ⓦ Ⓦ", "shift",
			"p=beta", "IFS=o", "cd sub", "cd ..", "((n++))", "read Ⓥ <<< Ⓦ", "m[k]=Ⓦ", "m[${Ⓥ:-k}]=Ⓦ", "m=([k]=Ⓦ [a.b]=Ⓦ)",
			"unset 'a[0]'", "unset 'm[k]'", `for Ⓥ in "${!m[@]}"; do Ⓢ; done`, "read x y <<< Ⓦ",
			"IFS=': ' read -r x y z <<< Ⓦ", "IFS=: read -ra a <<< Ⓦ", "mapfile -t a <<< Ⓦ", "mapfile a <<< Ⓦ",
			"{ read -u 3 x; read y <&4; } 3<<< Ⓦ 4<<< Ⓦ", `[[ $Ⓥ =~ ^(o|t)n?e*$ ]] && Ⓢ`, `[[ $Ⓥ =~ $Ⓥ ]] || Ⓢ`,
			`if [[ $Ⓥ =~ "n." || $Ⓥ =~ \.txt ]]; then Ⓢ; else Ⓢ; fi`, "while read x y; do Ⓢ; done <<< $'a b c\\nd'",
			`[ "$Ⓥ" = Ⓦ ] && Ⓢ`, `[ -z "$Ⓥ" ] || Ⓢ`, `if [[ $Ⓥ == o* || ! -n $Ⓥ && $Ⓥ != Ⓦ ]]; then Ⓢ; else Ⓢ; fi`,
			`if [[ ! $Ⓥ && $Ⓥ || $Ⓥ = Ⓦ ]]; then Ⓢ; fi`, `case $Ⓥ in Ⓦ) Ⓢ;; t*|"") Ⓢ;; esac`,
			`for Ⓥ in one ""; do [[ $Ⓥ = Ⓦ ]] && continue; Ⓢ; done`, "if Ⓢ; then Ⓢ; else Ⓢ; fi",
			"if Ⓢ; then Ⓢ; elif Ⓢ; then Ⓢ; fi", "case Ⓦ in o*) Ⓢ;& t*) Ⓢ;; *) Ⓢ;; esac", "for Ⓥ in Ⓦ Ⓦ; do Ⓢ; done",
			"for Ⓥ in a b; do Ⓢ || break; Ⓢ; done", "for Ⓥ in a b; do Ⓢ && continue; Ⓢ; done",
			"while read Ⓥ; do Ⓢ; done <<< $'a\\nb'", "g() { Ⓢ; }; g Ⓦ", "g() { local Ⓥ=Ⓦ; Ⓢ || return; Ⓢ; }; g", "eval Ⓠ",
			"bash -c Ⓠ bash Ⓦ", "Ⓥ=Ⓦ bash -c Ⓠ", "bash <<< Ⓠ", "bash Ⓞ Ⓞ -c Ⓠ", "bash -c Ⓞ - Ⓠ", "bash Ⓞ - <<< Ⓠ",
			"(trap Ⓠ EXIT; Ⓢ)", "(Ⓒ || exit; Ⓢ)", "x='a[$(alpha hidden)]'; : $((x))", "Ⓥ=Ⓦ eval Ⓠ", ": <<EOF\n$(Ⓒ Ⓦ)\nEOF\n:",
			"export x=Ⓦ y=$x", "g() { local x=Ⓦ y=$x; Ⓢ; }; g",
		}
		zsh = []string{
			"repeat 2 { Ⓢ; }", "{ Ⓢ; } always { Ⓢ; }", "() { Ⓢ; } Ⓦ", "for Ⓥ (Ⓦ Ⓦ) { Ⓢ; }", "for x y in Ⓦ Ⓦ Ⓦ; do Ⓢ; done",
			"setopt globdots", "setopt shwordsplit", "argv=(Ⓦ)", "a=Ⓦ", "a+=Ⓦ", "read -A a <<< Ⓦ",
			"[[ $Ⓥ = (one|two) ]] && Ⓢ", "zsh -c Ⓠ zsh Ⓦ", "Ⓥ='*.txt'", "print -v Ⓥ Ⓦ", "integer Ⓥ=3",
			"function h i { Ⓢ; }; i",
		}
	}
	return forms, zsh
}
