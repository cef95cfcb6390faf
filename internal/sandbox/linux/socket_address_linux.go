//go:build amd64 || arm64

package linux

// This file reads and changes the addresses in a caller's memory.

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A sockaddr is a struct sockaddr, and its place in the caller's memory.
type sockaddr struct {
	at  uint64
	raw []byte
}

// sockaddr reads an address. It is empty if that fails.
func (c call) sockaddr(at, size uint64) sockaddr {
	const largest = 128 // struct sockaddr_storage
	return sockaddr{at, c.memory(at, min(int(uint32(size)), largest))}
}

func (a sockaddr) family() uint16 {
	if len(a.raw) < 2 {
		return unix.AF_UNSPEC
	}
	return binary.NativeEndian.Uint16(a.raw)
}

// ip returns the part of an IPv4 or IPv6 address that names the machine, or nil.
func (a sockaddr) ip() []byte {
	switch {
	case a.family() == unix.AF_INET && len(a.raw) >= unix.SizeofSockaddrInet4:
		return a.raw[4:8]
	case a.family() == unix.AF_INET6 && len(a.raw) >= 24: // the scope may be left out
		return a.raw[8:24]
	}
	return nil
}

// internet returns an IPv4 or IPv6 address, and for any other one that is not valid.
func (a sockaddr) internet() netip.AddrPort {
	address, ok := netip.AddrFromSlice(a.ip())
	if !ok {
		return netip.AddrPort{}
	}
	if len(a.raw) >= unix.SizeofSockaddrInet6 && address.IsLinkLocalUnicast() {
		address = address.WithZone(strconv.Itoa(int(binary.NativeEndian.Uint32(a.raw[24:]))))
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(a.raw[2:]))
}

// with returns a copy of an IPv4 or IPv6 address that leads elsewhere.
func (a sockaddr) with(to netip.AddrPort) (sockaddr, error) {
	if a.family() == unix.AF_INET && !to.Addr().Unmap().Is4() {
		return a, unix.ENETUNREACH
	}
	a.raw = slices.Clone(a.raw)
	long := to.Addr().As16()
	copy(a.ip(), long[len(long)-len(a.ip()):])
	binary.BigEndian.PutUint16(a.raw[2:], to.Port())
	return a, nil
}

// connect connects one of our own descriptors to the address.
func (a sockaddr) connect(socket int) unix.Errno {
	for {
		_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket),
			uintptr(unsafe.Pointer(&a.raw[0])), uintptr(len(a.raw)))
		if errno != unix.EINTR {
			return errno
		}
	}
}

// path returns the file of a Unix socket's address, or "".
func (a sockaddr) path() string {
	if a.family() != unix.AF_UNIX {
		return ""
	}
	name, _, _ := bytes.Cut(a.raw[2:], []byte{0})
	return string(name)
}

// memory returns some bytes of the caller's, or nil unless it can read them all.
func (c call) memory(at uint64, size int) []byte {
	data := make([]byte, size)
	for n := 0; n < size; {
		part := c.read(at+uint64(n), data[n:])
		if len(part) == 0 {
			return nil
		}
		n += len(part)
	}
	return data
}

func (c call) write(at uint64, data []byte) error {
	local := unix.Iovec{Base: &data[0], Len: uint64(len(data))}
	remote := unix.RemoteIovec{Base: uintptr(at), Len: len(data)}
	_, err := unix.ProcessVMWritev(int(c.Process), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	return err
}

// redirect has a call that goes on use another address than it has named.
func (c call) redirect(use Use, named, routed sockaddr) error {
	if use != Stream {
		c.noteDetour(named, routed)
	}
	if bytes.Equal(named.raw, routed.raw) {
		return nil
	}
	return c.write(routed.at, routed.raw)
}

// A detour says that a socket's datagrams go elsewhere than it was told.
type detour struct{ named, routed sockaddr }

// detours holds the latest detour of each socket, by its link in /proc. No call
// says when a socket closes, so the older half is dropped now and then.
var detours struct {
	sync.Mutex
	newer, older map[string]detour
}

const maxDetours = 4096

func (c call) noteDetour(named, routed sockaddr) {
	detours.Lock()
	defer detours.Unlock()
	direct := bytes.Equal(named.raw, routed.raw)
	if direct && detours.newer == nil {
		return
	}
	socket, _ := os.Readlink(c.descriptor())
	if direct {
		delete(detours.newer, socket)
		delete(detours.older, socket)
		return
	}
	if detours.newer == nil || len(detours.newer) >= maxDetours {
		detours.newer, detours.older = map[string]detour{}, detours.newer
	}
	detours.newer[socket] = detour{named, routed}
}

func (c call) detour() (d detour, ok bool) {
	detours.Lock()
	defer detours.Unlock()
	if detours.newer == nil {
		return d, false
	}
	socket, _ := os.Readlink(c.descriptor())
	if d, ok = detours.newer[socket]; !ok {
		d, ok = detours.older[socket]
	}
	return d, ok
}

// disguiseSender has a recvfrom report the address that its socket was told to
// send to, since resolvers such as c-ares drop a reply from any other. It writes
// that address, and leaves the kernel no room for the true one.
//
// musl receives with recvmsg, which is far too frequent to trap. It compares with
// the very memory that [call.redirect] has changed, and so is content too.
func (c call) disguiseSender() {
	d, ok := c.detour()
	if !ok {
		return
	}
	size := c.memory(c.args[5], 4)
	if size == nil || binary.NativeEndian.Uint32(size) == 0 {
		return
	}
	if bytes.Equal(c.memory(d.routed.at, len(d.routed.raw)), d.routed.raw) {
		_ = c.write(d.named.at, d.named.raw) // the caller compares with this
	}
	if c.write(c.args[4], d.named.raw[:min(len(d.named.raw), int(binary.NativeEndian.Uint32(size)))]) == nil {
		_ = c.write(c.args[5], make([]byte, 4))
	}
}
