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

	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/subject"
)

// scratch is where the covers' file system is mounted while they are made. Any
// folder that surely exists would do.
const scratch = "/proc"

// mount gives the process the view of the file system that paths describe.
func mount(paths plan.Paths, supervised bool) error {
	cwd, cwdErr := unix.Getwd()

	// Take a copy of each tree while all is still writable and in sight.
	var trees []tree
	for _, p := range paths {
		var st unix.Stat_t
		if p.Name == "/" || unix.Lstat(p.Name, &st) != nil {
			continue
		}
		t := tree{Path: p, dir: st.Mode&unix.S_IFMT == unix.S_IFDIR}
		if !t.covered() {
			var err error
			if t.fd, err = clone(p.Name, p.Access); errors.Is(err, unix.ENOENT) {
				continue
			} else if err != nil {
				return fmt.Errorf("mounting %s: %w", p.Name, err)
			}
		}
		trees = append(trees, t)
	}
	if err := makeCovers(trees, supervised); err != nil {
		return fmt.Errorf("hiding files: %w", err)
	}
	if paths.Find("/").Access != plan.Write {
		if err := readOnly(unix.AT_FDCWD, "/"); err != nil {
			return fmt.Errorf("mounting / read-only: %w", err)
		}
	}
	for _, t := range trees {
		err := unix.MoveMount(t.fd, "", unix.AT_FDCWD, t.Name, unix.MOVE_MOUNT_F_EMPTY_PATH)
		if err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("mounting %s: %w", t.Name, err)
		}
	}
	if cwdErr != nil {
		return nil
	}
	if err := unix.Chdir(cwd); err != nil { // the old one lies under the new mounts
		return fmt.Errorf("entering %s: %w", cwd, err)
	}
	return nil
}

// A tree is a mount that is not attached yet.
type tree struct {
	plan.Path
	fd  int
	dir bool
}

// covered reports whether something else is mounted in the path's place.
func (t tree) covered() bool { return t.Access == plan.Hide || t.Copy != "" }

func clone(name string, access plan.Access) (int, error) {
	const flags = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE | unix.AT_SYMLINK_NOFOLLOW
	fd, err := unix.OpenTree(unix.AT_FDCWD, name, flags)
	if err == nil && access != plan.Write {
		err = readOnly(fd, "")
	}
	return fd, err
}

func readOnly(fd int, name string) error {
	attr := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	return unix.MountSetattr(fd, name, unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, attr)
}

// makeCovers makes what is mounted over each hidden path: a file or folder that
// nobody may open. Root may open any file, so where no supervisor refuses that,
// it gets a socket.
func makeCovers(trees []tree, supervised bool) (err error) {
	kind, mounted := uint32(unix.S_IFREG), false
	if os.Geteuid() == 0 && !supervised {
		kind = unix.S_IFSOCK
	}
	for i := range trees {
		t := &trees[i]
		if !t.covered() {
			continue
		}
		if !mounted {
			if err := unix.Mount("planke", scratch, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=700"); err != nil {
				return err
			}
			mounted = true
		}
		cover := filepath.Join(scratch, strconv.Itoa(i))
		switch {
		case t.Copy != "":
			err = os.WriteFile(cover, []byte(t.Copy), 0o400)
		case t.dir:
			err = coverFolder(cover, *t, trees[i+1:])
		default:
			err = unix.Mknod(cover, kind, 0)
		}
		if err != nil {
			return err
		}
		if t.fd, err = clone(cover, plan.Read); err != nil {
			return err
		}
	}
	if mounted {
		return unix.Unmount(scratch, unix.MNT_DETACH)
	}
	return nil
}

// coverFolder makes a folder that cannot be listed, with a place for each of the
// later trees that stays in sight below it.
func coverFolder(cover string, hidden tree, later []tree) error {
	errs := []error{os.Mkdir(cover, 0o700)}
	for _, t := range later {
		if !subject.Within(t.Name, hidden.Name) || t.Access == plan.Hide {
			continue
		}
		if place := cover + strings.TrimPrefix(t.Name, hidden.Name); t.dir {
			errs = append(errs, os.MkdirAll(place, 0o700))
		} else {
			errs = append(errs, os.MkdirAll(filepath.Dir(place), 0o700), os.WriteFile(place, nil, 0o600))
		}
	}
	return errors.Join(append(errs, os.Chmod(cover, 0o100))...)
}

// mounts returns the paths that need a mount of their own: those that differ
// from what is around them, and the folders that they pin. Every other mount
// would only keep files from being renamed across it.
func mounts(paths plan.Paths) plan.Paths {
	around := func(name string) plan.Access { return paths.Find(filepath.Dir(name)).Access }
	var needed plan.Paths
	for _, p := range paths {
		if p.Name != "/" && p.Copy == "" && p.Access == around(p.Name) {
			continue
		}
		needed = append(needed, p)
		if !p.Pin || unix.Access(p.Name, unix.F_OK) != nil {
			continue
		}
		for dir := filepath.Dir(p.Name); dir != "/" && around(dir) == plan.Write; dir = filepath.Dir(dir) {
			needed = append(needed, plan.Path{Name: dir, Access: paths.Find(dir).Access})
		}
	}
	if os.Geteuid() != 0 {
		// A browser's own sandbox writes its id maps here. Root could write
		// the kernel's settings.
		needed = append(needed, plan.Path{Name: "/proc", Access: plan.Write})
	}
	return needed.Sorted()
}
