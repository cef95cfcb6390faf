//go:build !linux || !(amd64 || arm64)

package linux

import "errors"

// Open returns a box without features.
func Open() (*Box, error) {
	return &Box{Features: Features{Why: "the sandbox needs Linux on x86-64 or arm64"}}, nil
}

// OpenWatched is the same as Open on this system.
func OpenWatched() (*Box, error) { return Open() }

func (*Box) startConfined(Command, Streams, Judge, Network) error { return errors.ErrUnsupported }

// AdoptOrphans is not supported on this system.
func AdoptOrphans() error { return errors.ErrUnsupported }

// Resolve is never called on this system, where no judge is asked.
func Resolve(string) (path string, regular bool) { return "", false }

// Init does nothing on this system.
func Init() {}
