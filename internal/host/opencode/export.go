package opencode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
)

// An exportInfo begins what OpenCode prints for a session. Of each pair of fields
// here and in exportMessage, the first is V1's and the second V2's.
type exportInfo struct {
	Directory string
	Location  struct{ Directory string }
}

type exportMessage struct {
	Info           struct{ Agent string }
	Agent          string
	Parts, Content []struct {
		Type, Tool, Name string
		State            struct{ Input host.Object }
	}
}

// readExports reads one export after another, a message at a time. Damage ends
// it, since JSON has no lines to go on from.
func readExports(r host.Recorder, head []byte, src io.Reader) error {
	banner, rest, _ := bytes.Cut(head, []byte("{"))
	if !bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"info"`)) {
		return host.ErrOtherHost
	}
	_, err := io.CopyN(io.Discard, src, int64(len(banner)))
	var info exportInfo
	for dec := json.NewDecoder(src); err == nil; {
		var token json.Token
		switch token, err = dec.Token(); {
		case errors.Is(err, io.EOF):
			return nil
		case token == "info":
			info = exportInfo{}
			err = dec.Decode(&info)
		case token == "messages":
			for _, err = dec.Token(); err == nil && dec.More(); {
				var m exportMessage
				if err = host.IgnoreTypeError(dec.Decode(&m)); err == nil {
					r.Use("", m.calls(cmp.Or(info.Directory, info.Location.Directory)))
				}
			}
		}
	}
	return err
}

func (m *exportMessage) calls(dir string) (calls []eval.Call) {
	version := 1
	if m.Parts == nil {
		version = 2
	}
	for _, part := range append(m.Parts, m.Content...) {
		if tool := cmp.Or(part.Tool, part.Name); part.Type == "tool" && hasEffect(tool) {
			call, _ := translate(version, tool, part.State.Input)
			call.Agent, call.Dir = cmp.Or(m.Info.Agent, m.Agent), dir
			calls = append(calls, call)
		}
	}
	return calls
}
