package plan

import "testing"

func TestFind(t *testing.T) {
	paths := Paths{
		{Name: "/p", Access: Write},
		{Name: "/p/.git/hooks", Access: Read, NeedsMount: true},
		{Name: "/p/twice", Access: Write},
		{Name: "/p/twice", Access: Hide},
		{Name: "/p/twice/but", Access: Read},
	}
	for _, tt := range []struct {
		name           string
		full, landlock Access
	}{
		{"/", Read, Read},
		{"/p", Write, Write},
		{"/p2", Read, Read},
		{"/p/a/b", Write, Write},
		{"/p/.git/hooks/pre-commit", Read, Write},
		{"/p/twice/x", Hide, Hide},
		{"/p/twice/but/x", Read, Read},
	} {
		if got := paths.Enforced(true).Find(tt.name).Access; got != tt.full {
			t.Errorf("%s with mounts: got %d, want %d", tt.name, got, tt.full)
		}
		if got := paths.Enforced(false).Find(tt.name).Access; got != tt.landlock {
			t.Errorf("%s without mounts: got %d, want %d", tt.name, got, tt.landlock)
		}
	}
}
