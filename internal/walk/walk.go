// Package walk reads large trees of folders quickly.
package walk

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/leitplanke/planke/internal/subject"
)

// A Visitor is called for each entry of one folder, and reports whether to enter
// it. name is valid only during the call.
type Visitor func(name []byte, isDir bool) bool

// Tree reads root and the folders below it, each with the Visitor that enter
// returns for it, unless that is nil. It goes level by level on every processor,
// and starts no folder past depth levels or limit entries. It reports whether it
// stayed within the limit. known may be nil.
func Tree(root string, depth, limit int, known *Listings, enter func(dir string) Visitor) bool {
	var seen atomic.Int64
	for level := []string{root}; len(level) > 0 && depth > 0; depth-- {
		var (
			next  []string
			mu    sync.Mutex
			taken atomic.Int64
			wg    sync.WaitGroup
		)
		work := func() {
			var buf [32 << 10]byte
			var found []string
			for i := taken.Add(1); i <= int64(len(level)) && seen.Load() <= int64(limit); i = taken.Add(1) {
				dir, count := level[i-1], 0
				visit := enter(dir)
				if visit == nil {
					continue
				}
				known.read(dir, buf[:], func(name []byte, isDir bool) {
					if count++; visit(name, isDir) && isDir {
						found = append(found, subject.Join(dir, string(name)))
					}
				})
				seen.Add(int64(count))
			}
			mu.Lock()
			defer mu.Unlock()
			next = append(next, found...)
		}
		const foldersPerWorker = 16
		for range min(runtime.GOMAXPROCS(0)-1, len(level)/foldersPerWorker) {
			wg.Go(work)
		}
		work()
		wg.Wait()
		level = next
	}
	return seen.Load() <= int64(limit)
}

// IsManifest reports whether a file's name marks the folder of a package.
func IsManifest(name string) bool {
	switch name {
	case "package.json", "pyproject.toml", "setup.py", "requirements.txt", "Cargo.toml", "go.mod", "pom.xml",
		"build.gradle", "build.gradle.kts", "composer.json", "Gemfile", "mix.exs", "Makefile", "CMakeLists.txt":
		return true
	}
	return strings.HasSuffix(name, ".csproj")
}
