package config

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A watch remembers what was read or looked for.
type watch struct {
	mu    sync.Mutex
	paths []watched
}

type watched struct {
	path string
	was  stamp
}

// A stamp changes whenever its file does. An absent file has the zero stamp.
type stamp struct {
	id          fileID
	size, ctime int64
	dir         bool
}

// A fileID tells whether two paths lead to one file.
type fileID struct{ dev, ino uint64 }

func stampOf(st *unix.Stat_t) stamp {
	id := fileID{uint64(st.Dev), st.Ino} //nolint:unconvert // Dev is narrower on macOS
	return stamp{id, st.Size, st.Ctim.Nano(), st.Mode&unix.S_IFMT == unix.S_IFDIR}
}

func stat(path string) stamp { return statAt(unix.AT_FDCWD, path) }

func statAt(dir int, name string) stamp {
	var st unix.Stat_t
	if retry(func() error { return unix.Fstatat(dir, name, &st, 0) }) != nil {
		return stamp{}
	}
	return stampOf(&st)
}

// restamp stamps each path anew. Many in one folder are looked up from there,
// which spares the kernel the way to it.
func restamp(paths []watched) {
	const many = 8
	for len(paths) > 0 {
		dir, _ := filepath.Split(paths[0].path)
		n := 1
		for n < len(paths) && strings.HasPrefix(paths[n].path, dir) && !strings.Contains(paths[n].path[len(dir):], "/") {
			n++
		}
		fd, skip := unix.AT_FDCWD, 0
		if n >= many {
			if opened, err := open(dir); err == nil {
				fd, skip = opened, len(dir)
			}
		}
		for i := range paths[:n] {
			paths[i].was = statAt(fd, paths[i].path[skip:])
		}
		if paths = paths[n:]; skip > 0 {
			_ = unix.Close(fd) // nothing was written
		}
	}
}

// fresh reports whether the file could change again and keep its stamp, since
// file times come from a coarse clock.
func (s stamp) fresh() bool {
	age := time.Since(time.Unix(0, s.ctime)).Abs()
	if wholeSeconds := s.ctime%1e9 == 0; wholeSeconds {
		return age < 2*time.Second
	}
	return age < 20*time.Millisecond
}

func (w *watch) note(path string, s stamp) stamp {
	noted := s
	if s.fresh() {
		noted.size = -1
	}
	w.add(watched{path, noted})
	return s
}

func (w *watch) add(paths ...watched) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paths = append(w.paths, paths...)
}

func (w *watch) stat(path string) stamp { return w.note(path, stat(path)) }

func (c *Config) read(path string) ([]byte, fileID, error) {
	if data, ok := c.Unsaved[path]; ok {
		return data, stat(path).id, nil
	}
	data, s, err := readFile(path)
	return data, c.watch.note(path, s).id, err
}

// Stale reports whether a file or folder that was read or looked for may have
// changed since. It takes one system call for each.
func (c *Config) Stale() bool {
	c.watch.mu.Lock()
	was := c.watch.paths
	c.watch.mu.Unlock()
	now := slices.Clone(was)
	restamp(now)
	return !slices.Equal(now, was)
}
