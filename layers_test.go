package planke_test

import (
	"os/exec"
	"path"
	"strings"
	"testing"
)

// layers lists the packages below internal from the top down, as in
// docs/architecture.md. A package imports only from its own line or those below.
var layers = []string{
	"author/* console console/*",
	"host/all",
	"host/*",
	"host",
	"live",
	"sandbox",
	"sandbox/linux sandbox/network sandbox/network/*",
	"sandbox/plan undo secret",
	"state approve",
	"session",
	"eval",
	"config shell",
	"subject program place credential walk",
	"host/spec",
	"rule mask atomicfile git glob patch text unknown",
}

// layerOf returns a package's line, or -1. Its own name counts before a pattern.
func layerOf(name string) int {
	found := -1
	for i, line := range layers {
		for pattern := range strings.FieldsSeq(line) {
			if pattern == name {
				return i
			}
			if ok, _ := path.Match(pattern, name); ok {
				found = i
			}
		}
	}
	return found
}

func TestImportOrder(t *testing.T) {
	const prefix = "github.com/leitplanke/planke/internal/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		name := strings.TrimPrefix(words[0], prefix)
		if layerOf(name) < 0 {
			t.Errorf("%s has no line in the list of layers", name)
			continue
		}
		for _, imported := range words[1:] {
			if below, ok := strings.CutPrefix(imported, prefix); ok && layerOf(below) < layerOf(name) {
				t.Errorf("%s imports %s, which is above it", name, below)
			}
		}
	}
}
