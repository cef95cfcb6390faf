package secret

// A command can take a value out of its file and leave it elsewhere: it moves
// .env, or overwrites it while a log still has the old key. Such values are kept
// with planke's state for a while, so that later calls mask them too.

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/subject"
)

// Folder is the folder in planke's state that holds former values.
const Folder = "secrets"

const (
	formerVersion = 1
	formerAge     = 30 * 24 * time.Hour
	formerCount   = 500 // for each project
)

type formerFile struct {
	Version int           `json:"version"`
	Values  []formerValue `json:"values"`
}

type formerValue struct {
	Name  string    `json:"name"`
	Place string    `json:"place"`
	Text  []byte    `json:"text"`
	Short bool      `json:"short,omitempty"`
	Left  time.Time `json:"left"`
}

func (f *Finder) formerPath() string {
	if f.sources.State == "" {
		return ""
	}
	return fmt.Sprintf("%s/%s/%.12x.json", f.sources.State, Folder, sha256.Sum256([]byte(f.sources.Project)))
}

func parseFormer(data []byte) []formerValue {
	var file formerFile
	if json.Unmarshal(data, &file) != nil || file.Version != formerVersion {
		return nil
	}
	return slices.DeleteFunc(file.Values, func(v formerValue) bool { return time.Since(v.Left) > formerAge })
}

// readFormer adds the former values, unless their file is as it was.
func (f *Finder) readFormer() {
	path := f.formerPath()
	if _, changed := f.changed(path); !changed {
		return
	}
	data, _ := os.ReadFile(path)
	unmask := f.chooser("").unmask
	for _, former := range parseFormer(data) {
		v := Value{Name: maskName(former.Name), Place: former.Place, text: string(former.Text), former: true}
		if former.Short || len(v.text) < window {
			v.kind = besideName
		}
		if v.text != "" && !named(unmask, v.Name) {
			f.add([]Value{v})
		}
	}
}

// KeepFormer stores the values that have left the project's files since the
// finder first read them.
func (f *Finder) KeepFormer() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readNoticed()
	present := map[string]bool{}
	for _, path := range f.watch {
		f.read(path)
	}
	for _, file := range f.files {
		for _, v := range file.values {
			present[v.text] = true
		}
	}
	var left []formerValue
	for _, v := range f.values {
		if !present[v.text] && !v.former && v.kind != public && subject.Within(v.Place, f.sources.Project) {
			left = append(left, formerValue{v.Name, v.Place, []byte(v.text), v.kind == besideName, time.Now()})
		}
	}
	path := f.formerPath()
	if len(left) == 0 || path == "" {
		return nil
	}
	return atomicfile.Update(path, 0o600, func(old []byte) ([]byte, error) {
		values := append(slices.DeleteFunc(parseFormer(old), func(old formerValue) bool {
			return slices.ContainsFunc(left, func(v formerValue) bool { return slices.Equal(v.Text, old.Text) })
		}), left...)
		return json.Marshal(formerFile{formerVersion, values[max(0, len(values)-formerCount):]})
	})
}
