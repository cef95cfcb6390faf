//go:build !linux

package linux

// EnlargePipe does nothing on this system.
func EnlargePipe(int, int) {}
