package program

import (
	"bytes"
	_ "embed" // for the data
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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
	//go:embed data/databases.txt
	databasesData string
	//go:embed data/system.txt
	systemData string
	//go:embed data/media.txt
	mediaData string
)

// A table finds entries by name. Filling it reads nothing but their names,
// because a hook's process pays for that and then looks up only a few.
type table struct {
	names []byte // every name, with a comma before and after it
	rows  []row
	found sync.Map // name to *entry
}

// A row is the text of one entry.
type row struct {
	source string
	start  int // of its names in the table's
}

// A catalog has a table for each file of the data, which it reads only once a
// name is not found in the files before it.
type catalog struct {
	files [13]struct {
		once sync.Once
		table
	}
	found  sync.Map // name to *entry, which is nil for some names that have none
	misses atomic.Int64
}

// maxMisses bounds the names without an entry that a long-lived process remembers.
const maxMisses = 4096

var programs catalog

// file returns the table of a file. Those of the commonest programs come first.
func (c *catalog) file(i int) *table {
	f := &c.files[i]
	f.once.Do(func() {
		data := [len(c.files)]string{
			gitData, filesData, launchersData, nodeData, pythonData, networkData, languagesData, buildData,
			containersData, cloudsData, databasesData, systemData, mediaData,
		}[i]
		for data != "" {
			var source string
			if source, data = cutEntry(data, 0); source[0] != '#' && source[0] != '\n' {
				f.add(source)
			}
		}
	})
	return &f.table
}

// find returns the entry of that name, or nil.
func (c *catalog) find(name string) *entry {
	if e, ok := c.found.Load(name); ok {
		return e.(*entry)
	}
	for i := range c.files {
		if e := c.file(i).read(name); e != nil {
			return keep(&c.found, name, e)
		}
	}
	if len(name) < 256 && c.misses.Add(1) < maxMisses {
		keep(&c.found, name, nil)
	}
	return nil
}

func keep(found *sync.Map, name string, e *entry) *entry {
	kept, _ := found.LoadOrStore(strings.Clone(name), e)
	return kept.(*entry)
}

// lookup returns the entry for a program, or nil. A version at the end of the
// name, as in python3.12, does not count, nor does the g that GNU's programs have on a Mac.
func lookup(name string) *entry {
	e := programs.find(name)
	if bare := strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.-"); e == nil && bare != name {
		return programs.find(bare)
	}
	if bare, ok := strings.CutPrefix(name, "g"); e == nil && ok {
		if e := programs.find(bare); e != nil && e.add&gnu != 0 && e.add&(Utility|Transparent) != 0 {
			return e
		}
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
		if next := text[end:]; len(next)-len(strings.TrimLeft(next, "\t")) <= depth {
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
	if t.names == nil { // room for most, since growing costs a new process more than the rest
		t.names, t.rows = make([]byte, 0, 512), make([]row, 0, 32)
	}
	start := len(t.names)
	t.rows = append(t.rows, row{source, start})
	t.names = append(append(append(t.names, ','), heading(source)...), ',')
	for i, c := range t.names[start:] {
		if c == '|' {
			t.names[start+i] = ','
		}
	}
}

// find returns the entry of that name, or nil. A nil table has none.
func (t *table) find(name string) *entry {
	if t == nil {
		return nil
	}
	if e, ok := t.found.Load(name); ok {
		return e.(*entry)
	}
	if e := t.read(name); e != nil {
		return keep(&t.found, name, e)
	}
	return nil
}

// read parses the entry of that name, if there is one.
func (t *table) read(name string) *entry {
	at := bytes.Index(t.names, []byte(","+name+","))
	if at < 0 {
		return nil
	}
	next, _ := slices.BinarySearchFunc(t.rows, at+1, func(r row, at int) int { return r.start - at })
	source := t.rows[next-1].source
	for aliases := range strings.SplitSeq(heading(source), ",") {
		if names := strings.Split(aliases, "|"); slices.Contains(names, name) {
			return newEntry(names, source)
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
		if strings.HasPrefix(name, short[:1]) && slices.EqualFunc(strings.Split(name, ":"), parts, strings.HasPrefix) {
			e := t.find(name)
			if found != nil && found.names[0] != e.names[0] {
				return nil
			}
			found = e
		}
	}
	return found
}
