// Package replay judges the calls that agents really made, and proposes the
// rules that would have spared the most prompts.
package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// maxLine is the longest line that is read. A longer one is skipped.
const maxLine = 16 << 20

// An Answer is what a person said to a call.
type Answer uint8

// The answers.
const (
	Unanswered Answer = iota
	Approved
	Rejected
)

// A Record is one call that an agent made.
type Record struct {
	eval.Call
	Start  string       // the folder that its session began in, if known
	Was    *rule.Action // what planke said at the time, if known
	Answer Answer
}

// An OnConnection gets each host that a running command asked to reach.
type OnConnection func(host string, answer Answer)

// A Reader hands each call of its sources to Yield, and holds few at a time.
type Reader struct {
	Yield func(Record)

	Connection OnConnection // may be nil
	Skipped    int          // the lines that could not be read
}

// Read reads a Claude Code or Codex transcript, an OpenCode session export,
// planke's log, or calls in the form of check --jsonl.
func (r *Reader) Read(src io.Reader) error {
	return r.read(src, func(*transcript) bool { return true })
}

// read stops once want rejects what is known of the transcript.
func (r *Reader) read(src io.Reader, want func(*transcript) bool) error {
	in := bufio.NewReaderSize(transform.NewReader(src, unicode.BOMOverride(transform.Nop)), 64<<10)
	head, _ := in.Peek(256) // an error comes back with the first line
	t := &transcript{Reader: r, want: want, waiting: map[string][]Record{}}
	defer t.flush()
	if t.export(head, in) {
		return nil
	}
	for !t.unwanted {
		line, err := text.ReadLine(in, maxLine+1)
		if len(line) > maxLine || !t.line(line) {
			r.Skipped++
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// A row has the fields of every kind of line.
type row struct {
	// check --jsonl and the log; or just a command and a cwd
	eval.Call
	Command string
	logEntry

	// a host's transcript
	Type, Cwd string
}

// line reports whether it could read a line.
func (t *transcript) line(line []byte) bool {
	if len(bytes.TrimSpace(line)) == 0 {
		return true
	}
	var row row
	if host.DecodeLine(line, &row) != nil {
		return false
	}
	switch {
	case row.Outcome != "":
		return t.entry(row.Call, row.logEntry)
	case row.Tool != "" && row.Input != nil:
		t.Yield(Record{Call: row.Call, Start: row.Dir})
	case row.Type == "" && row.Command != "":
		dir := cmp.Or(row.Dir, row.Cwd)
		t.Yield(Record{Call: eval.Call{Tool: rule.Bash, Input: map[string]any{"command": row.Command}, Dir: dir}, Start: dir})
	case row.Type != "":
		return t.hostLine(row.Type, line)
	default:
		return false
	}
	return true
}
