package program

import (
	"strings"
)

// aws reads the file that any value may name with file:// or fileb://.
func (p *parser) aws() {
	for _, arg := range p.Args[1:] {
		for _, scheme := range []string{"file://", "fileb://"} {
			if before, file, ok := strings.Cut(arg, scheme); ok && (before == "" || strings.HasSuffix(before, "=")) {
				p.path(roleRead, file)
			}
		}
	}
}
