package linux

import "golang.org/x/sys/unix"

const (
	auditArch   = unix.AUDIT_ARCH_X86_64
	rmdirNumber = unix.SYS_RMDIR
)

// legacyTraps returns the calls from before openat and its kin.
func legacyTraps() []trap {
	return []trap{
		{unix.SYS_OPEN, opens, 0, false},
		{unix.SYS_CREAT, overwrites, 0, false},
		{unix.SYS_MKDIR, makesFolder, 0, false},
		{unix.SYS_MKNOD, makesNode, 0, false},
		{unix.SYS_SYMLINK, makesSymlink, 1, false},
		{unix.SYS_LINK, links, 0, false},
		{unix.SYS_CHMOD, chmods, 0, false},
		{unix.SYS_UNLINK, removes, 0, false},
		{unix.SYS_RMDIR, removes, 0, false},
		{unix.SYS_RENAME, renames, 0, false},
	}
}
