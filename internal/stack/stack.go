// Package stack spares a short-lived process the growing of its stacks. Each
// doubling walks the stack, which pages in the runtime's tables for every
// function on it; over one hook call that adds up to a fifth of a millisecond.
//
// The package imports nothing, so its init runs before those that need a deep stack.
package stack

func init() { Grow() }

// Grow makes the stack as large as a hook call needs it, in one step.
func Grow() { occupy(0) }

// occupy has a large frame, which it leaves untouched if i is 0.
//
//go:noinline
func occupy(i int) byte {
	if i == 0 {
		return 0
	}
	var frame [20 << 10]byte
	frame[i] = 1
	return frame[i-1]
}
