package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A Note is a few words that one process of a session leaves for a later one.
// It is not made to outlast a crash, since a hook has no time for that.
type Note struct {
	Words []string
	Time  time.Time
	path  string
}

func notes() kind { return kind{"notes", 200, 1} }

// noteFormat is the first word of a note.
const noteFormat = "1"

// Leave writes a note on a topic, in place of one with the same words.
func (s *Store) Leave(session, topic string, words ...string) error {
	path := s.path(notes().folder, name(session)+name(topic)+name(words...))
	if path == "" {
		return errNoDir
	}
	data := []byte(strings.Join(append([]string{noteFormat}, words...), "\x00"))
	err := os.WriteFile(path, data, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = os.WriteFile(path, data, 0o600)
		}
	}
	return unwritable(err)
}

// Notes returns a session's notes on a topic, or on all if topic is "".
func (s *Store) Notes(session, topic string) (found []Note) {
	s.prune(notes())
	prefix := name(session)
	if topic != "" {
		prefix += name(topic)
	}
	entries, _ := os.ReadDir(s.path(notes().folder))
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), prefix) {
			continue
		}
		path := s.path(notes().folder, e.Name())
		data, _ := os.ReadFile(path)
		if info, err := e.Info(); err == nil && strings.HasPrefix(string(data), noteFormat+"\x00") {
			found = append(found, Note{strings.Split(string(data), "\x00")[1:], info.ModTime(), path})
		}
	}
	return found
}

// Remove takes the note away.
func (n Note) Remove() { os.Remove(n.path) }
