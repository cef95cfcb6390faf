package main

import (
	"cmp"
	"runtime/debug"
)

// release is set by the release build.
var release string

// version returns the release, or else what the go command knows of the source.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version)
	}
	return release
}
