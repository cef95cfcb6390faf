//go:build amd64 || arm64

package linux

// This file reads a trapped call's arguments from its process.

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// name returns the path in argument i, made absolute, or "".
func (c *call) name(i int) string {
	addr := c.args[i]
	switch c.verb {
	case chmodsOpenFile:
		return c.opened(addr)
	case binds: // the path follows the address family
		if family := c.read(addr, make([]byte, 2)); len(family) < 2 || binary.NativeEndian.Uint16(family) != unix.AF_UNIX {
			return ""
		}
		addr += 2
	}
	name, ok := c.string(addr)
	if !ok {
		return ""
	}
	if filepath.IsAbs(name) {
		return c.ownFile(name)
	}
	var dir string
	if c.at && int32(c.args[i-1]) != unix.AT_FDCWD {
		dir = c.opened(c.args[i-1])
	} else if name != "" {
		dir = c.Dir()
	}
	if dir == "" || name == "" { // some calls can name their file by its descriptor alone
		return dir
	}
	c.realDir = dir + "/"
	return c.realDir + name
}

// opened returns the path of one of the process's descriptors, or "".
func (c call) opened(fd uint64) string {
	name, _ := os.Readlink(c.file("fd/" + strconv.Itoa(int(int32(fd)))))
	if !filepath.IsAbs(name) { // a pipe or a socket
		return ""
	}
	return name
}

// ownFile returns the file that a path through a process's folder, root or open
// files in /proc stands for, and any other path as it is. Followed from here, it
// would be the supervisor's. The C library changes modes that way.
func (c call) ownFile(name string) string {
	if rest, ok := strings.CutPrefix(name, "/dev/fd/"); ok {
		name = "/proc/self/fd/" + rest
	}
	rest, ok := strings.CutPrefix(name, "/proc/")
	if !ok {
		return name
	}
	whose, rest, _ := strings.Cut(rest, "/")
	if pid, err := strconv.Atoi(whose); err == nil {
		c.Process = Process(pid)
	}
	link, rest, _ := strings.Cut(rest, "/")
	var start string
	switch link {
	case "root":
		return c.ownFile("/" + rest)
	case "cwd":
		start = c.Dir()
	case "fd":
		link, rest, _ = strings.Cut(rest, "/")
		if fd, err := strconv.ParseUint(link, 10, 31); err == nil && fd > uint64(unix.Stderr) { // the caller opened those
			start = c.opened(fd)
		}
	}
	if start == "" {
		return ""
	}
	return strings.TrimSuffix(start+"/"+rest, "/")
}

// flags returns the flags of a call that opens a file.
func (c call) flags() uint64 {
	switch c.verb {
	case opens:
		return c.args[c.path+1]
	case opensHow:
		if how := c.read(c.args[c.path+1], make([]byte, 8)); len(how) == 8 {
			return binary.NativeEndian.Uint64(how)
		}
	case overwrites:
		return unix.O_WRONLY | unix.O_CREAT | unix.O_TRUNC
	}
	return 0
}

// target returns whom a call signals, as kill(2) names it.
func (c call) target() (pid int, ok bool) {
	if c.verb == signals {
		return int(int32(c.args[0])), true
	}
	info, _ := os.ReadFile(c.file("fdinfo/" + strconv.Itoa(int(int32(c.args[0])))))
	pid = int(numberAfter(string(info), "Pid", 10))
	return pid, pid > 0
}

// The kernel's own limits on what an exec takes are below these.
const (
	maxString = 128 << 10
	maxArgs   = 1 << 20
)

// pageSize is that of the smallest page.
const pageSize = 4096

// read fills buf from the process's memory, but stops at the end of a page,
// since the next may not be mapped.
func (c call) read(addr uint64, buf []byte) []byte {
	buf = buf[:min(len(buf), int(pageSize-addr%pageSize))]
	local := unix.Iovec{Base: &buf[0], Len: uint64(len(buf))}
	remote := unix.RemoteIovec{Base: uintptr(addr), Len: len(buf)}
	n, _ := unix.ProcessVMReadv(int(c.Process), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	return buf[:max(n, 0)]
}

func (c call) string(addr uint64) (string, bool) {
	buf := make([]byte, 256)
	return readString(addr, func(addr uint64) []byte { return c.read(addr, buf) })
}

// readString reads up to a NUL, in pieces.
func readString(addr uint64, read func(addr uint64) []byte) (string, bool) {
	var s []byte
	for len(s) <= maxString {
		part := read(addr + uint64(len(s)))
		if len(part) == 0 {
			break
		}
		head, _, ended := bytes.Cut(part, []byte{0})
		if s = append(s, head...); ended {
			return string(s), true
		}
	}
	return "", false
}

// strings reads an argv, or returns nil. It reads whole pages, since there can be
// thousands of arguments, side by side.
func (c call) strings(addr uint64) (list []string) {
	pages := map[uint64][]byte{}
	read := func(addr uint64) []byte {
		start := addr - addr%pageSize
		if pages[start] == nil {
			pages[start] = c.read(start, make([]byte, pageSize))
		}
		return pages[start][min(int(addr-start), len(pages[start])):]
	}
	for ; len(list) < maxArgs; addr += 8 {
		part := read(addr)
		if len(part) < 8 { // it is not mapped, or not aligned
			part = slices.Concat(part, read(addr+uint64(len(part))))
		}
		if len(part) < 8 {
			return nil
		}
		pointer := binary.NativeEndian.Uint64(part)
		if pointer == 0 {
			return list
		}
		s, ok := readString(pointer, read)
		if !ok {
			return nil
		}
		list = append(list, s)
	}
	return nil
}
