package program

import (
	"bytes"
	_ "embed" // for the data
	"slices"
	"strings"
	"sync"
)

// The files are strings, and not an embed.FS, so that no call copies them.
var (
	//go:embed data/files.txt
	filesData string
	//go:embed data/launchers.txt
	launchersData string
	//go:embed data/git.txt
	gitData string
	//go:embed data/network.txt
	networkData string
	//go:embed data/node.txt
	nodeData string
	//go:embed data/python.txt
	pythonData string
	//go:embed data/languages.txt
	languagesData string
	//go:embed data/build.txt
	buildData string
	//go:embed data/containers.txt
	containersData string
	//go:embed data/clouds.txt
	cloudsData string
	//go:embed data/system.txt
	systemData string
)

// A table finds entries by name. Filling it reads nothing but their names,
// because a hook's process pays for that and then looks up only a few.
type table struct {
	names   []byte // every name, with a comma before and after it
	starts  []int  // where the names of each source begin
	sources []string
	found   sync.Map // name to *entry
}

var programs = sync.OnceValue(readPrograms)

func readPrograms() *table {
	t := &table{names: make([]byte, 0, 8<<10), starts: make([]int, 0, 512), sources: make([]string, 0, 512)}
	for _, data := range []string{
		filesData, launchersData, gitData, networkData, nodeData, pythonData, languagesData, buildData, containersData, cloudsData, systemData,
	} {
		for data != "" {
			var source string
			if source, data = cutEntry(data, 0); source[0] != '#' && source[0] != '\n' {
				t.add(source)
			}
		}
	}
	return t
}

// lookup returns the entry for a program, or nil. A version at the end of the
// name, as in python3.12, does not count.
func lookup(name string) *entry {
	e := programs().find(name)
	if bare := strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.-"); e == nil && bare != name {
		return programs().find(bare)
	}
	return e
}

// cutEntry cuts text after its first line and the lines indented below it.
func cutEntry(text string, depth int) (first, rest string) {
	end := 0
	for {
		n := strings.IndexByte(text[end:], '\n')
		if n < 0 {
			return text, ""
		}
		end += n + 1
		if next := text[end:]; len(next) <= depth || next[depth] != '\t' || strings.Count(next[:depth], "\t") < depth {
			return text[:end], next
		}
	}
}

// heading returns the names that a line of the data begins with, or "" if it continues an entry.
func heading(line string) string {
	line = strings.TrimLeft(line, "\t")
	if end := strings.IndexByte(line, ' '); end > 0 && line[end-1] == ':' {
		return line[:end-1]
	}
	return ""
}

func (t *table) add(source string) {
	start := len(t.names)
	t.starts, t.sources = append(t.starts, start), append(t.sources, source)
	t.names = append(append(append(t.names, ','), heading(source)...), ',')
	for i, c := range t.names[start:] {
		if c == '|' {
			t.names[start+i] = ','
		}
	}
}

// find returns the entry of that name, or nil. A nil table has none.
func (t *table) find(name string) *entry {
	if t == nil || name == "" {
		return nil
	}
	if e, ok := t.found.Load(name); ok {
		return e.(*entry)
	}
	at := bytes.Index(t.names, []byte(","+name+","))
	if at < 0 {
		return nil
	}
	next, _ := slices.BinarySearch(t.starts, at+1)
	source := t.sources[next-1]
	for aliases := range strings.SplitSeq(heading(source), ",") {
		if names := strings.Split(aliases, "|"); slices.Contains(names, name) {
			e, _ := t.found.LoadOrStore(strings.Clone(name), newEntry(names, source))
			return e.(*entry)
		}
	}
	return nil
}

// complete returns the only entry with a name that short abbreviates, or nil.
// Each part between colons may be cut short, as in d:m:m.
func (t *table) complete(short string) *entry {
	if t == nil || short == "" || len(short) > len(t.names) {
		return nil
	}
	var found *entry
	parts := strings.Split(short, ":")
	for name := range strings.SplitSeq(string(t.names), ",") {
		if name != "" && name[0] == short[0] && slices.EqualFunc(strings.Split(name, ":"), parts, strings.HasPrefix) {
			e := t.find(name)
			if found != nil && found.names[0] != e.names[0] {
				return nil
			}
			found = e
		}
	}
	return found
}
