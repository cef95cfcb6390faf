package walk

import (
	"bytes"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Listings spare a large project the reading of folders that have not changed
// since an earlier command. They go by each folder's ctime, which no command can
// set, and are kept with planke's state, which no command can write.
type Listings struct {
	store Cache
	key   string
	// matters returns which files of a folder are worth remembering.
	matters func(dir string) func(name []byte) bool

	device  uint64
	settled int64 // a folder that changed after this second may change again unnoticed
	old     map[string][]byte

	mu     sync.Mutex
	next   [][]byte
	misses int
}

// A record of one folder is its path, a NUL, its stamp, a slash, and then its
// entries, each as d or f, a name and a slash. Two NULs end it.
const recordEnd = "\x00\x00"

// worthSaving is how many folders must have been read anew for a write to pay.
const worthSaving = 300

// OpenListings returns nil for a file system whose ctime cannot be relied on.
func OpenListings(store Cache, root, key string, matters func(string) func([]byte) bool) *Listings {
	var st unix.Stat_t
	if !keepsCtime(root) || unix.Stat(root, &st) != nil {
		return nil
	}
	c := &Listings{store: store, key: root + " " + key, matters: matters, device: deviceOf(&st)}
	c.settled = time.Now().Unix() - 2
	data := store.Cached(c.key)
	c.old = make(map[string][]byte, bytes.Count(data, []byte(recordEnd)))
	for record := range bytes.SplitSeq(data, []byte(recordEnd)) {
		if dir, _, ok := bytes.Cut(record, []byte{0}); ok {
			c.old[string(dir)] = record
		}
	}
	return c
}

// read is ReadDir, but may leave out the files that do not matter.
func (c *Listings) read(dir string, buf []byte, visit func(name []byte, isDir bool)) {
	var st unix.Stat_t
	if c == nil || unix.Lstat(dir, &st) != nil || deviceOf(&st) != c.device || st.Ctim.Nano()/1e9 >= c.settled {
		ReadDir(dir, buf, visit)
		return
	}
	head := append(append(buf[:0], dir...), 0)
	head = append(strconv.AppendUint(head, st.Ino, 36), '.')
	head = append(strconv.AppendInt(head, st.Ctim.Nano(), 36), '/')
	record := c.old[dir]
	entries, hit := bytes.CutPrefix(record, head)
	if hit {
		for entry := range bytes.SplitSeq(entries, []byte("/")) {
			if len(entry) > 1 {
				visit(entry[1:], entry[0] == 'd')
			}
		}
	} else {
		record = bytes.Clone(head)
		matters := c.matters(dir)
		complete := ReadDir(dir, buf, func(name []byte, isDir bool) {
			if visit(name, isDir); isDir {
				record = append(append(append(record, 'd'), name...), '/')
			} else if matters(name) {
				record = append(append(append(record, 'f'), name...), '/')
			}
		})
		if !complete {
			return
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next = append(c.next, record); !hit {
		c.misses++
	}
}

// Save stores the listings, if enough of them are new.
func (c *Listings) Save() {
	if c != nil && c.misses >= worthSaving {
		c.store.Cache(c.key, bytes.Join(c.next, []byte(recordEnd)))
	}
}

func deviceOf(st *unix.Stat_t) uint64 { return uint64(st.Dev) } //nolint:unconvert // its type differs by system

// A Cache keeps what can be worked out again, where no command can change it.
type Cache interface {
	Cached(key string) []byte
	Cache(key string, data []byte)
}
