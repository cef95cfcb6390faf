package config

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
)

// A kind is a JSON or YAML value's type, as a message names it.
type kind string

const (
	kindNull   kind = "nothing"
	kindScalar kind = "a single value"
	kindList   kind = "a list"
	kindMap    kind = "a map"
)

// A node is a value of a JSON file or of YAML front matter. Its parts are
// worked out on demand, so keys that hold no rules cost nothing.
type node interface {
	kind() kind
	pos() rule.Pos
	text() string      // of a scalar
	items() []node     // of a list
	members() []member // of a map, as written
}

type member struct {
	name       string
	key, value node
}

// ordered returns a map's members as JavaScript sees them, and so OpenCode: a
// repeated key keeps its first place and its last value, and keys that are
// array indexes come first.
func ordered(n node) []member {
	all := n.members()
	members := all[:0]
	place := make(map[string]int, len(all))
	indexes := false
	for _, m := range all {
		if i, ok := place[m.name]; ok {
			members[i] = m
			continue
		}
		place[m.name] = len(members)
		members = append(members, m)
		indexes = indexes || arrayIndex(m.name) != math.MaxUint32
	}
	if indexes {
		slices.SortStableFunc(members, func(a, b member) int {
			return cmp.Compare(arrayIndex(a.name), arrayIndex(b.name))
		})
	}
	return members
}

// arrayIndex returns the number that a key spells, or math.MaxUint32.
func arrayIndex(key string) uint64 {
	isNumber := key != "" && '1' <= key[0] && key[0] <= '9'
	if isNumber || key == "0" {
		if n, err := strconv.ParseUint(key, 10, 32); err == nil {
			return n
		}
	}
	return math.MaxUint32
}

// fold drops the letter case and the stray spaces of a name.
func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func mistake(at node, fix, format string, args ...any) error {
	return &Error{at.pos(), fmt.Sprintf(format, args...), fix}
}
