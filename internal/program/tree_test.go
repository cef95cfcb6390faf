package program

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// TestTrees walks one folder as each command would. Ignore files name dist.
// A file that is picked only if an untested condition holds ends in "?".
func TestTrees(t *testing.T) {
	files := []string{".env", "a.go", "dist/", "dist/b.js", "src/", "src/.env", "src/c.ts", "src/d.go"}
	const all = ".env a.go dist/b.js src/.env src/c.ts src/d.go"
	for _, c := range []struct{ command, want string }{
		{"grep -r x", all},
		{"grep -r --include='*.go' x .", "a.go src/d.go"},
		{"grep -r --include='*.go' --include='*.ts' x .", "a.go src/c.ts src/d.go"},
		{"grep -r --exclude='.env*' --exclude-dir=dist x .", "a.go src/c.ts src/d.go"},
		{"grep -r --exclude='*.js' --include='*.go' x .", ".env a.go src/.env src/c.ts src/d.go"},
		{"grep -r --exclude-dir=.env x .", all},
		{"grep -r --include=… x .", all},
		{"grep -r --exclude=… x .", all},

		{"git restore . ':!src'", ".env a.go"},
		{"git restore ':(exclude)*.go'", ".env src/.env src/c.ts"},
		{"git restore . ':^.env'", "a.go src/.env src/c.ts src/d.go"},

		{"rg x", "a.go src/c.ts src/d.go"},
		{"rg --hidden x", ".env a.go src/.env src/c.ts src/d.go"},
		{"rg -u x", "a.go dist/b.js src/c.ts src/d.go"},
		{"rg -uu x", all},
		{"rg -t go x", "a.go src/d.go"},
		{"rg -t sh x", ".env a.go src/.env src/c.ts src/d.go"},
		{"rg -g '*.{ts,js}' x", "src/c.ts"},
		{"rg -g '*' x", all},
		{"rg -g .env x", ".env src/.env"},
		{"rg -. -g '!.env' x", "a.go src/c.ts src/d.go"},
		{"rg -. -g '!src/' x", ".env a.go"},
		{"rg -. -g '!top/src/.env' x top", ".env a.go src/c.ts src/d.go"},
		{"rg -. -g '!src/.env' x top", ".env a.go src/.env src/c.ts src/d.go"},
		{"rg -. -g '!src/.env' x /top", ".env a.go src/.env src/c.ts src/d.go"},
		{"rg --iglob '*.ENV' x", ".env src/.env"},

		{"find . -name '*.go'", "a.go src/d.go"},
		{"find . -type f ! -name '.env*' -exec cat {} +", "a.go dist/b.js src/c.ts src/d.go"},
		{"find . -name src -prune -o -print", ".env a.go dist/b.js"},
		{"find . -maxdepth 1 -delete", ".env a.go"},
		{"find . -mindepth 2 -iname '*.GO'", "src/d.go"},
		{`find . '(' -name '*.ts' -o -name '*.js' ')' -not -path './dist/*'`, "src/c.ts"},
		{"find . -name '*.go' -mtime -1", "a.go? src/d.go?"},
		{"find . -name '*.go' -o -name '*.ts' -delete", "src/c.ts"},
		{"find . -type d", ""},

		{"fd", "a.go src/c.ts src/d.go"},
		{"fd -e go", "a.go src/d.go"},
		{"fd -H env", ".env src/.env"},
		{"fd -u -E src", ".env a.go dist/b.js"},
		{"fd '^[ac]'", "a.go? src/c.ts? src/d.go?"},

		{"tar -cf - --exclude=.env --exclude=./dist .", "a.go src/c.ts src/d.go"},
		{"tar -cf - --exclude=top/src top", ".env a.go dist/b.js"},
		{"zip -r - . -x '*.env' 'dist/*'", "a.go src/c.ts src/d.go"},
		{"rsync -a --exclude .env --exclude dist/ . host:", "a.go src/c.ts src/d.go"},
		{"rsync -a --include .env --exclude '*' . host:", ".env src/.env"},
		{"aws s3 sync . s3://b --exclude '*' --include '*.go'", "a.go src/d.go"},
	} {
		uses := Parse(split(t, c.command)).Uses
		i := slices.IndexFunc(uses, func(u Use) bool { return u.Tree != nil })
		if i < 0 {
			t.Errorf("%s: no tree", c.command)
			continue
		}
		var got []string
		entered := map[string]bool{".": uses[i].Tree.Pick("", true, func() bool { return false }).Enters}
		for _, file := range files {
			name, isDir := strings.CutSuffix(file, "/")
			if !entered[path.Dir(name)] {
				continue
			}
			switch choice := uses[i].Tree.Pick(name, isDir, func() bool { return name == "dist" }); {
			case isDir:
				entered[name] = choice.Enters
			case choice.Picked && choice.Unsure:
				got = append(got, name+"?")
			case choice.Picked:
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s\n got: %s\nwant: %s", c.command, strings.Join(got, " "), c.want)
		}
	}
}
