package state

import (
	"bytes"
	"os"

	"github.com/leitplanke/planke/internal/atomicfile"
)

const maxCache = 16 << 20 // bytes

func caches() kind { return kind{"cache", 32, 1} }

// cacheHead begins a cache's file: the format's version, and the key.
func cacheHead(key string) []byte { return []byte("1\x00" + key + "\x00") }

// Cached returns what Cache stored under key, or nil.
func (s *Store) Cached(key string) []byte {
	data, _ := os.ReadFile(s.path(caches().folder, name(key)))
	if data, ok := bytes.CutPrefix(data, cacheHead(key)); ok {
		return data
	}
	return nil
}

// Cache stores what can be worked out again, if there is room for it.
func (s *Store) Cache(key string, data []byte) {
	k := caches()
	if dir := s.path(k.folder); dir != "" && len(data) <= maxCache && os.MkdirAll(dir, 0o700) == nil {
		s.prune(k)
		_ = atomicfile.Write(dir+"/"+name(key), append(cacheHead(key), data...), 0o600)
	}
}
