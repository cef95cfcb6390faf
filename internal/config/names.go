package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A Cache keeps what can be worked out again from one process to the next.
type Cache interface {
	Cached(key string) []byte
	Cache(key string, data []byte)
}

// manyAgents is the number of files from which a Cache is quicker than reading.
const manyAgents = 16

// readNames finds the name that each file gives itself. Any of them can be the
// agent at hand, so every call pays for this: with a Cache, one system call a
// file instead of four.
func (a *agentFolder) readNames() {
	cache, key := a.config.Cache, "agent names in "+a.dir
	var stamps []byte
	if cache != nil && len(a.files) >= manyAgents {
		stamps = a.stamps()
	}
	if stamps != nil {
		data, ok := bytes.CutPrefix(cache.Cached(key), stamps)
		if names := strings.Split(string(data), "\n"); ok && len(names) == len(a.files)+1 {
			for i := range a.files {
				a.files[i].alias = names[i]
			}
			return
		}
	}
	head, data, whole := make([]byte, 4096), stamps, true
	for i := range a.files {
		f := &a.files[i]
		var err error
		f.alias, err = a.peekName(f.path, head) // an unreadable file is reported under its path's name
		data, whole = append(append(data, f.alias...), '\n'), whole && err == nil
	}
	if stamps != nil && whole {
		cache.Cache(key, data)
	}
}

// stamps returns a digest that changes whenever one of the files does, or nil
// if one is too new for that.
func (a *agentFolder) stamps() []byte {
	files := make([]watched, len(a.files))
	for i, f := range a.files {
		files[i].path = f.path
	}
	restamp(files)
	if slices.ContainsFunc(files, func(f watched) bool { return f.was.fresh() }) {
		return nil
	}
	a.config.watch.add(files...)
	h := sha256.New()
	var buf []byte
	for _, f := range files {
		s := f.was
		buf = appendFields(buf[:0], f.path)
		for _, n := range [...]uint64{s.id.dev, s.id.ino, uint64(s.size), uint64(s.ctime)} {
			buf = binary.BigEndian.AppendUint64(buf, n)
		}
		h.Write(buf)
	}
	return h.Sum(nil)
}

// peekName returns the name that an agent file gives itself. Most front matter
// fits into buf, and then this takes four system calls and no YAML parser.
func (a *agentFolder) peekName(path string, buf []byte) (string, error) {
	fd, err := open(path)
	if err != nil {
		return "", err
	}
	var st unix.Stat_t
	_ = unix.Fstat(fd, &st) // a zero stamp only makes the config stale
	a.config.watch.note(path, stampOf(&st))
	n, err := unix.Pread(fd, buf, 0)
	_ = unix.Close(fd) // nothing was written
	if err == nil && bytes.HasPrefix(buf[:n], []byte("---")) {
		if front, closed := frontMatter(buf[:bytes.LastIndexByte(buf[:n], '\n')+1]); closed {
			return ownName(front), nil
		}
	}
	data, err := ReadFile(path)
	front, _ := frontMatter(decodeMarkdown(data))
	return ownName(front), err
}
