//go:build amd64 || arm64

package linux

import "golang.org/x/sys/unix"

// socketFilter returns the code that traps the calls on sockets. It runs with
// the call's number loaded, and leaves it loaded where it does not return.
func socketFilter() []unix.SockFilter { return nil }

// mayTakeFiles reports whether the supervisor can get at a process's descriptors.
func mayTakeFiles(Child) bool { return false }

// socket answers a call that socketFilter has trapped, now or later.
func (c call) socket(Network) { c.answer(Verdict{}) }
