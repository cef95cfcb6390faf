package sandbox

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// readDir calls visit for each entry of a folder. It allocates nothing, where
// os.ReadDir would double the time of a walk.
func readDir(dir string, buf []byte, visit func(name []byte, isDir bool)) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	for last := false; !last; {
		n, err := unix.Getdents(fd, buf)
		if n <= 0 || err != nil {
			return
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
}
