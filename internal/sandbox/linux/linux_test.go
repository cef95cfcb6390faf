package linux

import "testing"

func TestFind(t *testing.T) {
	paths := Paths{
		{Name: "/p", Access: Write},
		{Name: "/p/.git/hooks", Access: Read, FullOnly: true},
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
		if got := paths.At(Full).Find(tt.name).Access; got != tt.full {
			t.Errorf("%s at the level full: got %d, want %d", tt.name, got, tt.full)
		}
		if got := paths.At(Landlock).Find(tt.name).Access; got != tt.landlock {
			t.Errorf("%s at the level landlock: got %d, want %d", tt.name, got, tt.landlock)
		}
	}
}
