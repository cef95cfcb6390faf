package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/leitplanke/planke/internal/rule"
)

// The limits on one file.
const (
	maxSize  = 8 << 20
	maxDepth = 100
	maxRules = 100_000
)

func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// open opens a file for reading without waiting for a FIFO's writer. Package os
// would spend several more system calls on each file, on every hook call.
func open(path string) (fd int, err error) {
	err = retry(func() error {
		fd, err = unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		return err
	})
	return fd, err
}

// ReadFile returns the bytes of a regular file within the size limit. The error
// is fs.ErrNotExist or an *Error.
func ReadFile(path string) ([]byte, error) {
	data, _, err := readFile(path)
	return data, err
}

func readFile(path string) ([]byte, stamp, error) {
	fail := func(cause, fix string) error { return &Error{rule.Pos{File: path, Line: 1, Column: 1}, cause, fix} }
	fd, err := open(path)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return nil, stamp{}, fs.ErrNotExist
	}
	var st unix.Stat_t
	if err == nil {
		defer unix.Close(fd)
		err = unix.Fstat(fd, &st)
	}
	switch {
	case err != nil:
		return nil, stat(path), fail("cannot read the file: "+err.Error(), "make it readable, or remove it")
	case st.Mode&unix.S_IFMT != unix.S_IFREG:
		if resolved(path) == os.DevNull {
			return nil, stampOf(&st), nil
		}
		return nil, stat(path), fail("this is not a regular file", "replace it with one, or remove it")
	case st.Size > maxSize:
		cause := fmt.Sprintf("the file is larger than the limit of %d MB", maxSize>>20)
		return nil, stat(path), fail(cause, "make it smaller")
	}
	data := make([]byte, st.Size)
	for done := 0; done < len(data); {
		var n int
		if err := retry(func() (err error) { n, err = unix.Read(fd, data[done:]); return }); err != nil {
			return nil, stat(path), fail("cannot read the file: "+err.Error(), "make it readable, or remove it")
		}
		if done += n; n == 0 {
			data = data[:done]
		}
	}
	return data, stampOf(&st), nil
}

// Decode returns a file's text as UTF-8, going by its byte order mark.
func Decode(data []byte) []byte {
	// These decoders replace bad input, and never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// abs resolves a path that may begin with ~/ against dir.
func (c *Config) abs(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(c.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
