package program

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func allNames(t *table) []string {
	if t == nil {
		return nil
	}
	return strings.FieldsFunc(string(t.names), func(r rune) bool { return r == ',' })
}

func programNames() (names []string) {
	for i := range programs.files {
		names = append(names, allNames(programs.file(i))...)
	}
	return names
}

func TestEntries(t *testing.T) { checkEntries(t, "", programNames(), programs.find) }

func checkEntries(t *testing.T, above string, names []string, find func(string) *entry) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			t.Errorf("%s%s has two entries", above, name)
		}
		seen[name] = true
		e := find(name)
		if e.names[0] != name {
			continue
		}
		if e.err != nil {
			t.Errorf("%s%v", above, e.err)
		}
		options := map[string]bool{}
		for _, o := range e.options {
			for _, option := range o.names {
				if options[option] {
					t.Errorf("%s%s lists %s twice", above, name, option)
				}
				options[option] = true
			}
		}
		if i := slices.IndexFunc(e.operands, func(o operand) bool { return o.role.rest() }); i >= 0 && i < len(e.operands)-1 {
			t.Errorf("%s%s has a role after the one that takes all that follows", above, name)
		}
		checkEntries(t, above+name+" ", allNames(e.subs), e.subs.find)
	}
}

// TestLayout finds the mistakes that would make a line mean something else, or nothing.
func TestLayout(t *testing.T) {
	files, err := filepath.Glob("data/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no data:", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		inEntry := false
		for i, line := range strings.Split(string(data), "\n") {
			first, _, _ := strings.Cut(strings.TrimLeft(line, "\t"), " ")
			problem := ""
			continues := strings.HasPrefix(line, "\t") && among("-* ~* +* !*", first)
			switch {
			case line == "" || line[0] == '#':
			case line[0] == ' ' || strings.Contains(line, "\t ") || strings.TrimRight(line, " \t\r") != line:
				problem = "indent with tabs, and end the line after its last word"
			case heading(line) == "" && !continues:
				problem = "want names, a colon and a space; or, indented, more options"
			case line[0] == '\t' && !inEntry:
				problem = "this continues no entry"
			case len(line) > 120:
				problem = "continue this long line on the next"
			case line[0] != '\t' && programs.find(first[:1+strings.IndexAny(first[1:], ",|:")]) == nil:
				problem = "the file is not embedded"
			}
			if inEntry = line != "" && line[0] != '#'; problem != "" {
				t.Errorf("%s:%d: %s", file, i+1, problem)
			}
		}
	}
}

func TestBadEntries(t *testing.T) {
	for source, want := range map[string]string{
		"x: raed*":            `x: unknown role "raed"`,
		"x: -o=edti":          `x: unknown role "edti"`,
		"x: +code=nosuch":     `x: unknown code "nosuch"`,
		"x: -r{+depp}":        `x: unknown trait "depp"`,
		"x: +like=git,nosuch": `x: no entry for "git,nosuch"`,
	} {
		if err := newEntry([]string{"x"}, source).err; err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestREADMEExplainsAll(t *testing.T) {
	readme, err := os.ReadFile("data/README.md")
	if err != nil {
		t.Fatal(err)
	}
	var traits []string
	for _, t := range traitNames {
		traits = append(traits, t.name)
	}
	for prefix, names := range map[string][]string{"`": roleNames[:], "`+": traits} {
		for _, name := range names {
			if !strings.Contains(string(readme), prefix+name+"`") {
				t.Errorf("data/README.md does not explain %s`", prefix+name)
			}
		}
	}
}

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{
		"python3.12": "python", "gcc-13": "gcc", "node.exe": "node", "gawk": "awk", "sha256sum": "sha256sum",
		"podman": "podman", "gcp": "cp", "genv": "env", "gdu": "", "gpip": "",
		"": "", "7": "", "cat,tac": "", "gi": "", "rm|": "",
	} {
		got := ""
		if e := lookup(name); e != nil {
			got = e.names[0]
		}
		if got != want {
			t.Errorf("lookup(%q) is %q, want %q", name, got, want)
		}
	}
}

// BenchmarkFirstLookup is what each hook's process pays before it can read a command.
func BenchmarkFirstLookup(b *testing.B) {
	for _, command := range [][2]string{{"ls"}, {"unlisted"}, {"git", "status"}, {"npm", "run"}, {"docker", "run"}} {
		b.Run(command[0], func(b *testing.B) {
			for b.Loop() {
				new(catalog).find(command[0]).sub(command[1])
			}
		})
	}
}

func TestEveryCodeIsNamed(t *testing.T) {
	var data strings.Builder
	for i := range programs.files {
		for _, row := range programs.file(i).rows {
			data.WriteString(row.source)
		}
	}
	for _, c := range codes() {
		if !slices.Contains(strings.Fields(data.String()), "+code="+c.name) {
			t.Errorf("no entry names the code %q", c.name)
		}
	}
}

func TestEveryTraitHasAName(t *testing.T) {
	var named Trait
	for _, trait := range traitNames {
		named |= trait.trait
	}
	if want := Trait(1)<<len(traitNames) - 1; named != want {
		t.Errorf("the traits %b have no name, or two", named^want)
	}
}
