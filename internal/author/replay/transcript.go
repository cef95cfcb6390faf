package replay

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/all"
	"github.com/leitplanke/planke/internal/session"
)

// maxWaiting bounds the calls that are held back until their answer is read.
const maxWaiting = 256

// A transcript is the state of reading one file. It is a [host.Recorder].
type transcript struct {
	*Reader
	want     func(*transcript) bool
	unwanted bool

	session, start string
	waiting        map[string][]Record
	hosts          []func(kind string, line []byte) error // a reader for each host
}

// At notes where the session is, and reports whether to read on.
func (t *transcript) At(session, cwd string) bool {
	t.session = cmp.Or(t.session, session)
	if t.start == "" && cwd != "" {
		t.start = cwd
		t.unwanted = !t.want(t)
	}
	return !t.unwanted
}

func (t *transcript) wait(id string, records ...Record) {
	if len(t.waiting) == maxWaiting {
		t.flush()
	}
	t.answer(id, Unanswered)
	t.waiting[id] = records
}

// answer reports whether a call was waiting for it.
func (t *transcript) answer(id string, a Answer) bool {
	records, ok := t.waiting[id]
	for _, r := range records {
		r.Answer = a
		t.Yield(r)
	}
	delete(t.waiting, id)
	return ok
}

func (t *transcript) flush() {
	for _, id := range slices.Sorted(maps.Keys(t.waiting)) {
		t.answer(id, Unanswered)
	}
}

// Use holds the calls back until their answer is read, unless none will come.
func (t *transcript) Use(id string, calls []eval.Call) {
	var records []Record
	for _, call := range calls {
		records = append(records, Record{Call: call, Start: cmp.Or(t.start, call.Dir)})
	}
	if t.wait(id, records...); id == "" {
		t.answer(id, Unanswered)
	}
}

// Answer hands over the calls that waited for it.
func (t *transcript) Answer(id string, outcome session.Outcome) {
	t.answer(id, map[session.Outcome]Answer{session.Once: Approved, session.Rejected: Rejected}[outcome])
}

// hostLine reads a line of a host's transcript, and reports whether it could. One
// that no host knows is of a kind that holds no call.
func (t *transcript) hostLine(kind string, line []byte) bool {
	if t.hosts == nil {
		for _, source := range transcripts() {
			if source.Lines != nil {
				t.hosts = append(t.hosts, source.Lines(t))
			}
		}
	}
	for _, read := range t.hosts {
		if err := read(kind, line); !errors.Is(err, host.ErrOtherHost) {
			return err == nil
		}
	}
	return true
}

// export reads exported sessions, and reports whether src holds those.
func (t *transcript) export(head []byte, src io.Reader) bool {
	for _, source := range transcripts() {
		if source.Export == nil {
			continue
		}
		if err := source.Export(t, head, src); !errors.Is(err, host.ErrOtherHost) {
			if err != nil {
				t.Skipped++
			}
			return true
		}
	}
	return false
}

// transcriptDirs returns the folders that may hold transcripts of a project.
func transcriptDirs(project string, getenv func(string) string) (dirs []string) {
	for _, source := range transcripts() {
		if source.Dirs != nil {
			dirs = append(dirs, source.Dirs(project, getenv)...)
		}
	}
	return dirs
}

func transcripts() (sources []*host.Transcripts) {
	for _, h := range all.Hosts() {
		if h.Transcripts != nil {
			sources = append(sources, h.Transcripts)
		}
	}
	return sources
}
