package linux

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// legacyTraps returns nothing: arm64 has only openat and its kin.
func legacyTraps() []trap { return nil }
