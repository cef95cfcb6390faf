package linux

import "golang.org/x/sys/unix"

const (
	auditArch   = unix.AUDIT_ARCH_AARCH64
	rmdirNumber = 1<<32 - 1 // there is no such call
)

// legacyTraps returns nothing: arm64 has only openat and its kin.
func legacyTraps() []trap { return nil }
