package config

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
)

// An Outline stands for a Snapshot where it is only compared. It has a digest
// in place of each block's rules, and so is quick to read however many they are.
type Outline []outlined

type outlined struct{ path, agent, name, digest string }

// Outline returns the snapshot's outline. Comments, layout and other keys
// leave no trace in it.
func (s Snapshot) Outline() Outline {
	outline := make(Outline, len(s.Blocks))
	buf := make([]byte, 0, 256)
	for i, b := range s.Blocks {
		h := sha256.New()
		add := func(fields ...string) {
			buf = appendFields(buf[:0], fields...)
			h.Write(buf)
		}
		for j := range b.Entries {
			e := &b.Entries[j]
			add(string(e.Form), e.Permission, e.Pattern, e.Action)
		}
		add("", b.Error)
		for _, path := range slices.Sorted(maps.Keys(b.Includes)) {
			add(path, b.Includes[path])
		}
		outline[i] = outlined{b.Path, b.Agent, b.Name, string(h.Sum(buf[:0]))}
	}
	return outline
}

func appendFields(buf []byte, fields ...string) []byte {
	for _, field := range fields {
		buf = append(binary.BigEndian.AppendUint32(buf, uint32(len(field))), field...)
	}
	return buf
}

// Append adds the form that ParseOutline reads to buf.
func (o Outline) Append(buf []byte) []byte {
	buf = binary.BigEndian.AppendUint32(buf, uint32(len(o)))
	for _, b := range o {
		buf = appendFields(buf, b.path, b.agent, b.name, b.digest)
	}
	return buf
}

// ParseOutline reads what Append wrote, and reports whether it was whole.
func ParseOutline(data []byte) (Outline, bool) {
	if len(data) < 4 {
		return nil, false
	}
	text, at := string(data), 4
	outline := make(Outline, 0, len(data)/64)
	for range binary.BigEndian.Uint32(data) {
		var fields [4]string
		for i := range fields {
			if len(data)-at < 4 || int(binary.BigEndian.Uint32(data[at:])) > len(data)-at-4 {
				return nil, false
			}
			end := at + 4 + int(binary.BigEndian.Uint32(data[at:]))
			fields[i], at = text[at+4:end], end
		}
		outline = append(outline, outlined{fields[0], fields[1], fields[2], fields[3]})
	}
	return outline, at == len(data)
}

// Matches reports whether the project's top-level rules, and those of the named
// agents, are the ones in the outline. It parses no other agent's file.
func (c *Config) Matches(trusted Outline, agents ...string) bool {
	same := func(files []*File, belongs func(outlined) bool) bool {
		var want Outline
		for i := range c.sources {
			s := &c.sources[i]
			for _, b := range trusted {
				if s.scope == Project && belongs(b) && s.holdsRules(b.path) {
					want = append(want, b)
				}
			}
		}
		return slices.Equal(snapshot(files).Outline(), want)
	}
	for _, name := range agents {
		blocks, _ := c.Agent(name) // an error is in its block too
		if !same(blocks, func(b outlined) bool { return name != "" && (b.agent == name || b.name == name) }) {
			return false
		}
	}
	return same(c.Files, func(b outlined) bool { return b.agent == "" })
}
