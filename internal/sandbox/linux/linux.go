// Package linux confines a command with what Linux offers any user: mount and
// user namespaces, Landlock and seccomp. It knows nothing of rules, and uses each
// of these features that it can get. On other systems it only starts the command.
//
// Confinement has two halves. A [Command]'s paths are enforced by the kernel and
// hold against any program. The [Judge] is asked through seccomp notification,
// which reads a call's arguments before the kernel does: that stops accidents,
// but a program that changes them in between gets past it.
//
// There is no PID namespace, so that a server started by one command can be
// found and stopped by the next.
package linux

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// Features are what the kernel lets the sandbox use here.
type Features struct {
	Mounts   bool // a mount namespace, for read-only and hidden paths
	Landlock int  // the version of Landlock, or 0 if there is none that is fit for use
	Listener bool // system calls can be sent to a supervisor
	Memory   bool // the supervisor may read their arguments

	// Why says what keeps the level from being Full.
	Why string
}

// Supervised reports whether the judge is asked about what a command does.
func (f Features) Supervised() bool { return f.Listener && f.Memory }

// ConfinesWrites reports whether the kernel itself keeps writes to the writable paths.
func (f Features) ConfinesWrites() bool { return f.Mounts || f.Landlock > 0 }

// ClosesSockets reports whether Landlock can keep a command from a socket file.
func (f Features) ClosesSockets() bool { return f.Landlock >= landlockSocketFiles }

// The versions of Landlock that brought what is used here.
const (
	landlockRefer       = 2 // files can move between folders; without that, ordinary programs break
	landlockTruncate    = 3
	landlockNetwork     = 4
	landlockScopes      = 6
	landlockSocketFiles = 9
)

// Level sums up the features.
func (f Features) Level() Level {
	switch {
	case f.Mounts && f.Listener:
		return Full
	case f.ConfinesWrites():
		return Landlock
	}
	return None
}

// A Level is the name that users see for a set of features.
type Level uint8

// The levels, weakest first.
const (
	None     Level = iota // the kernel does not confine writes
	Landlock              // it does, but mounts or the supervisor are missing
	Full
)

func (l Level) String() string { return [...]string{"none", "landlock", "full"}[l] }

// UnmarshalText reads a level's name, in any letter case.
func (l *Level) UnmarshalText(text []byte) error {
	for level := range Full + 1 {
		if strings.EqualFold(strings.TrimSpace(string(text)), level.String()) {
			*l = level
			return nil
		}
	}
	return fmt.Errorf(`unknown level %q; write "full", "landlock" or "none"`, text)
}

// A Command is a program to start and its confinement.
type Command struct {
	Program   string
	Args, Env []string
	Paths     plan.Paths

	// Sockets says that the supervisor judges the command's connections. Connects
	// says that it also makes those over TCP, so that Landlock refuses them all.
	Sockets, Connects bool
}

// A Judge decides the system calls of a command. It is asked one at a time, for
// as long as any process of the command lives, and only about calls that could
// succeed outside the sandbox.
type Judge interface {
	// Exec is asked before a program starts. argv[0] is the program's path.
	Exec(p Process, argv []string) Verdict

	// Change is asked about all that one system call would change.
	Change(p Process, changes []Change) Verdict

	// Read is asked before a file is opened for reading alone. name is absolute
	// but not resolved, since most names need no closer look; see [Resolve].
	Read(p Process, name string) Verdict

	// Signal is asked before a signal is sent. target is as for kill(2).
	Signal(p Process, target int, sig syscall.Signal) Verdict
}

// A Verdict is the answer to a system call. The zero Verdict lets it go on.
type Verdict struct {
	Errno syscall.Errno // the call fails with this
	Done  bool          // the judge has done the call's work, and it succeeds
	File  *os.File      // an open succeeds with this file, which is then closed here

	// Perform has the supervisor make the changes that were judged, which the kernel
	// would refuse the process. It makes no hard link, socket or device.
	Perform bool

	// Wait gives the real verdict. It may take long, since the command's other
	// system calls are judged meanwhile.
	Wait func() Verdict
}

// Refuse returns the verdict "permission denied".
func Refuse() Verdict { return Verdict{Errno: syscall.EACCES} }

// A Change is what a system call is about to do to a file or folder.
type Change struct {
	Op   Op
	Path string // absolute, with symlinks resolved as the call would
	Dir  bool   // whether Path is, or is to be, a folder

	From string // the old name of what a rename puts at Path
	To   string // where a Move puts Path
	Link string // the file of which a Create makes Path a hard link

	// Replaces says that a Modify keeps nothing of what the file held.
	Replaces bool
	// Swap says that a rename exchanges its two paths.
	Swap bool
}

// An Op is a kind of change.
type Op uint8

// The kinds of change.
const (
	Create Op = iota
	Modify    // of the contents
	Remove
	Move // away from Path; a Create or Modify of the new name follows
	Chmod
)
