package config

import (
	"slices"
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

func stat(path string) stamp {
	var st unix.Stat_t
	if retry(func() error { return unix.Stat(path, &st) }) != nil {
		return stamp{}
	}
	return stampOf(&st)
}

// fresh reports whether the file could change again and keep its stamp, since
// file times come from a coarse clock.
func (s stamp) fresh() bool {
	age := time.Since(time.Unix(0, s.ctime)).Abs()
	return age < 20*time.Millisecond || age < 2*time.Second && s.ctime%1e9 == 0
}

func (w *watch) note(path string, s stamp) stamp {
	noted := s
	if s.fresh() {
		noted.size = -1
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paths = append(w.paths, watched{path, noted})
	return s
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
	paths := c.watch.paths
	c.watch.mu.Unlock()
	return slices.ContainsFunc(paths, func(w watched) bool { return stat(w.path) != w.was })
}
