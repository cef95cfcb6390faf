package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/session"
)

// Transcripts says how to read a host's record of past sessions. A host has either
// files of JSON lines, or a command that exports a session.
type Transcripts struct {
	// Dirs returns the folders that may hold *.jsonl files of a project's sessions.
	Dirs func(project string, getenv func(string) string) []string

	// Lines returns a function that reads the lines of one such file in turn. Kind
	// is the line's "type". It returns [ErrOtherHost] for a line that is not of this host.
	Lines func(r Recorder) func(kind string, line []byte) error

	// Export reads src if it holds exported sessions, going by its first bytes in
	// head. If not, it reads nothing and returns [ErrOtherHost].
	Export func(r Recorder, head []byte, src io.Reader) error
}

// ErrOtherHost is the error for a record that is not in a host's form.
var ErrOtherHost = errors.New("the record is not of this host")

// A Recorder is told what a transcript holds.
type Recorder interface {
	// At notes the session and its current folder, either of which may be "", and
	// reports whether to read on.
	At(session, dir string) bool

	// Use notes the calls of one use of a tool. An Answer with its ID may follow,
	// unless that is "".
	Use(id string, calls []eval.Call)

	// Answer notes what a person said to a use, or "" if nobody was asked.
	Answer(id string, outcome session.Outcome)
}

// DecodeLine decodes a line of a transcript. A field of another type is no error:
// it belongs to a kind of line that holds no call.
func DecodeLine(line []byte, into any) error { return IgnoreTypeError(json.Unmarshal(line, into)) }

// IgnoreTypeError returns nil for the error of a JSON value that has an unexpected type.
func IgnoreTypeError(err error) error {
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil
	}
	return err
}

// LastLineWith returns the last line of a running session's transcript that holds a
// piece of JSON, or nil. The same text within a string has its quotes escaped, so a
// tool's output cannot pass for it.
func LastLineWith(transcript, piece string) []byte {
	f, err := os.Open(transcript)
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil
	}
	// It is mostly near the end of a file that can be large.
	for size := int64(256 << 10); ; size *= 4 {
		start := max(0, info.Size()-size)
		tail := make([]byte, info.Size()-start)
		n, _ := f.ReadAt(tail, start)
		at := bytes.LastIndex(tail[:n], []byte(piece))
		lineStart := bytes.LastIndexByte(tail[:max(at, 0)], '\n') + 1
		whole := lineStart > 0 || start == 0
		if at >= 0 && whole {
			line, _, _ := bytes.Cut(tail[lineStart:n], []byte("\n"))
			return line
		}
		if start == 0 {
			return nil
		}
	}
}
