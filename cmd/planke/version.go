package main

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// versionCommand is --version, as people also type it.
func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "version",
		Hidden: true,
		Args:   cobra.NoArgs,
		Run:    func(*cobra.Command, []string) { fmt.Println("planke version", version()) },
	}
}

// release is set by the release build.
var release string

// version returns the release, or else what the go command knows of the source.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version)
	}
	return release
}
