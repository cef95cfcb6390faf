// Package opencode guards OpenCode: it holds the plugin, which has no rule
// logic, and the long-lived process that the plugin asks.
package opencode

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"strings"
)

//go:embed plugin/*.ts
var sources embed.FS

const header = "// Written by planke install, and removed by planke uninstall. Do not edit.\n"

// Probe is a request that a sound process denies.
const Probe = `{"protocol":1,"op":"decide"}` + "\n"

// V1Mark shows in V1's resolved config once the plugin has loaded.
const V1Mark = "planke-probe-"

const (
	programLine  = "const program: string = "
	checksumLine = "\n// Checksum: "
)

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
	return Seal(file)
}

// Seal returns a plugin with the checksum that fits it.
func Seal(plugin []byte) []byte {
	source, _, _ := bytes.Cut(plugin, []byte(checksumLine))
	sum := fnv.New32a()
	sum.Write(source)
	return fmt.Appendf(nil, "%s%s%08x\n", source, checksumLine, sum.Sum32())
}

// Intact reports whether a plugin is as some release of planke wrote it.
func Intact(plugin []byte) bool {
	plugin = bytes.ReplaceAll(plugin, []byte("\r\n"), []byte("\n")) // as git may check it out
	return bytes.Equal(Seal(plugin), plugin)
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
