package approve

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

const (
	folder = "console"
	socket = "socket"

	maxSocketPath = 103 // on macOS; Linux takes four bytes more
)

// Folder returns the folder that holds the socket.
func Folder(stateDir string) string { return filepath.Join(stateDir, folder) }

// withSocket calls use with a path to the socket that is short enough to bind
// or connect to, however long stateDir is. It refuses a folder that someone
// else could reach, where the answers might be theirs.
func withSocket[T any](stateDir string, use func(path string) (T, error)) (none T, _ error) {
	dir, err := os.Open(Folder(stateDir))
	if err != nil {
		return none, err
	}
	defer dir.Close()
	info, err := dir.Stat()
	if err != nil {
		return none, err
	}
	if !private(info) {
		return none, fmt.Errorf("%s must belong to you and have mode 700", dir.Name())
	}

	if path := filepath.Join(dir.Name(), socket); len(path) <= maxSocketPath {
		return use(path)
	}
	if runtime.GOOS == "linux" {
		return use("/proc/self/fd/" + strconv.Itoa(int(dir.Fd())) + "/" + socket)
	}
	short, err := os.MkdirTemp("/tmp", "planke") // TMPDIR is long on macOS
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(dir.Name(), filepath.Join(short, folder)); err != nil {
		return none, err
	}
	return use(filepath.Join(short, folder, socket))
}

func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o077 == 0
}
