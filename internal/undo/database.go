package undo

// A SQLite database is up to four files, which only make sense together: a
// write-ahead log beside another version of its database corrupts it. They are
// kept together, and restored together or not at all.

import (
	"io"
	"strings"
)

const sqliteHeader, smallestPage = "SQLite format 3\x00", 512

// sharedMemory ends the name of the member that even a reader writes to. SQLite
// builds it anew from the others, so a change to it alone is none.
const sharedMemory = "-shm"

// family returns the files of the database at a path, beginning with that one.
func family(path string) []string {
	return []string{path, path + "-wal", path + "-journal", path + sharedMemory}
}

// familyOf returns the database that a file would belong to, going by its name.
func familyOf(path string) string {
	for _, suffix := range [...]string{"-wal", "-journal", sharedMemory} {
		if database, ok := strings.CutSuffix(path, suffix); ok && !strings.HasSuffix(database, "/") {
			return database
		}
	}
	return path
}

// isDatabase reports whether a file that has just been looked at is a SQLite database.
func isDatabase(s State) bool {
	if s.Kind != File || s.Size == 0 || s.Size%smallestPage != 0 {
		return false
	}
	f, err := openFile(s.live)
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, len(sqliteHeader))
	_, err = io.ReadFull(f, start)
	return err == nil && string(start) == sqliteHeader
}

// inDatabase reports whether a change is to a file of a database.
func (c *Call) inDatabase(change *Change) bool {
	main := c.byPath[familyOf(change.Path)]
	return main != nil && (main.Before.database || main.After.database)
}

// main returns the change to the database that a changed file belongs to, or else
// that change itself.
func (c *Call) main(change *Change) *Change {
	if c.inDatabase(change) {
		return c.byPath[familyOf(change.Path)]
	}
	return change
}

// hasLog reports whether a change is to a database that has a write-ahead log now,
// or to that log.
func (c *Call) hasLog(change *Change) bool {
	database := familyOf(change.Path)
	return c.inDatabase(change) && change.Path != database+sharedMemory && stat(database+"-wal").Size > 0
}

// counts reports whether a change is one that a user would call one.
func (c *Call) counts(change *Change) bool {
	if !change.differs || !c.inDatabase(change) || familyOf(change.Path) == change.Path {
		return change.differs
	}
	return !strings.HasSuffix(change.Path, sharedMemory) && change.Before.Size+change.After.Size > 0
}

// KeepDatabases keeps the databases that a running server has open. It writes
// to them through its descriptors, which no supervisor is told of. Most calls
// leave them alone, so not even a strict recorder refuses for one that it cannot keep.
func (r *Recorder) KeepDatabases() {
	defer r.enter()()
	defer func(strict bool) { r.Strict = strict }(r.Strict)
	r.Strict = false
	for path := range openForWriting(r.Project) {
		if !r.scope.covers(path, false) || !isDatabase(stat(path)) {
			continue
		}
		// The copies only belong together if the server wrote nothing meanwhile.
		kept := r.kept
		for tries, moving := 0, true; moving && tries < 5; tries++ {
			moving, r.kept = false, kept
			for _, member := range family(path) {
				_ = r.keepState(r.current, member, stat(member), written)
				r.current.byPath[member].borrowed = true
			}
			for _, member := range family(path)[:3] {
				moving = moving || !r.current.byPath[member].Before.untouched(stat(member))
			}
		}
		_ = r.current.flush() // or a tidying would take the copies for unused
		r.tickLater()
	}
}
