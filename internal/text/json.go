package text

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ParseJSON decodes a call that another program sends. Names match exactly and
// may not repeat, so that planke sees the same call as whoever runs it. Half of a
// surrogate pair, which JavaScript writes, becomes U+FFFD.
func ParseJSON(data []byte, into any) error {
	err := json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return errors.New(strings.TrimPrefix(syntax.Error(), "jsontext: "))
	}
	return err
}
