package undo

// This file reads just enough of SQLite's format, https://sqlite.org/fileformat2.html,
// to tell what has happened to a database. What is kept and restored is always the
// whole file.

import (
	"bytes"
	"encoding/binary"
	"maps"
)

// losesRows reports whether a call left a database with fewer rows, or replaced
// more than a few. One that cannot be read counts as lost.
func (s *Store) losesRows(call *Call, database *Change) bool {
	var oldLog State
	if c := call.byPath[database.Path+"-wal"]; c != nil {
		oldLog = c.Before
	}
	before := countRows(s.pages(database.Before, oldLog))
	after := countRows(s.pages(stat(database.Path), stat(database.Path+"-wal")))
	var all, left, gone int
	for row, count := range before {
		all, gone = all+count, gone+max(0, count-after[row])
	}
	for _, count := range after {
		left += count
	}
	return all == 0 || left < all || !isSmallEdit(gone, all)
}

// pages returns the pages of a database with its log, or nil if it cannot be read.
func (s *Store) pages(database, log State) map[uint32][]byte {
	file, errFile := s.Content(database)
	frames, errLog := s.Content(log)
	if errFile != nil || errLog != nil {
		return nil
	}
	return usedPages(file, frames)
}

// countRows counts the rows of all tables and indexes, by how they begin.
func countRows(pages map[uint32][]byte) map[string]int {
	const fileHeader, indexBranch, indexLeaf, tableLeaf = 100, 2, 10, 13
	rows := map[string]int{}
	for number, page := range pages {
		header := page
		if number == 1 {
			header = page[fileHeader:]
		}
		kind, count, offsets := header[0], int(binary.BigEndian.Uint16(header[3:])), header[8:]
		if kind == indexBranch {
			offsets = header[12:]
		} else if kind != indexLeaf && kind != tableLeaf {
			continue
		}
		for i := range min(count, len(offsets)/2) {
			cell := skip(page, int(binary.BigEndian.Uint16(offsets[2*i:])))
			if kind == indexBranch {
				cell = skip(cell, 4) // a child's page
			}
			length, cell := varint(cell)
			if kind == tableLeaf {
				_, cell = varint(cell) // the row's id
			}
			onThisPage := len(page)/8 - 25 // of a long row, at least this much is
			rows[string(cell[:min(length, onThisPage, len(cell))])]++
		}
	}
	return rows
}

// usedPages returns a database's pages by number, as its write-ahead log has left
// them and without the free ones.
func usedPages(file, log []byte) map[uint32][]byte {
	const logHeader, frameHeader = 32, 24
	number := binary.BigEndian.Uint32
	if len(file) < smallestPage || !bytes.HasPrefix(file, []byte(sqliteHeader)) {
		return nil
	}
	size := int(file[16])<<8 | int(file[17])<<16 // 1 stands for 65536
	if size < smallestPage || size > len(file) {
		return nil
	}
	pages, uncommitted := map[uint32][]byte{}, map[uint32][]byte{}
	for at := 0; at+size <= len(file); at += size {
		pages[uint32(at/size+1)] = file[at : at+size]
	}
	last := uint32(len(pages))
	for frame := skip(log, logHeader); len(frame) >= frameHeader+size; frame = frame[frameHeader+size:] {
		if sameSalt := bytes.Equal(frame[8:16], log[16:24]); !sameSalt {
			break
		}
		uncommitted[number(frame)] = frame[frameHeader : frameHeader+size]
		if pagesAtCommit := number(frame[4:]); pagesAtCommit > 0 {
			maps.Copy(pages, uncommitted)
			clear(uncommitted)
			last = pagesAtCommit
		}
	}
	for next := number(pages[1][32:]); pages[next] != nil; {
		list := pages[next]
		delete(pages, next)
		for i := range min(number(list[4:]), uint32(size/4-2)) {
			delete(pages, number(list[8+4*i:]))
		}
		next = number(list)
	}
	maps.DeleteFunc(pages, func(n uint32, _ []byte) bool { return n > last })
	return pages
}

// skip returns data from an offset, or nothing if it is shorter.
func skip(data []byte, offset int) []byte { return data[min(offset, len(data)):] }

// varint reads one of SQLite's numbers, and returns what follows it.
func varint(data []byte) (n int, rest []byte) {
	for i, b := range data {
		if n = min(n<<7|int(b&0x7f), maxSummed); b < 0x80 || i == 8 {
			return n, data[i+1:]
		}
	}
	return 0, nil
}
