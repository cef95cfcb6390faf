//go:build amd64 || arm64

package linux

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/subject"
)

// scratch is where the masks' file system is mounted while they are made. Any
// folder that surely exists would do.
const scratch = "/proc"

// noteName is the one file in a hidden folder.
const noteName = "HIDDEN-BY-PLANKE"

// mount gives the process the view of the file system that paths describe. It
// returns the file system that holds the masks, each named by its path's index,
// or 0 if nothing is hidden.
func mount(paths Paths) (masks int, err error) {
	cwd, cwdErr := unix.Getwd()
	top := paths.Find("/").Access

	// Take a copy of each tree while all is still writable and in sight.
	var trees []tree
	for i, p := range paths {
		var st unix.Stat_t
		if p.Name == "/" || unix.Lstat(p.Name, &st) != nil {
			continue
		}
		t := tree{Path: p, index: i, dir: st.Mode&unix.S_IFMT == unix.S_IFDIR}
		if p.Access != Hide {
			if t.fd, err = clone(p.Name, p.Access); errors.Is(err, unix.ENOENT) {
				continue
			} else if err != nil {
				return 0, fmt.Errorf("mounting %s: %w", p.Name, err)
			}
		}
		trees = append(trees, t)
	}
	if masks, err = makeMasks(trees); err != nil {
		return 0, fmt.Errorf("hiding files: %w", err)
	}
	if top != Write {
		if err := readOnly(unix.AT_FDCWD, "/"); err != nil {
			return 0, fmt.Errorf("mounting / read-only: %w", err)
		}
	}
	for _, t := range trees {
		if err := attach(t.fd, t.Name); err != nil && !errors.Is(err, unix.ENOENT) {
			return 0, fmt.Errorf("mounting %s: %w", t.Name, err)
		}
	}
	if cwdErr == nil {
		err = unix.Chdir(cwd) // the old one lies under the new mounts
	}
	if err != nil {
		return 0, fmt.Errorf("entering %s: %w", cwd, err)
	}
	return masks, nil
}

// A tree is a mount that is not attached yet.
type tree struct {
	Path
	index, fd int
	dir       bool
}

func clone(name string, access Access) (int, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, name, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
	if err == nil && access != Write {
		err = readOnly(fd, "")
	}
	return fd, err
}

func readOnly(fd int, name string) error {
	return unix.MountSetattr(fd, name, unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

func attach(fd int, name string) error {
	return unix.MoveMount(fd, "", unix.AT_FDCWD, name, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// makeMasks gives each hidden tree a stand-in. A file's is mounted writable,
// though its mode forbids writing, because only then does its access time tell
// that it was read.
func makeMasks(trees []tree) (masks int, err error) {
	for i := range trees {
		t := &trees[i]
		if t.Access != Hide {
			continue
		}
		if masks == 0 {
			if err := unix.Mount("planke", scratch, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=700"); err != nil {
				return 0, err
			}
			if masks, err = unix.Open(scratch, unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
				return 0, err
			}
		}
		mask, access := filepath.Join(scratch, strconv.Itoa(t.index)), Write
		if t.dir {
			access, err = Read, maskFolder(mask, *t, trees[i+1:])
		} else if err = os.WriteFile(mask, []byte(t.Text), 0o400); err == nil {
			err = unix.UtimesNano(mask, []unix.Timespec{{}, {Nsec: unix.UTIME_OMIT}})
		}
		if err != nil {
			return 0, err
		}
		if t.fd, err = clone(mask, access); err != nil {
			return 0, err
		}
	}
	if masks != 0 {
		err = unix.Unmount(scratch, unix.MNT_DETACH)
	}
	return masks, err
}

// maskFolder makes a folder with the note, and with a place for each of the
// later trees that stays in sight below it.
func maskFolder(mask string, hidden tree, later []tree) error {
	errs := []error{os.Mkdir(mask, 0o700), os.WriteFile(filepath.Join(mask, noteName), []byte(hidden.Text), 0o400)}
	for _, t := range later {
		if !subject.Within(t.Name, hidden.Name) || t.Access == Hide {
			continue
		}
		if place := mask + strings.TrimPrefix(t.Name, hidden.Name); t.dir {
			errs = append(errs, os.MkdirAll(place, 0o700))
		} else {
			errs = append(errs, os.MkdirAll(filepath.Dir(place), 0o700), os.WriteFile(place, nil, 0o600))
		}
	}
	return errors.Join(errs...)
}

// mounts returns the paths that need a mount of their own: those that differ
// from what is around them, and the folders that they pin. Every other mount
// would only keep files from being renamed across it.
func mounts(paths Paths) Paths {
	var needed Paths
	for _, p := range paths {
		if p.Name != "/" && p.Access == paths.Find(filepath.Dir(p.Name)).Access {
			continue
		}
		needed = append(needed, p)
		if !p.Pin || unix.Access(p.Name, unix.F_OK) != nil {
			continue
		}
		for dir := filepath.Dir(p.Name); dir != "/" && paths.Find(filepath.Dir(dir)).Access == Write; dir = filepath.Dir(dir) {
			needed = append(needed, Path{Name: dir, Access: paths.Find(dir).Access})
		}
	}
	if os.Geteuid() != 0 {
		// A browser's own sandbox writes its id maps here. Root could write
		// the kernel's settings.
		needed = append(needed, Path{Name: "/proc", Access: Write})
	}
	return needed.At(Full)
}
