package walk

import (
	"os"
	"slices"
	"sync"
	"testing"
)

func TestTree(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"/a/b/c", "/skipped/d"} {
		if err := os.MkdirAll(root+dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("a", root+"/link"); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		depth, limit int
		want         []string
		complete     bool
	}{
		{9, 9, []string{"/a", "/a/b", "/a/b/c", "/link", "/skipped"}, true},
		{2, 9, []string{"/a", "/a/b", "/link", "/skipped"}, true},
		{9, 2, []string{"/a", "/link", "/skipped"}, false},
	} {
		var mu sync.Mutex
		var got []string
		complete := Tree(root, test.depth, test.limit, nil, func(dir string) Visitor {
			return func(name []byte, _ bool) bool {
				mu.Lock()
				defer mu.Unlock()
				got = append(got, dir[len(root):]+"/"+string(name))
				return string(name) != "skipped"
			}
		})
		if slices.Sort(got); !slices.Equal(got, test.want) || complete != test.complete {
			t.Errorf("depth %d, limit %d: got %q, %t", test.depth, test.limit, got, complete)
		}
	}
}
