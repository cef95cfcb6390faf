package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestLinkedPackages guards start-up: each hook call initialises every package
// in the binary. Before adding to the list, time it with go run ./bench.
func TestLinkedPackages(t *testing.T) {
	list := exec.Command("go", "list", "-deps", ".")
	list.Env = append(os.Environ(), "GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=0")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile("testdata/linked.txt")
	if err != nil {
		t.Fatal(err)
	}
	allowed := strings.Fields(string(data))
	// What is internal comes with a listed package, and changes between releases of it.
	linked := slices.DeleteFunc(strings.Fields(string(out)), func(name string) bool {
		return strings.Contains(name, "internal") || strings.HasPrefix(name, "vendor/") ||
			strings.Contains(name, "leitplanke")
	})
	for _, name := range linked {
		if !slices.Contains(allowed, name) {
			t.Errorf("%s is linked, and is not in testdata/linked.txt", name)
		}
	}
}
