package shell

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFacts(t *testing.T) {
	for script, want := range map[string]Facts{
		"npm test":                       {Plain: true},
		`a 'b' "c" && d 2>&1 >/dev/null`: {Plain: true},
		"cd src && a > log":              {Plain: true, Writes: true, ChangesDir: true},
		"a | b":                          {Plain: true, HidesFailure: true},
		"a; b":                           {Plain: true, HidesFailure: true},
		"a || b":                         {Plain: true, HidesFailure: true},
		"a &":                            {Plain: true, HidesFailure: true},
		"sh -c 'a; b'":                   {Plain: true, HidesFailure: true},
		"kill $(lsof -t -i:3000)":        {Plain: true},
		"a $(b)":                         {},
		"a $X":                           {},
		"X=1 a":                          {},
		"env X=1 a":                      {},
		"a < file":                       {},
		"sh -c 'a $X'":                   {},
		"(a)":                            {HidesFailure: true},
		"a '":                            {HidesFailure: true},
	} {
		if got := Analyze(script, testEnv(t.TempDir()), func(Effect) {}); got != want {
			t.Errorf("%s: got %+v, want %+v", script, got, want)
		}
	}
}

// A fakeDisk finds its files under any letter case, as macOS does.
type fakeDisk struct{ files fstest.MapFS }

func (d fakeDisk) name(abs string) string {
	for name := range d.files {
		if strings.EqualFold("/"+name, abs) {
			return name
		}
	}
	return strings.Trim(abs, "/")
}

func (d fakeDisk) Stat(abs string) (fs.FileInfo, error)      { return d.files.Stat(d.name(abs)) }
func (d fakeDisk) Lstat(abs string) (fs.FileInfo, error)     { return d.Stat(abs) }
func (d fakeDisk) ReadDir(abs string) ([]fs.DirEntry, error) { return d.files.ReadDir(d.name(abs)) }
func (d fakeDisk) ReadFile(abs string) ([]byte, error)       { return d.files.ReadFile(d.name(abs)) }
func (fakeDisk) EvalSymlinks(abs string) (string, error)     { return abs, nil }
func (fakeDisk) GitRoot(string) string                       { return "/app" }
func (fakeDisk) GitBranch(string) string                     { return "main" }
func (fakeDisk) GitAlias(_, name string) string              { return map[string]string{"st": "status"}[name] }
func (fakeDisk) GitIndex(string) Index                       { return nil }

func TestFakeDisk(t *testing.T) {
	env := Env{Dir: "/app", IgnoreCase: true}
	env.Getenv = func(name string) string { return map[string]string{"PATH": "/bin"}[name] }
	env.Disk = fakeDisk{fstest.MapFS{
		"bin/deploy": {Mode: 0o755}, "bin/Rscript": {Mode: 0o755}, "bin/MyTool": {Mode: 0o755},
		"app/a.txt": {}, "app/list": {Data: []byte("x\n")}, "app/docs/a": {}, "app/site/a": {},
		"app/.git/packed-refs": {Data: []byte("1234 refs/heads/site\n")},
	}}
	for script, want := range map[string]string{
		"cat *.txt":         "read a.txt",
		"cpio -o < list":    "read x",
		"git st":            "run git|status",
		"git checkout docs": "edit docs",
		"git checkout site": "rewrite /app",
		"RM a":              "edit a",
		"Sudo /BIN/Rm a":    "run /BIN/rm|a",
		"DEPLOY":            "run deploy",
		"mytool":            "run MyTool",
		"rscript":           "run Rscript",
		"Absent":            "run Absent",
		"CD docs; cat a":    "read a", // the program, which leaves the shell where it is
	} {
		if got := describe(effectsOf(script, env), "/app"); !slices.Contains(got, want) {
			t.Errorf("%s: got %q, want %s among them", script, got, want)
		}
	}
}
