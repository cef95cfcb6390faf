package sandbox

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/secret"
)

// A relay carries one of the command's streams to where the caller's leads. The
// command writes to a pipe or, if the caller's is a terminal, to a terminal.
type relay struct {
	done   chan struct{}
	finder *secret.Finder
	learns bool // the output may show values that no file here holds

	mu       sync.Mutex
	from, to int      // to is -1 once it is closed
	inner    *os.File // the command's end, until its first process has ended
	outer    *os.File // ours, whose descriptor is from
	stream   *secret.Stream
	buffer   []byte
	line     []byte // the last one, as far as it has come
	finished bool   // nothing more will come, or nothing more is wanted
	noting   bool   // planke may yet have something to say
	raw      bool   // the caller's terminal is in raw mode
}

// pipeSize is as much as a program can print while it does not wait for us.
const pipeSize = 1 << 20

func newRelay(fd int, finder *secret.Finder, learns bool) (r *relay, err error) {
	r = &relay{done: make(chan struct{}), finder: finder, learns: learns, buffer: make([]byte, 128<<10)}
	r.stream = secret.NewStream(writerFunc(r.pass), finder.Set)
	if r.to, err = duplicate(fd); err != nil {
		return nil, err
	}
	if term.IsTerminal(fd) {
		r.outer, r.inner, err = pty.Open()
	} else {
		r.outer, r.inner, err = os.Pipe()
	}
	if err != nil {
		return nil, err
	}
	r.from = int(r.outer.Fd())
	if term.IsTerminal(fd) {
		r.resize()
		_, _ = term.MakeRaw(int(r.inner.Fd())) // the caller's terminal does what is to be done
	} else {
		linux.EnlargePipe(r.from, pipeSize)
	}
	return r, errors.Join(unix.SetNonblock(r.from, true), unix.SetNonblock(int(r.inner.Fd()), false))
}

func duplicate(fd int) (int, error) {
	return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
}

// input returns a new file for the command's end.
func (r *relay) input() (*os.File, error) {
	fd, err := duplicate(int(r.inner.Fd()))
	return os.NewFile(uintptr(fd), "output"), err
}

// resize gives the command's terminal the size of the caller's.
func (r *relay) resize() {
	if size, err := unix.IoctlGetWinsize(r.to, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(r.from, unix.TIOCSWINSZ, size)
	}
}

// whileOpen changes the command's terminal, unless that is closed.
func (r *relay) whileOpen(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.finished {
		change()
	}
}

// run relays until the command and all that it started have let go of the stream.
func (r *relay) run() {
	defer close(r.done)
	for patience := forever; ; {
		ready := await(r.from, false, patience)
		r.mu.Lock()
		if ready {
			r.copy(1)
		} else {
			r.check(r.stream.Flush())
		}
		if r.finished {
			r.outer.Close() // whoever still writes learns that nobody reads
			r.release()
			r.mu.Unlock()
			return
		}
		patience = patienceFor(r.stream.Held())
		r.mu.Unlock()
	}
}

// patienceFor returns how long to wait for the rest of what may be a secret.
// Nearly any prompt ends in a byte or two of one.
func patienceFor(held int) time.Duration {
	switch {
	case held == 0:
		return forever
	case held < 4:
		return 5 * time.Millisecond
	}
	return 300 * time.Millisecond
}

// copy passes on what is waiting, until that is at least limit bytes.
func (r *relay) copy(limit int) {
	for limit > 0 && !r.finished {
		n, err := unix.Read(r.from, r.buffer)
		switch {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.EAGAIN):
			return
		case n <= 0:
			_ = r.stream.Flush()
			r.finished = true
		default:
			// Node makes a pipe non-blocking, and then drops what did not fit when it
			// exits. This is for where the sandbox cannot keep it from doing so.
			if r.inner != nil {
				_ = unix.SetNonblock(int(r.inner.Fd()), false)
			}
			r.learn(r.buffer[:n])
			_, err = r.stream.Write(r.buffer[:n])
			r.check(err)
			limit -= n
		}
	}
}

// learn shows the finder the output, with the start of its first line.
func (r *relay) learn(output []byte) {
	if r.learns {
		r.line = append(r.line, output...)
		r.finder.Learn(r.line)
		const longest = 4 << 10
		r.line = append(r.line[:0], r.line[max(bytes.LastIndexByte(r.line, '\n')+1, len(r.line)-longest):]...)
	}
}

func (r *relay) check(err error) { r.finished = r.finished || err != nil }

// catchUp passes on all that the command has printed so far.
func (r *relay) catchUp() {
	r.copy(pipeSize)
	r.check(r.stream.Flush())
}

// end is called when the command's first process has ended, and reports whether
// another still has the stream.
func (r *relay) end() (lingers bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.copy(pipeSize) // a Mac's terminal drops this once it is closed
	r.inner.Close()
	r.inner = nil
	r.catchUp()
	return !r.finished
}

// Write passes on a note of planke's own, after the output that led to it.
func (r *relay) Write(note []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.copy(pipeSize)
	masked, _ := r.finder.Set().Mask(string(note))
	line := []byte(masked)
	if r.raw {
		line = bytes.ReplaceAll(line, []byte("\n"), []byte("\r\n"))
	}
	_, err := r.pass(line)
	return len(note), err
}

// Close ends the notes.
func (r *relay) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noting = false
	r.release()
	return nil
}

// release closes the caller's file when nothing is left for it, since the caller
// may be waiting for its end.
func (r *relay) release() {
	if r.finished && !r.noting && r.to >= 0 {
		unix.Close(r.to)
		r.to = -1
	}
}

func (r *relay) masked() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.stream.Masked())
}

func (r *relay) pass(p []byte) (int, error) { return len(p), writeAll(r.to, p) }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// writeAll writes to a descriptor that others may make non-blocking at any time.
func writeAll(fd int, p []byte) error {
	for len(p) > 0 {
		n, err := unix.Write(fd, p)
		switch {
		case errors.Is(err, unix.EAGAIN):
			await(fd, true, forever)
		case err == nil:
			p = p[n:]
		case !errors.Is(err, unix.EINTR):
			return err
		}
	}
	return nil
}

const forever time.Duration = -1

// await reports whether a descriptor became ready in time. It uses select, since
// a Mac's poll does not work on terminals.
func await(fd int, toWrite bool, patience time.Duration) bool {
	for {
		var set unix.FdSet
		set.Set(fd)
		read, write := &set, (*unix.FdSet)(nil)
		if toWrite {
			read, write = write, read
		}
		var timeout *unix.Timeval
		if patience != forever {
			timeout = new(unix.NsecToTimeval(int64(patience)))
		}
		if n, err := unix.Select(fd+1, read, write, nil, timeout); !errors.Is(err, unix.EINTR) {
			return n != 0
		}
	}
}
