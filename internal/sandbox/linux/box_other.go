//go:build !linux || !(amd64 || arm64)

package linux

import (
	"errors"
	"syscall"
)

// A Box is a process that waits to become a confined command. There is none on
// this system.
type Box struct {
	Level Level
	Why   string
	Blind bool
}

// Open returns a box at the level None.
func Open() (*Box, error) {
	return &Box{Why: "the sandbox needs Linux on x86-64 or arm64"}, nil
}

// Start is not supported on this system.
func (*Box) Start(Plan) error { return errors.ErrUnsupported }

// Signal does nothing on this system.
func (*Box) Signal(syscall.Signal) {}

// Wait returns at once on this system.
func (*Box) Wait() syscall.WaitStatus { return 0 }

// Opened returns nothing on this system.
func (*Box) Opened() []Path { return nil }

// Busy reports false on this system.
func (*Box) Busy() bool { return false }

// Close does nothing on this system.
func (*Box) Close() {}

// Init does nothing on this system.
func Init() {}
