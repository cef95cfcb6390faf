package config

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// readNames finds the name that each file gives itself. Any of them can be the
// agent at hand, so this runs on every call.
func (a *agentFolder) readNames() {
	head := make([]byte, 4096)
	for i := range a.files {
		a.files[i].alias = a.peekName(a.files[i].path, head)
	}
}

// peekName returns the name that an agent file gives itself. Most front matter
// fits into buf, and then this takes four system calls and no YAML parser. A
// file that cannot be read has no name here, and is reported under its path's.
func (a *agentFolder) peekName(path string, buf []byte) string {
	fd, err := open(path)
	if err != nil {
		return ""
	}
	var st unix.Stat_t
	_ = unix.Fstat(fd, &st) // a zero stamp only makes the config stale
	a.config.watch.note(path, stampOf(&st))
	n, err := unix.Pread(fd, buf, 0)
	_ = unix.Close(fd) // nothing was written
	if err == nil && bytes.HasPrefix(buf[:n], []byte("---")) {
		if front, closed := frontMatter(buf[:bytes.LastIndexByte(buf[:n], '\n')+1]); closed {
			return ownName(front)
		}
	}
	data, _ := ReadFile(path)
	front, _ := frontMatter(decodeMarkdown(data))
	return ownName(front)
}
