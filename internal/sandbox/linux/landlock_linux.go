//go:build amd64 || arm64

package linux

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// landlockVersion returns 0 for a Landlock that is missing or unfit.
func landlockVersion() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || abi < landlockRefer {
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

// landlock confines this thread's writes to the writable paths. Mounts
// do that already, and make the exceptions; Landlock adds that devices, other
// processes and the mounts themselves cannot be tampered with.
func landlock(cmd Command, f Features) error {
	paths := cmd.Paths.Enforced(f.Mounts)
	sockets := slices.DeleteFunc(slices.Clone(cmd.Paths), func(p plan.Path) bool { return !p.Socket })
	r := ruleset{file: unix.LANDLOCK_ACCESS_FS_WRITE_FILE}
	if f.Landlock >= landlockTruncate {
		r.file |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	r.folder = r.file | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
	attr := unix.LandlockRulesetAttr{
		Handled_access_fs: r.folder | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK,
	}
	if cmd.Connects && f.Landlock >= landlockNetwork {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	// No mount can cover a session bus that has no file.
	if f.Landlock >= landlockScopes && strings.Contains(os.Getenv("DBUS_SESSION_BUS_ADDRESS"), "abstract=") {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	closesSockets := !f.Mounts && f.ClosesSockets() && len(sockets) > 0
	if closesSockets {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	// An older kernel takes the longer struct as long as the newer fields are zero.
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	r.fd = int(fd)
	defer unix.Close(r.fd)

	for _, p := range paths {
		if p.Access == plan.Write && f.Mounts {
			r.grant(p.Name, r.folder)
		} else if p.Access == plan.Write {
			r.grantAround(p.Name, paths, r.folder)
		}
	}
	if closesSockets {
		others := append(sockets, plan.Path{Name: "/", Access: plan.Write}).Sorted()
		r.grantAround("/", others, unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)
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
func (r *ruleset) grantAround(name string, paths plan.Paths, rights uint64) {
	if !paths.Split(name) {
		r.grant(name, rights)
		return
	}
	entries, _ := os.ReadDir(name)
	for _, e := range entries {
		if child := filepath.Join(name, e.Name()); paths.Find(child).Access == plan.Write {
			r.grantAround(child, paths, rights)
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
		rights &= r.file | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	if errno := r.add(fd, rights); errno != 0 && errno != unix.EBADFD {
		r.err = &os.PathError{Op: "granting", Path: name, Err: errno}
	}
}

func (r *ruleset) add(fd int, rights uint64) unix.Errno {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	return errno
}
