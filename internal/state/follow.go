package state

import (
	"bytes"
	"io"
	"os"
	"slices"
)

// A Follower reads the end of the log, and then what is added to it.
type Follower struct {
	// Match, if set before the first Next, picks the entries.
	Match func(*Entry) bool

	store   *Store
	last    int
	started bool
	file    *os.File // nil while there is no log
	offset  int64
}

// Tail returns a follower that starts with the last n entries.
func (s *Store) Tail(n int) *Follower { return &Follower{store: s, last: n} }

// Close releases the follower's file.
func (f *Follower) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}

func (f *Follower) picks(e *Entry) bool { return f.Match == nil || f.Match(e) }

// Next returns the entries that it has not returned yet, oldest first. It does
// not wait for any.
func (f *Follower) Next() (entries []Entry, err error) {
	if !f.started {
		f.started = true
		return f.start()
	}
	for next := 0; ; f.file, f.offset = nil, 0 {
		if f.file == nil {
			if f.file, err = f.store.openLog(next); f.file == nil {
				return entries, err
			}
		}
		info, err := f.file.Stat()
		if err != nil {
			return entries, err
		}
		if info.Size() < f.offset { // someone emptied it
			f.offset = 0
		}
		// A rotated file grows no more, so look before reading the rest.
		age := f.store.logAge(info, logFiles)
		f.offset, err = scanLog(f.file, f.offset, func(e Entry) bool {
			if f.picks(&e) {
				entries = append(entries, e)
			}
			return true
		})
		if err != nil || age == 0 {
			return entries, err
		}
		f.file.Close()
		next = max(0, age-1)
	}
}

// start goes through the log backwards, so that it parses no more than it must.
func (f *Follower) start() (entries []Entry, _ error) {
	for age := range logFiles {
		if age > 0 && len(entries) >= f.last {
			break
		}
		file, err := f.store.openLog(age)
		if err != nil {
			return nil, err
		} else if file == nil {
			continue
		}
		data, err := io.ReadAll(io.LimitReader(file, 2*maxLog))
		data = data[:bytes.LastIndexByte(data, '\n')+1]
		if age == 0 {
			f.file, f.offset = file, int64(len(data))
		} else {
			file.Close()
		}
		if err != nil {
			return nil, err
		}
		for len(data) > 0 && len(entries) < f.last {
			start := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
			if e, ok := parseEntry(data[start:]); ok && f.picks(&e) {
				entries = append(entries, e)
			}
			data = data[:start]
		}
	}
	slices.Reverse(entries)
	return entries, nil
}
