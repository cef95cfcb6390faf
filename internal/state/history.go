package state

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/leitplanke/planke/internal/session"
)

// A history file is the header, a count, and that many steps, padded to a fixed
// size. It fits one page, so a write to it happens whole or not at all, and
// needs no new space on the disk.
const (
	historyHeader = "planke history 1\n"
	stepSize      = 13
	historySize   = len(historyHeader) + 1 + session.MaxHistory*stepSize
)

func histories() kind { return kind{"history", 256, 1} }

// UpdateHistory changes the history of an agent while no other process can.
// Thread tells apart subagents of one name. A damaged history starts anew.
func (s *Store) UpdateHistory(id, thread, agent string, change func(*session.History)) error {
	f, err := lock(s.path(histories().folder, name(id, thread, agent)), 0)
	if err != nil {
		return unwritable(err)
	}
	data := make([]byte, historySize)
	n, err := f.ReadAt(data, 0)
	if err == nil || errors.Is(err, io.EOF) {
		h := decodeHistory(data[:n])
		change(&h)
		_, err = f.WriteAt(encodeHistory(h), 0)
	}
	f.Close()
	if n == 0 {
		s.prune(histories())
	}
	return unwritable(err)
}

func encodeHistory(h session.History) []byte {
	data := append(make([]byte, 0, historySize), historyHeader...)
	data = append(data, byte(len(h)))
	for _, step := range h {
		data = binary.BigEndian.AppendUint64(data, step.Hash)
		data = binary.BigEndian.AppendUint32(append(data, byte(step.Routes)), step.Stamp)
	}
	return data[:historySize]
}

func decodeHistory(data []byte) session.History {
	if len(data) != historySize || !bytes.HasPrefix(data, []byte(historyHeader)) {
		return nil
	}
	count, data := int(data[len(historyHeader)]), data[len(historyHeader)+1:]
	if count > session.MaxHistory {
		return nil
	}
	h := make(session.History, count, count+1)
	for i := range h {
		step := data[i*stepSize:]
		h[i] = session.Step{
			Hash: binary.BigEndian.Uint64(step), Routes: session.Route(step[8]), Stamp: binary.BigEndian.Uint32(step[9:]),
		}
	}
	return h
}
