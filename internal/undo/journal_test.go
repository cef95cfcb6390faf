package undo

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// The files in testdata/v1 were written by the first release with undo. They are
// never to be changed: every later release has to read them.
func TestFormatVersion1(t *testing.T) {
	state := t.TempDir()
	if err := os.CopyFS(state+"/planke/undo", os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	s := Open("/home/dev/shop", func(name string) string { return map[string]string{"XDG_STATE_HOME": state}[name] })
	h, err := s.History()
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, c := range h.Calls("one") {
		fmt.Fprintln(&got, c.Number, c.Host, c.Title(), c.Unsure, c.Undone())
		for _, item := range h.Items(c) {
			before, _ := h.Content(item.Change.Before)
			fmt.Fprintf(&got, "  %s %s %v %o %q\n", item.Verb, item, item.Lost, item.Change.Before.Mode, before)
		}
	}
	nodes, _ := s.readSnapshot("snapshot")
	each(nodes, "", func(dir string, n *node) { fmt.Fprintln(&got, dir+n.name, n.Kind, n.skipped) })
	const want = `1 claude npm test false false
  removed link true 777 "notes.md"
  changed notes.md true 644 "call the customer\n"
  moved src/a.js -> lib/a.js false 644 "a\n"
2 codex make true true
  removed run.sh true 755 "run\n"
  created new.txt false 0 ""
/home/dev/shop 2 false
/home/dev/shop/.gitignore 1 false
/home/dev/shop/lib 2 false
/home/dev/shop/lib/a.js 1 false
/home/dev/shop/node_modules 2 true
/home/dev/shop/node_modules/pad 2 true
/home/dev/shop/notes.md 1 false
/home/dev/shop/run.sh 1 false
`
	if got.String() != want {
		t.Errorf("got:\n%s", &got)
	}
}

func TestANewerStoreIsLeftAlone(t *testing.T) {
	p := newProject(t)
	p.call(nil, map[string]string{"a": "a"})
	p.must(os.WriteFile(p.path("calls/newer"), []byte("planke undo 2\n"), 0o600))
	p.must(os.WriteFile(p.path("copies/its"), []byte("content"), 0o600))
	if h, err := p.History(); !errors.Is(err, errNewer) || len(h.Calls("")) != 1 {
		t.Errorf("reading it: %v", err)
	}
	if _, err := p.tidy(); err == nil || stat(p.path("copies/its")).Kind != File {
		t.Errorf("tidying it: %v", err)
	}
}

// Wherever a journal is cut off, it holds the changes before the cut.
func TestATornJournal(t *testing.T) {
	p := newProject(t)
	p.write("a", "a")
	p.write("b", "b")
	p.call([]string{"a", "b"}, nil)
	data, err := os.ReadFile(p.path("calls/" + names(p.path("calls"))[0]))
	p.must(err)
	changes := 0
	for length := range len(data) + 1 {
		if c, whole, _ := parseCall("id", data[:length]); c != nil {
			if len(c.changes) < changes || whole > length || c.ended != (length == len(data)) {
				t.Fatalf("cut at %d: %+v", length, c)
			}
			changes = len(c.changes)
		}
	}
	if changes != 2 {
		t.Errorf("%d changes", changes)
	}
}

// FuzzRead gives the store's reader a file. Since few files have the right
// checksums, it also frames each line of the file as a record. The same bytes
// serve as a database and its log.
func FuzzRead(f *testing.F) {
	store := "testdata/v1/" + shortName("/home/dev/shop") + "/"
	for _, name := range append(names(store+"calls"), "../snapshot") {
		data, _ := os.ReadFile(store + "calls/" + name)
		f.Add(data)
		var lines [][]byte
		all, _ := records(data)
		for r := range all {
			lines = append(lines, appendPayload(nil, r))
		}
		f.Add(bytes.Join(lines, []byte("\n\n")))
	}
	s := Open("/home/dev/shop", func(string) string { return "" })
	f.Fuzz(func(t *testing.T, data []byte) {
		page := append(append([]byte(sqliteHeader+"\x02\x00"), data...), make([]byte, smallestPage)...)
		countRows(usedPages(page, data))
		framed := appendHeader(nil)
		for line := range bytes.SplitSeq(data, []byte("\n\n")) {
			framed = appendFrame(framed, line)
		}
		for _, data := range [][]byte{data, framed} {
			each(parseSnapshot(data), "", func(dir string, n *node) {
				if !isPath(strings.Replace(dir+n.name, "//", "/", 1)) {
					t.Errorf("the snapshot holds %q", dir+n.name)
				}
			})
			c, _, err := parseCall("id", data)
			if err != nil {
				continue
			}
			for _, change := range c.changes {
				if !isPath(change.Path) || strings.HasPrefix(change.Before.copy, "../") {
					t.Errorf("the call holds %+v", change)
				}
			}
			Fold(s.Items(c), 1)
		}
	})
}
