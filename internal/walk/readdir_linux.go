package walk

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ReadDir calls visit for each entry of a folder, and reports whether it read them
// all. It allocates nothing, where os.ReadDir would double the time of a walk.
func ReadDir(dir string, buf []byte, visit func(name []byte, isDir bool)) bool {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	for last := false; !last; {
		n, err := unix.Getdents(fd, buf)
		if n <= 0 || err != nil {
			return err == nil
		}
		var layout unix.Dirent
		for rest := buf[:n]; len(rest) > 0; {
			size := binary.NativeEndian.Uint16(rest[unsafe.Offsetof(layout.Reclen):])
			// ext4 marks a folder's last entry, which spares the call that finds none.
			last = binary.NativeEndian.Uint64(rest[unsafe.Offsetof(layout.Off):]) == math.MaxInt64
			kind, name := rest[unsafe.Offsetof(layout.Type)], rest[unsafe.Offsetof(layout.Name):size]
			name, rest = name[:bytes.IndexByte(name, 0)], rest[size:]
			switch {
			case string(name) == "." || string(name) == "..":
			case kind == unix.DT_UNKNOWN: // some file systems do not say
				info, err := os.Lstat(dir + "/" + string(name))
				visit(name, err == nil && info.IsDir())
			default:
				visit(name, kind == unix.DT_DIR)
			}
		}
	}
	return true
}

// keepsCtime reports whether a folder's file system is one that is known to
// change a folder's ctime with its entries. Network and shared folders may not.
func keepsCtime(dir string) bool {
	const zfs = 0x2fc12fc1
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && slices.Contains([]uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs,
	}, uint32(fs.Type))
}
