package opencode

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/leitplanke/planke/internal/host"
)

//go:embed plugin/*.ts
var sources embed.FS

const (
	header       = "// Written by planke install, and removed by planke uninstall. Do not edit.\n"
	programLine  = "const program: string = "
	sandboxLine  = "const sandbox: boolean = "
	checksumLine = "\n// Checksum: "

	// v1Mark shows in V1's resolved config once the plugin has loaded.
	v1Mark = "planke-probe-"
)

// plugin returns the plugin for an entry as one file.
func plugin(e host.Entry) []byte {
	quoted, _ := json.Marshal(e.Program) // a string always encodes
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
			case strings.HasPrefix(line, sandboxLine):
				line = fmt.Sprint(sandboxLine, e.Sandbox, "\n")
			case !strings.HasPrefix(line, "export default"):
				line = strings.TrimPrefix(line, "export ")
			}
			file = append(file, line...)
		}
	}
	return withChecksum(file)
}

// withChecksum returns a plugin with the checksum that fits it.
func withChecksum(plugin []byte) []byte {
	source, _, _ := bytes.Cut(plugin, []byte(checksumLine))
	sum := fnv.New32a()
	sum.Write(source)
	return fmt.Appendf(nil, "%s%s%08x\n", source, checksumLine, sum.Sum32())
}

// pluginFile is the format of the plugin, which planke writes whole.
type pluginFile struct{}

func (f pluginFile) Parts() []host.Part { return []host.Part{f} }

func (pluginFile) Find(_ string, content []byte) (e host.Entry, err error) {
	_, rest, _ := strings.Cut(string(content), "\n"+programLine)
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&e.Program) // or the file is not planke's
	e.Sandbox = bytes.Contains(content, []byte("\n"+sandboxLine+"true"))
	return e, nil
}

// Intact reports whether a plugin is as some release of planke wrote it.
func (pluginFile) Intact(content []byte) bool {
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) // as git may check it out
	return bytes.Equal(withChecksum(content), content)
}

// Probe sends a request that names no folder, which a sound process denies.
func (pluginFile) Probe(e host.Entry) error {
	return host.WantDeny(`{"protocol":1,"op":"decide"}`+"\n", e.Program, "hook", "opencode")
}

func (f pluginFile) With(path string, old []byte, e host.Entry) ([]byte, error) {
	if found, _ := f.Find(path, old); len(old) > 0 && found.Program == "" {
		return nil, fmt.Errorf("%s is not planke's plugin; move it away", path)
	}
	return plugin(e), nil
}

func (f pluginFile) Without(path string, old []byte) ([]byte, error) {
	if found, _ := f.Find(path, old); found.Program == "" {
		return old, nil
	}
	return nil, nil
}
