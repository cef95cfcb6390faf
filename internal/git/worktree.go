package git

import (
	"encoding/hex"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"
)

// readIndex returns the entries of the worktree's index, sorted by name.
func (r *Repo) readIndex() []entry {
	index := read(r.Dir + "/index")
	entries, ok := parseIndex(index)
	if ok || index == "" {
		return entries
	}
	entries = nil
	for _, line := range fields(ask(r.Root, r.getenv, "ls-files", "--stage", "-z")) {
		about, name, _ := strings.Cut(line, "\t")
		if words := strings.Fields(about); len(words) == 3 {
			mode, _ := strconv.ParseUint(words[0], 8, 32)
			id, _ := hex.DecodeString(words[1])
			entries = append(entries, entry{name: name, id: string(id), mode: uint32(mode)})
		}
	}
	return entries
}

// fields splits what git prints with -z.
func fields(out string) []string { return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }) }

// Tracked reports whether git tracks the file at an absolute path.
func (r *Repo) Tracked(path string) bool {
	name, inside := strings.CutPrefix(path, r.Root+"/")
	return inside && r.from(name).name == name
}

// Unmodified reports whether git tracks a file, and the file holds what is staged.
func (r *Repo) Unmodified(path string) bool {
	return r.Tracked(path) && !r.from(path[len(r.Root)+1:]).differs(path, 0)
}

// TracksIn reports whether git tracks a file below an absolute path.
func (r *Repo) TracksIn(dir string) bool {
	prefix, inside := strings.CutPrefix(dir+"/", r.Root+"/")
	if !inside {
		return false
	}
	first := r.from(prefix).name
	return first != "" && strings.HasPrefix(first, prefix)
}

// Untracked returns those of a few absolute paths that git does not track, nor any
// file below them. It makes one pass over the index and keeps nothing of it, which
// in a large repository is several times quicker than a first call of Tracked.
func (r *Repo) Untracked(paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	var names []string
	for _, path := range paths {
		names = append(names, strings.TrimPrefix(path, r.Root+"/"))
	}
	tracked := map[string]bool{}
	index, unmap := mapFile(r.Dir + "/index")
	defer unmap()
	scanned := scanIndex(index, sha1Size, func(e entry) {
		for i, name := range names {
			if rest, ok := strings.CutPrefix(e.name, name); ok && (rest == "" || rest[0] == '/') {
				tracked[paths[i]] = true
			}
		}
	})
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		if scanned {
			return tracked[path]
		}
		return r.Tracked(path) || r.TracksIn(path)
	})
}

// mapFile returns a file's bytes, or "", for as long as unmap has not been called.
func mapFile(name string) (text string, unmap func()) {
	fd, err := syscall.Open(name, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return "", func() {}
	}
	defer syscall.Close(fd)
	var st syscall.Stat_t
	_ = syscall.Fstat(fd, &st)
	data, _ := syscall.Mmap(fd, 0, int(st.Size), syscall.PROT_READ, syscall.MAP_PRIVATE)
	return unsafe.String(unsafe.SliceData(data), len(data)), func() { _ = syscall.Munmap(data) }
}

// from returns the first entry that does not sort before name, or an empty one.
func (r *Repo) from(name string) entry {
	entries := r.index()
	i, _ := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if i == len(entries) {
		return entry{}
	}
	return entries[i]
}

// Modified returns the absolute paths of the tracked files that differ from the
// index or are gone. It starts none of the repository's filters, so a file that
// has one, as with Git LFS, counts as modified once its time has changed.
func (r *Repo) Modified() (paths []string) {
	var written int64
	if info, err := os.Stat(r.Dir + "/index"); err == nil {
		written = info.ModTime().UnixNano()
	}
	for _, e := range r.index() {
		path := r.Root + "/" + e.name
		if e.mode != modeSubmodule && e.flags&skipWorktree == 0 && e.differs(path, written) {
			paths = append(paths, path)
		}
	}
	return slices.Compact(paths) // a conflict has several entries
}

// differs reports whether a file no longer holds the entry's blob.
func (e entry) differs(path string, indexWritten int64) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return true
	}
	// A file may have changed again within the clock tick in which git looked.
	modified := info.ModTime().UnixNano()
	if modified == e.modified && uint32(info.Size()) == e.size && modified < indexWritten {
		return false
	}
	var content string
	if info.Mode()&fs.ModeSymlink != 0 {
		content, _ = os.Readlink(path)
	} else {
		content = read(path)
	}
	return !slices.Contains(blobIDs([]byte(content), len(e.id)), hex.EncodeToString([]byte(e.id)))
}

// Staged returns the absolute paths of the files that differ between the index
// and HEAD.
func (r *Repo) Staged() []string {
	args := []string{"diff-index", "--cached", "--name-only", "--no-renames", "-z", "HEAD", "--"}
	if _, commit := Head(r.Dir); commit == "" { // before the first commit, everything is staged
		args = []string{"ls-files", "-z"}
	}
	paths := fields(ask(r.Root, r.getenv, args...))
	for i, name := range paths {
		paths[i] = r.Root + "/" + name
	}
	return paths
}
