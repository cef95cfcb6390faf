package state

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

const (
	maxLog     = 8 << 20 // bytes in one file, before it is rotated
	logFiles   = 4
	logVersion = 2
)

// An Entry is one line of the log: a live decision, a person's answer at the
// host's prompt, or something that happened while a command ran.
type Entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Host    string    `json:"host"`
	Session string    `json:"session,omitempty"`
	Project string    `json:"project"`

	// Call has only the inputs that rules see, masked. Truncated marks one that
	// was too long to keep whole.
	eval.Call
	Truncated bool `json:"truncated,omitempty"`

	// During marks what happened while the call's command ran. The one reason says
	// what that was, and Program which of its processes asked, if one did.
	During  bool   `json:"during,omitempty"`
	Program string `json:"program,omitempty"`

	// Action is what the rules and grants said, and Outcome what came of it.
	Action  rule.Action     `json:"action"`
	Outcome session.Outcome `json:"outcome"`
	Reasons []eval.Reason   `json:"reasons,omitempty"`
	Error   string          `json:"error,omitempty"`
}

// logPath returns the log file that has been rotated age times.
func (s *Store) logPath(age int) string {
	if age == 0 {
		return s.path("log.jsonl")
	}
	return s.path("log." + strconv.Itoa(age) + ".jsonl")
}

// Log masks the entry and appends it to the log.
func (s *Store) Log(e Entry) error {
	e.Version, e.Time = logVersion, time.Now().UTC().Truncate(time.Microsecond)
	e.mask()
	line := bytes.NewBufferString("\n") // kept only to end a torn line
	enc := json.NewEncoder(line)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(&e); err != nil {
		return err
	}
	f, size, err := s.lockLog()
	if err != nil {
		return unwritable(err)
	}
	defer f.Close()
	last := []byte{'\n'}
	if size > 0 {
		if _, err := f.ReadAt(last, size-1); err != nil {
			return unwritable(err)
		}
	}
	if last[0] == '\n' {
		line.Next(1)
	}
	if _, err := f.Write(line.Bytes()); err != nil {
		return errors.Join(unwritable(err), f.Truncate(size))
	}
	return nil
}

// lockLog locks the newest log file, after rotating one that is full.
func (s *Store) lockLog() (_ *os.File, size int64, _ error) {
	for try := 0; ; try++ {
		f, err := lock(s.logPath(0), os.O_APPEND)
		if err != nil {
			return nil, 0, err
		}
		info, err := f.Stat()
		if err != nil {
			f.Close()
			return nil, 0, err
		}
		// Another process may have rotated it while we waited, but not again and again.
		if isNewest := s.logAge(info, 1) == 0; isNewest || try > logFiles {
			if info.Size() < maxLog {
				return f, info.Size(), nil
			}
			err = s.rotate()
		}
		if f.Close(); err != nil {
			return nil, 0, err
		}
	}
}

func (s *Store) rotate() error {
	for age := logFiles - 1; age > 0; age-- {
		if err := os.Rename(s.logPath(age-1), s.logPath(age)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// logAge returns the age of a file among the newest log files, or -1.
func (s *Store) logAge(file fs.FileInfo, newest int) int {
	for age := range newest {
		if info, err := os.Stat(s.logPath(age)); err == nil && os.SameFile(file, info) {
			return age
		}
	}
	return -1
}

// openLog returns a nil file if there is none of that age.
func (s *Store) openLog(age int) (*os.File, error) {
	f, err := os.OpenFile(s.logPath(age), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return f, err
}

func parseEntry(line []byte) (e Entry, ok bool) {
	err := json.Unmarshal(line, &e)
	return e, err == nil && e.Version > 0
}

// Entries yields the whole log, oldest first, without its torn lines.
func (s *Store) Entries() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for age := logFiles - 1; age >= 0; age-- {
			f, err := s.openLog(age)
			if f != nil {
				stopped := false
				_, err = scanLog(f, 0, func(e Entry) bool {
					stopped = !yield(e, nil)
					return !stopped
				})
				if f.Close(); stopped {
					return
				}
			}
			if err != nil && !yield(Entry{}, err) {
				return
			}
		}
	}
}

// scanLog yields the entries from offset on, and returns where the last whole
// line ended.
func scanLog(f *os.File, offset int64, yield func(Entry) bool) (int64, error) {
	r := bufio.NewReader(io.NewSectionReader(f, offset, 2*maxLog))
	for {
		line, err := r.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		} else if err != nil {
			return offset, err
		}
		offset += int64(len(line))
		if e, ok := parseEntry(line); ok && !yield(e) {
			return offset, nil
		}
	}
}
