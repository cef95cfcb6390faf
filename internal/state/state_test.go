package state

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/session"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *Store { return &Store{filepath.Join(t.TempDir(), "planke")} }

func bash(command string) Entry {
	return Entry{Call: eval.Call{Tool: "bash", Input: map[string]any{"command": command}}}
}

func grant(pattern string) func(*Session) {
	return func(s *Session) { s.Grant("build", session.Grant{Permission: "bash", Pattern: pattern}) }
}

func commands(entries []Entry) (list []string) {
	for _, e := range entries {
		list = append(list, e.Input["command"].(string))
	}
	return list
}

func logged(t *testing.T, s *Store) (entries []Entry) {
	t.Helper()
	for e, err := range s.Entries() {
		must(t, err)
		entries = append(entries, e)
	}
	return entries
}

func TestParallelWritersLoseNothing(t *testing.T) {
	s := newStore(t)
	var wg sync.WaitGroup
	for i := range session.MaxHistory {
		wg.Go(func() {
			for _, err := range []error{
				s.UpdateSession("s", grant(strconv.Itoa(i))),
				s.UpdateHistory("s", "", "build", func(h *session.History) { h.Add(session.Step{Hash: uint64(i)}) }),
				s.Log(bash("ls")),
			} {
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	got, err := s.Session("s")
	must(t, err)
	must(t, s.UpdateHistory("s", "", "build", func(h *session.History) {
		if n := session.MaxHistory; len(*h) != n || len(got.Grants) != n || len(logged(t, s)) != n {
			t.Errorf("got %d steps, %d grants and %d entries, want %d", len(*h), len(got.Grants), len(logged(t, s)), n)
		}
	}))
	must(t, filepath.WalkDir(s.dir, func(path string, d fs.DirEntry, _ error) error {
		info, err := d.Info()
		if err == nil && info.Mode()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestKilledWriterLeavesStateReadable(t *testing.T) {
	if dir := os.Getenv("WRITE_UNTIL_KILLED"); dir != "" {
		s := &Store{dir}
		for i := 0; ; i++ {
			must(t, s.UpdateSession("s", grant(strconv.Itoa(i%20))))
			must(t, s.UpdateHistory("s", "", "build", func(h *session.History) { h.Add(session.Step{}) }))
			must(t, s.Log(bash(strings.Repeat("x", 9000))))
			os.Stdout.WriteString(".")
		}
	}
	s := newStore(t)
	for i := range 20 {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "WRITE_UNTIL_KILLED="+s.dir)
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		_, err = out.Read(make([]byte, 1))
		must(t, err)
		time.Sleep(time.Duration(i) * 97 * time.Microsecond)
		must(t, cmd.Process.Kill())
		_ = cmd.Wait() // it was killed

		if got, err := s.Session("s"); err != nil || len(got.Grants) == 0 {
			t.Fatalf("got %+v, %v", got, err)
		}
		must(t, s.UpdateHistory("s", "", "build", func(h *session.History) {
			if len(*h) <= i {
				t.Errorf("the history has %d steps after %d runs", len(*h), i+1)
			}
		}))
		must(t, s.Log(bash("next")))
		if last, err := s.Tail(1).Next(); err != nil || !slices.Equal(commands(last), []string{"next"}) {
			t.Fatalf("the entry after the kill is lost: %v", err)
		}
	}
	must(t, s.UpdateSession("s", grant("last")))
	if files, _ := os.ReadDir(s.path("sessions")); len(files) != 2 { // the record and the lock
		t.Errorf("got %v", files)
	}
}

func TestDamagedRecord(t *testing.T) {
	for _, tt := range []struct {
		text, want string
		mode       fs.FileMode
		mends      bool
	}{
		{"", "is damaged; remove it", 0o600, true},
		{`{"version":1,"key":"s","value":{"auto":true,"grants":[{"perm`, "is damaged", 0o600, true},
		{`{"version":1,"key":"s","value":{"auto":true,"grants":7}}`, "is damaged", 0o600, true},
		{`{"version":1,"key":"s","value":{"auto":true}}`, "others can write", 0o666, true},
		{`{"version":3,"key":"s","value":[]}`, "newer planke", 0o600, false},
	} {
		s := newStore(t)
		must(t, s.UpdateSession("s", grant("a")))
		path := s.recordPath(sessions(), "s")
		must(t, os.WriteFile(path, []byte(tt.text), 0))
		must(t, os.Chmod(path, tt.mode))
		_, mode, err := s.Recall("/p", "s")
		if mode != session.Off || err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: got %v, %v", tt.text, mode, err)
		}
		err = s.UpdateSession("s", grant("b"))
		if got, _ := s.Session("s"); (err == nil) != tt.mends || (len(got.Grants) == 1) != tt.mends || got.Auto != nil {
			t.Errorf("%s: after an update: %+v, %v", tt.text, got, err)
		}
	}
}

func TestHistoriesAreCapped(t *testing.T) {
	s := newStore(t)
	for i := range histories().max + 10 {
		must(t, s.UpdateHistory(strconv.Itoa(i), "", "build", func(*session.History) {}))
	}
	if files, _ := os.ReadDir(s.path("history")); len(files) > histories().max {
		t.Errorf("got %d files", len(files))
	}
}

func TestLogRotatesUnderFollower(t *testing.T) {
	s := newStore(t)
	f := s.Tail(2)
	defer f.Close()
	next := func(want ...string) {
		t.Helper()
		if got, err := f.Next(); err != nil || !slices.Equal(commands(got), want) {
			t.Errorf("got %q, %v, want %q", commands(got), err, want)
		}
	}
	fill := func() { must(t, os.Truncate(s.logPath(0), maxLog)) }
	next()
	must(t, s.Log(bash("a")))
	next("a")
	for _, command := range []string{"b", "c", "d"} {
		must(t, s.Log(bash(command)))
		fill()
	}
	must(t, s.Log(bash("e")))
	next("b", "c", "d", "e")
	next()
	fill()
	must(t, s.Log(bash("f")))
	if got := commands(logged(t, s)); !slices.Equal(got, []string{"c", "d", "e", "f"}) {
		t.Errorf("the log holds %q", got)
	}
	f = s.Tail(2)
	next("e", "f")
}

func TestTornLineCostsNoOther(t *testing.T) {
	s := newStore(t)
	must(t, os.MkdirAll(s.dir, 0o700))
	must(t, os.WriteFile(s.logPath(0), []byte(`{"version":1,"to`), 0o600))
	must(t, s.Log(bash("ls")))
	if got := commands(logged(t, s)); !slices.Equal(got, []string{"ls"}) {
		t.Errorf("got %q", got)
	}
}

func TestLogHoldsNoSecret(t *testing.T) {
	s := newStore(t)
	for tool, input := range map[string]map[string]any{
		"bash":      {"command": "K=hunter2 login $K", "description": "hunter2"},
		"write":     {"filePath": "a", "content": "hunter2"},
		"patch":     {"patchText": "*** Begin Patch\n*** Add File: a\n+hunter2\n*** End Patch"},
		"webfetch":  {"url": "https://h/?k=hunter2"},
		"demo_echo": {"text": "hunter2"},
	} {
		e := Entry{Call: eval.Call{Tool: tool, Input: input}}
		if tool == "bash" {
			e.Reasons = []eval.Reason{{Subject: "login hunter2", Always: "login hunter2 *"}}
		}
		must(t, s.Log(e))
	}
	data, err := os.ReadFile(s.logPath(0))
	if err != nil || strings.Contains(string(data), "hunter2") || !strings.Contains(string(data), "Add File: a") {
		t.Errorf("got %s, %v", data, err)
	}
}

func FuzzHistory(f *testing.F) {
	f.Add(encodeHistory(session.History{{Hash: 1, Routes: 3, Stamp: 2}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		h := decodeHistory(data)
		h.Add(session.Step{Hash: 1, Routes: 1})
		if again := decodeHistory(encodeHistory(h)); !slices.Equal(again, h) {
			t.Errorf("%v came back as %v", h, again)
		}
	})
}
