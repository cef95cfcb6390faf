//go:build amd64 || arm64

package linux

import (
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

// minABI is the first Landlock that lets a file move between folders. Under an
// earlier one, ordinary programs break.
const minABI = 2

func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// A ruleset collects the places that may be written.
type ruleset struct {
	fd           int
	file, folder uint64 // the rights that apply to each
	err          error
}

// landlock confines this thread's writes to paths. At the level Full the mounts
// do that already, and make the exceptions; Landlock adds that devices, other
// processes and the mounts themselves cannot be tampered with.
func landlock(paths Paths, level Level) error {
	abi := landlockABI()
	if abi < minABI {
		return nil
	}
	r := ruleset{file: unix.LANDLOCK_ACCESS_FS_WRITE_FILE}
	if abi >= 3 {
		r.file |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	r.folder = r.file | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
	attr := unix.LandlockRulesetAttr{Handled_access_fs: r.folder | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr.Handled_access_fs), 0)
	if errno != 0 {
		return errno
	}
	r.fd = int(fd)
	defer unix.Close(r.fd)

	for _, p := range paths {
		if p.Access == Write && level == Full {
			r.grant(p.Name, r.folder)
		} else if p.Access == Write {
			r.grantAround(p.Name, paths)
		}
	}
	for _, name := range devices() {
		r.grant(name, r.file)
	}
	for fd := range 3 { // so that /dev/stdout can be opened when it is a file
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); err == nil && flags&unix.O_ACCMODE != unix.O_RDONLY {
			_ = r.add(fd, r.file) // a pipe takes no rule, and needs none
		}
	}
	if r.err != nil {
		return r.err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// devices returns the special files that may be written. Their own modes keep
// an ordinary user from the disks and the kernel's settings, but not root.
func devices() []string {
	if os.Geteuid() != 0 {
		return []string{"/dev", "/proc"}
	}
	gpus, _ := filepath.Glob("/dev/nvidia*")
	return append(gpus, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
		"/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/dri", "/dev/kfd", "/dev/kvm")
}

// grantAround grants name, but for the paths below it that are not writable.
func (r *ruleset) grantAround(name string, paths Paths) {
	if !paths.Split(name) {
		r.grant(name, r.folder)
		return
	}
	entries, _ := os.ReadDir(name)
	for _, e := range entries {
		if child := filepath.Join(name, e.Name()); paths.Find(child).Access == Write {
			r.grantAround(child, paths)
		}
	}
}

func (r *ruleset) grant(name string, rights uint64) {
	fd, err := unix.Open(name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights = r.file
	}
	if errno := r.add(fd, rights); errno != 0 && errno != unix.EBADFD {
		r.err = &os.PathError{Op: "granting", Path: name, Err: errno}
	}
}

func (r *ruleset) add(fd int, rights uint64) unix.Errno {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	return errno
}
