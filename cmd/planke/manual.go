//go:build manual

package main

import (
	"errors"
	"log"
	"os"

	"github.com/spf13/cobra/doc"
)

// With the tag manual, the program writes its man pages and shell completions
// into the folder that it is given, and does nothing else. That keeps the
// Markdown renderer out of the binary that each hook call starts.
func init() {
	root, dir := rootCommand(), os.Args[1]
	root.DisableAutoGenTag = true
	if err := errors.Join(
		os.MkdirAll(dir+"/man", 0o755),
		os.MkdirAll(dir+"/completions", 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Source: "planke", Manual: "planke manual"}, dir+"/man"),
		root.GenBashCompletionFileV2(dir+"/completions/planke.bash", true),
		root.GenZshCompletionFile(dir+"/completions/_planke"),
		root.GenFishCompletionFile(dir+"/completions/planke.fish", true),
	); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}
