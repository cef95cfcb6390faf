package approve

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A Server is the console's end of the socket. It is safe for concurrent use.
type Server struct {
	listener *net.UnixListener
	lock     *os.File
	path     string
	changed  chan struct{}
	ctx      context.Context // ends with Close
	cancel   context.CancelFunc

	mu      sync.Mutex
	waiting []*Waiting
}

// A Waiting is an ask that the server holds.
type Waiting struct {
	Ask
	Since    time.Time
	Deadline time.Time // zero if the caller waits for ever

	conn net.Conn
}

// Listen opens the socket under stateDir. It fails if a console is open there.
func Listen(stateDir string) (*Server, error) {
	dir := Folder(stateDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		lock.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, errors.New("a console is open already; it gets the asks of all your agents")
		}
		return nil, &os.PathError{Op: "lock", Path: lock.Name(), Err: err}
	}

	s := &Server{lock: lock, path: filepath.Join(dir, socket), changed: make(chan struct{}, 1)}
	os.Remove(s.path) // left by a console that was killed
	s.listener, err = withSocket(stateDir, func(path string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	})
	if err != nil {
		lock.Close()
		return nil, err
	}
	s.listener.SetUnlinkOnClose(false) // the path that it was bound by may be gone
	s.ctx, s.cancel = context.WithCancel(context.Background())
	go s.accept()
	return s, nil
}

// Close sends all callers away with ErrNobody.
func (s *Server) Close() error {
	s.cancel()
	return errors.Join(os.Remove(s.path), s.listener.Close(), s.lock.Close())
}

// Changed receives after an ask has come or gone.
func (s *Server) Changed() <-chan struct{} { return s.changed }

// Waiting returns the asks that wait, oldest first.
func (s *Server) Waiting() []*Waiting {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.waiting)
}

// Answer answers w, and reports whether its caller was still there. The grants
// of an Always go on to the other callers of that session and agent, which
// leave if they are covered.
func (s *Server) Answer(w *Waiting, answer Answer) bool {
	if !s.remove(w) || !w.send(response{Answer: &answer}) {
		return false
	}
	if answer.Reply == Always {
		for _, other := range s.Waiting() {
			if other.Host == w.Host && other.Session == w.Session && other.Call.Agent == w.Call.Agent {
				other.send(response{Grants: answer.Grants})
			}
		}
	}
	return true
}

// Recheck has every caller decide again, and leave if it need not ask any more.
func (s *Server) Recheck() {
	for _, w := range s.Waiting() {
		w.send(response{})
	}
}

func (s *Server) accept() {
	for s.ctx.Err() == nil {
		conn, err := s.listener.Accept()
		if err != nil {
			time.Sleep(50 * time.Millisecond) // out of descriptors, until an ask leaves
			continue
		}
		go s.serve(conn)
	}
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(s.ctx, func() { conn.Close() })()

	var req request
	if json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&req) != nil || req.Version != version {
		return
	}
	w := &Waiting{Ask: req.ask(), Since: time.Now(), Deadline: req.Deadline, conn: conn}
	s.mu.Lock()
	s.waiting = append(s.waiting, w)
	s.mu.Unlock()
	s.notify()

	_, _ = io.Copy(io.Discard, conn) // until the caller leaves or dies
	s.remove(w)
}

func (s *Server) remove(w *Waiting) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.waiting, w)
	if i < 0 {
		return false
	}
	s.waiting = slices.Delete(s.waiting, i, i+1)
	s.notify()
	return true
}

func (s *Server) notify() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// send hangs up on a caller that has stopped reading, rather than wait for it.
func (w *Waiting) send(resp response) bool {
	_ = w.conn.SetWriteDeadline(time.Now().Add(time.Second)) // if that fails, so does the write
	if json.NewEncoder(w.conn).Encode(resp) != nil {
		w.conn.Close()
		return false
	}
	return true
}
