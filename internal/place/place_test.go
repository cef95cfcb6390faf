package place

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFind(t *testing.T) {
	top := Resolve(t.TempDir())
	for _, dir := range []string{"app/.git", "app/src", "plain"} {
		if err := os.MkdirAll(filepath.Join(top, dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("app/src", top+"/link"); err != nil {
		t.Fatal(err)
	}
	const state = "/h/.local/state/planke"
	for _, test := range []struct {
		start, home, xdg string
		want             Place
	}{
		{"link", "/h/", "", Place{top + "/app/src", top + "/app", true, "/h", state}},
		{"plain", "/h", "/s", Place{top + "/plain", top + "/plain", false, "/h", "/s/planke"}},
		{"plain", "/h", "relative", Place{top + "/plain", top + "/plain", false, "/h", state}},
		{"app", "relative", "", Place{top + "/app", top + "/app", true, "", ""}},
	} {
		env := map[string]string{"HOME": test.home, "XDG_STATE_HOME": test.xdg}
		if got := Find(top+"/"+test.start, func(name string) string { return env[name] }); got != test.want {
			t.Errorf("Find(%s) with %v = %+v, want %+v", test.start, env, got, test.want)
		}
	}
}

func TestDataFoldersAreNotReplaceable(t *testing.T) {
	for _, name := range []string{"tmp", "var", "storage", "uploads", "data", "public", ".wrangler", ".git"} {
		if Dependencies(name) || Output(name) {
			t.Errorf("%s counts as a folder that can be made again", name)
		}
	}
}
