//go:build !linux

package sandbox

// readDir visits nothing, since there is no sandbox here to plan for.
func readDir(string, []byte, func(name []byte, isDir bool)) bool { return false }

func keepsCtime(string) bool { return false }
