package linux

import (
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// A Network decides the connections of a command that has Sockets. It is asked
// from many goroutines, and may take long. An error that is a syscall.Errno goes
// to the process as it is.
type Network interface {
	// Route returns where traffic for an address really goes. For an IPv4
	// address that is one too.
	Route(p Process, use Use, to netip.AddrPort) (netip.AddrPort, error)

	// Socket is asked before a connection to a Unix socket that has a file.
	Socket(p Process, name, resolved string) error
}

// A Use is what a process does with an address.
type Use uint8

// The uses.
const (
	Stream   Use = iota // it makes a TCP connection
	Datagram            // it sends a datagram
	Peer                // it connects a UDP socket, which sends nothing yet
)

// ListeningPorts returns the TCP ports on which some processes listen, or any if
// by is nil. It cannot see into the processes of other users.
func ListeningPorts(by func(Process) bool) (ports []int) {
	const address, state, inode, listens = 1, 3, 9, "0A"
	for _, row := range socketRows(by, inode, "tcp", "tcp6") {
		_, hex, _ := strings.Cut(row[address], ":")
		if port, err := strconv.ParseUint(hex, 16, 16); err == nil && row[state] == listens {
			ports = append(ports, int(port))
		}
	}
	return ports
}

// ListeningPaths is ListeningPorts for Unix sockets. Each has the name that it was made with.
func ListeningPaths(by func(Process) bool) (paths []string) {
	const flags, inode, listens = 3, 6, "00010000"
	for _, row := range socketRows(by, inode, "unix") {
		if row[flags] == listens {
			paths = append(paths, strings.Join(row[inode+1:], " "))
		}
	}
	return paths
}

// socketRows returns the rows of some tables in /proc/net that are about the
// sockets of some processes. The tables are slow to read, so it avoids that if it can.
func socketRows(by func(Process) bool, inode int, tables ...string) (rows [][]string) {
	var held map[string]bool
	if by != nil {
		if held = heldSockets(by); len(held) == 0 {
			return nil
		}
	}
	for _, table := range tables {
		data, _ := os.ReadFile("/proc/net/" + table)
		for line := range strings.Lines(string(data)) {
			if row := strings.Fields(line); len(row) > inode && (by == nil || held[row[inode]]) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// heldSockets returns the inodes of the sockets that some processes have open.
func heldSockets(by func(Process) bool) map[string]bool {
	held := map[string]bool{}
	for _, p := range processes(by) {
		fds, _ := os.ReadDir(p.file("fd"))
		for _, fd := range fds {
			link, _ := os.Readlink(p.file("fd/" + fd.Name()))
			if inode, ok := strings.CutPrefix(link, "socket:["); ok {
				held[strings.TrimSuffix(inode, "]")] = true
			}
		}
	}
	return held
}
