package expect

import (
	"fmt"
	"strings"
	"testing"
)

var parseTests = map[string]string{
	"\ufeff# note\r\n\r\n  DENY\tShell  git  push # x\r\n":    "3  deny bash git  push # x",
	"[a via b] # note\nask read my file # why\nallow my_tool": "2 ab ask read my file; 3 ab allow my_tool",
	"\nbash deny ls":     `t:2:1: "bash" is not allow, ask or deny`,
	"deny git push":      `t:1:1: "git" is no permission that takes a subject`,
	"deny bash":          "t:1:1: the subject is missing",
	"deny":               "t:1:1: the permission is missing",
	"[review] deny edit": "t:1:1: this is no heading",
}

func TestParse(t *testing.T) {
	for text, want := range parseTests {
		all, err := Parse("t", []byte(text))
		var got []string
		for _, e := range all {
			got = append(got, fmt.Sprint(e.Pos.Line, " ", e.Agent+e.Via, " ", &e))
		}
		ok := strings.Join(got, "; ") == want
		if err != nil {
			ok = strings.HasPrefix(err.Error(), want)
		}
		if !ok {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

// FuzzParse checks that an expectation reads back as it is printed.
func FuzzParse(f *testing.F) {
	for text := range parseTests {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		all, _ := Parse("t", []byte(text))
		for _, e := range all {
			again, err := Parse("t", []byte(e.String()))
			if err != nil || len(again) != 1 || again[0].Action != e.Action || again[0].Permission != e.Permission {
				t.Errorf("%q reads back as %v, %v", &e, again, err)
			}
		}
	})
}
