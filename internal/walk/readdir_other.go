//go:build !linux

package walk

import "os"

// ReadDir calls visit for each entry of a folder, and reports whether it read them all.
func ReadDir(dir string, _ []byte, visit func(name []byte, isDir bool)) bool {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		visit([]byte(e.Name()), e.IsDir())
	}
	return err == nil
}

func keepsCtime(string) bool { return false }
