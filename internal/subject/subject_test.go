package subject

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/unknown"
)

func TestResolve(t *testing.T) {
	top, _ := filepath.EvalSymlinks(t.TempDir())
	for _, dir := range []string{"app/src", "out/deep"} {
		if err := os.MkdirAll(top+"/"+dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{
		"alias": "app", "app/link": "../out/deep", "app/dangling": top + "/out/new", "app/loop": "loop",
	} {
		if err := os.Symlink(target, top+"/"+name); err != nil {
			t.Fatal(err)
		}
	}
	project := NewProject(top+"/alias", "")
	for name, want := range map[string]Path{
		"app/src":              {"app/src", "app/src", true, true},
		"alias/src/new":        {"app/src/new", "app/src/new", false, false},
		"app/link/a/b":         {"app/link/a/b", "out/deep/a/b", false, false},
		"app/link/..":          {"app", "out", true, true},
		"app/dangling":         {"app/dangling", "out/new", false, false},
		"app/nowhere/../link/": {"app/link", "out/deep", true, true},
		"app/loop":             {"app/loop", "app/loop", true, false},
	} {
		want.Written, want.Real = top+"/"+want.Written, top+"/"+want.Real
		if got := project.Resolve(top + "/" + name); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
		if got := project.NewResolver().Resolve(top + "/" + name); got != want {
			t.Errorf("%s, from its folder: got %+v, want %+v", name, got, want)
		}
	}
}

func TestPathPattern(t *testing.T) {
	project := &Project{Root: "/no/app", Home: "/no/home", IgnoresCase: func() bool { return true }}
	for _, test := range []struct {
		pattern, path string
		strict, want  bool
	}{
		{"./a", "/no/app/a", false, true},
		{"**/a", "/no/app/a", false, true},
		{"src/**/*.go", "/no/app/src/a.go", false, true},
		{`src\*`, "/no/app/src/a", false, true},
		{"src/", "/no/app/src/a", false, true},
		{"*app*", "/no/app/a", false, false},
		{"*.pem", "/no/home/a.pem", false, true},
		{"no/*", "/no/home/a", false, false},
		{"../home/*", "/no/home/a", false, true},
		{"$HOME/*", "/no/home/a", false, true},
		{"Secret/*", "/no/app/SECRET/a", true, true},
		{"Secret/*", "/no/app/SECRET/a", false, false},
	} {
		if got := project.Pattern(test.pattern, test.strict).Match(test.path, false); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

var urlTests = map[string]string{
	"HTTPS://u:p@Docs.Example.:443":         "https://docs.example/",
	"docs.example/a/../b/?q=../#top":        "http://docs.example/b/?q=../",
	"https://docs.example/a/%2e%2e/%62":     "https://docs.example/b",
	"https://Bücher。example/a%2fb//../%7e%": "https://xn--bcher-kva.example/a%2fb/~%",
	"https:///docs.example":                 "https://docs.example/",
	"http://[::1]:8080/":                    "http://[::1]:8080/",
	"http://2130706433/":                    "http://…/",
	`https://a.test\@docs.example/`:         "https://…/",
	"file:///etc/../a":                      "file:///a",
}

func TestParseURL(t *testing.T) {
	for raw, want := range urlTests {
		if got := unknown.Show(ParseURL(raw).String()); got != want {
			t.Errorf("%s: got %s, want %s", raw, got, want)
		}
	}
}

// FuzzURL checks that nothing after the host makes a URL match another host's pattern.
func FuzzURL(f *testing.F) {
	for raw := range urlTests {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		ParseURL(rest).MatchBy(rule.Match, strings.ToValidUTF8(rest, ""), true)
		u := ParseURL("https://other.test/" + rest)
		if u.MatchBy(rule.Match, "https://*.docs.example/*", false) || u.Loopback() {
			t.Errorf("%v matches", u)
		}
	})
}
