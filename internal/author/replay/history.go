package replay

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
)

// History reads what agents did in a project: planke's log, and the sessions in
// Claude Code's and Codex's transcripts that are not in the log.
func (r *Reader) History(project string, getenv func(string) string) error {
	sessions := map[string]bool{}
	log := &transcript{Reader: r, waiting: map[string][]Record{}}
	for e, err := range state.Open(getenv).Entries() {
		if err != nil {
			return err
		}
		if subject.Within(e.Project, project) {
			sessions[e.Session] = e.Session != ""
			if !log.entry(e.Call, logEntryOf(&e)) {
				r.Skipped++
			}
		}
	}
	log.flush()

	want := func(t *transcript) bool {
		inProject := subject.Within(t.start, project) || subject.Within(place.Resolve(t.start), project)
		return inProject && !sessions[t.session]
	}
	for _, root := range transcriptDirs(project, getenv) {
		_ = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error { // it returns no error
			if err == nil && entry.Type().IsRegular() && strings.HasSuffix(path, ".jsonl") && r.file(path, want) != nil {
				r.Skipped++
			}
			return nil
		})
	}
	return nil
}

// File reads a file as Read does.
func (r *Reader) File(path string) error { return r.file(path, func(*transcript) bool { return true }) }

func (r *Reader) file(path string, want func(*transcript) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return r.read(f, want)
}
