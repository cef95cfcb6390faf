package replay

import (
	"bufio"
	"encoding/json"
	"io"
)

// This file serves read.go until it calls hostLine and export.

type claudeBlock = json.RawMessage

type codexItem = json.RawMessage

func (t *transcript) claude(row *row) bool {
	line, _ := json.Marshal(row)
	return t.hostLine(row.Type, line)
}

func (t *transcript) codex(kind string, p *codexItem) bool {
	line, _ := json.Marshal(map[string]any{"payload": p})
	return t.hostLine(kind, line)
}

func (r *Reader) readExports(src io.Reader) {
	in := bufio.NewReader(src)
	head, _ := in.Peek(256)
	(&transcript{Reader: r, waiting: map[string][]Record{}}).export(head, in)
}
