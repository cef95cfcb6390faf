// Package opencode guards OpenCode: it holds the plugin, which has no rule
// logic, and the long-lived process that the plugin asks.
package opencode

import (
	"embed"
	"encoding/json"
	"strings"
)

//go:embed plugin/*.ts
var sources embed.FS

const header = "// Written by planke install, and removed by planke uninstall. Do not edit.\n"

// Probe is a request that a sound process denies.
const Probe = `{"protocol":1,"op":"decide"}` + "\n"

// V1Mark shows in V1's resolved config once the plugin has loaded.
const V1Mark = "planke-probe-"

const programLine = "const program: string = "

// Plugin returns the plugin as one file that starts the given program.
func Plugin(program string) []byte {
	quoted, _ := json.Marshal(program) // a string always encodes
	file := []byte(header)
	for _, name := range []string{"client", "v1", "v2", "index"} {
		source, _ := sources.ReadFile("plugin/" + name + ".ts") // embedded
		file = append(file, '\n')
		for line := range strings.Lines(string(source)) {
			switch {
			case strings.HasPrefix(line, "import ") && strings.Contains(line, `"./`):
				continue
			case strings.HasPrefix(line, programLine):
				line = programLine + string(quoted) + "\n"
			case !strings.HasPrefix(line, "export default"):
				line = strings.TrimPrefix(line, "export ")
			}
			file = append(file, line...)
		}
	}
	return file
}

// Program returns the program that an installed plugin starts, or "".
func Program(plugin []byte) string {
	_, rest, _ := strings.Cut(string(plugin), "\n"+programLine)
	var program string
	if json.NewDecoder(strings.NewReader(rest)).Decode(&program) != nil {
		return ""
	}
	return program
}
