package secret

import (
	"bytes"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/mask"
)

// Learn takes values from the lines of a dotenv file in a command's output. It is
// for those that no file here holds: the old ones in git's diff, and those of a
// container or a server.
func (f *Finder) Learn(output []byte) {
	const most = 2000 // values, past which a set is slow to make
	for line := range bytes.Lines(output) {
		if !bytes.ContainsRune(line, '=') {
			continue
		}
		text := withoutCodes(line)
		removed := strings.HasPrefix(text, "-")
		text = strings.TrimPrefix(strings.TrimLeft(text, "+- "), "export ")
		name, _, _ := strings.Cut(text, "=")
		if name == "" || span(name, func(c byte) bool { return isUpper(c) || isDigit(c) || c == '_' }) < len(name) {
			continue
		}
		f.mu.Lock()
		f.start()
		known := slices.ContainsFunc(f.values, func(v Value) bool { return v.Name == name })
		likely := known || mask.HintOf(name) >= mask.Perhaps || strings.Contains(text, "@")
		if variables := credential.ParseDotenv(text); likely && len(variables) > 0 && len(f.values) < most {
			c := f.chooser("")
			c.onlyRandom = !known || !removed
			c.setting(name, variables[0].Value)
			f.add(c.values)
		}
		f.mu.Unlock()
	}
}

func withoutCodes(line []byte) string {
	var s Stream
	s.take(line)
	return string(s.text)
}
