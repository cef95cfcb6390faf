package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/walk"
)

// Sources say where a [Finder] looks.
type Sources struct {
	place.Place
	Settings config.Settings
	Environ  []string
	Getenv   func(string) string

	// Exposed says that a program will run from which nothing is hidden. Other
	// projects' dotenv files and the shells' histories are then read too.
	Exposed bool

	// Reported says that no file will come to hold values without a call of
	// [Finder.Notice], so that one search is enough.
	Reported bool
}

// A Finder gathers the secret values of a project, and keeps up with the files
// that hold them. It never forgets a value. It is safe for concurrent use.
type Finder struct {
	sources      Sources
	credentials  credential.List
	userSettings []string

	noticedMu sync.Mutex // its own, so that Notice never waits for a search
	noticed   map[string]bool
	unread    []string

	mu     sync.Mutex
	repo   *git.Repo            // nil without git
	files  map[string]fileState // all that were read
	watch  []string             // those of them that are looked at before each use
	dotenv []string             // the project's own
	values []Value
	known  map[Value]bool
	set    *Set // nil if there are new values

	lookedAround bool // the files of other projects have been read

	searched time.Time     // when the latest search ended
	took     time.Duration // and how long it took
	cost     int           // and how many folders it read
	spare    int           // how many more may be read without a pause
}

// mostConfigs is how many config files a search reads, the shallowest first.
const mostConfigs = 64

// Looking for the credentials takes as long as reading so many folders.
const credentialsCost = 20

// A fileState is a file as it was last read.
type fileState struct {
	values   []Value
	size     int64
	modified time.Time
}

// NewFinder returns a finder, which searches when it is first asked.
func NewFinder(sources Sources) *Finder {
	const spareFolders = 500
	return &Finder{
		sources: sources, credentials: credential.In(sources.Home, sources.Getenv),
		userSettings: userSettings(sources.Place, sources.Getenv),
		noticed:      map[string]bool{}, files: map[string]fileState{}, known: map[Value]bool{}, spare: spareFolders,
	}
}

// Notice adds a file that a program is about to read or write, if it is of a kind
// that holds values. The file need not exist yet. Notice returns at once.
func (f *Finder) Notice(path string) {
	path = filepath.Clean(path)
	name := filepath.Base(path)
	byName := MayHoldValues(name) || handWritten(name)
	if !byName && f.credentials.Find(path) == nil {
		return
	}
	f.noticedMu.Lock()
	defer f.noticedMu.Unlock()
	if !f.noticed[path] {
		f.noticed[path], f.unread = true, append(f.unread, path)
	}
}

// Prepare makes the first search, and returns the project's dotenv files, with
// their templates.
func (f *Finder) Prepare() (dotenvFiles []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.start()
	return f.dotenv
}

// Set returns the set for the values that were found so far. Each call looks at
// the project's files again.
func (f *Finder) Set() *Set {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.update(); f.set == nil {
		f.set = NewSet(f.values)
	}
	return f.set
}

// Values returns one value for each name and place.
func (f *Finder) Values() (values []Value) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.update()
	for _, v := range f.values {
		current := v.kind != public && !v.former
		if listed := (Value{Name: v.Name, Place: v.Place}); current && !slices.Contains(values, listed) {
			values = append(values, listed)
		}
	}
	return values
}

// Hosts returns the hosts that the project's dotenv files name in a URL with a password.
func (f *Finder) Hosts() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.update()
	return credential.HostsWithPassword(slices.DeleteFunc(slices.Clone(f.watch), func(path string) bool {
		return !credential.IsDotenv(filepath.Base(path)) || credential.IsTemplate(filepath.Base(path))
	}))
}

// start makes the first search, and reports whether that was still to do.
func (f *Finder) start() bool {
	if !f.searched.IsZero() {
		return false
	}
	if f.sources.Git {
		f.repo = git.Open(f.sources.Project, f.sources.Getenv)
	}
	if f.sources.Exposed {
		f.forgetOutline() // nobody sees where the program writes
	}
	f.search()
	var environment []credential.Variable
	for _, pair := range f.sources.Environ {
		name, value, _ := strings.Cut(pair, "=")
		if !strings.HasPrefix(name, "BASH_FUNC_") && name != "PWD" && name != "OLDPWD" {
			environment = append(environment, credential.Variable{Name: name, Value: value})
		}
	}
	c := f.chooser("")
	c.settings(environment)
	f.add(c.values)
	return true
}

// update reads what has changed. A command that prints much must not spend its
// time on searches, so after the first few they get a small share of it.
func (f *Finder) update() {
	const pausePerSearch = 30
	switch first := f.start(); {
	case first, f.sources.Reported:
	case f.spare >= f.cost:
		f.spare -= f.cost
		f.search()
	case time.Since(f.searched) > pausePerSearch*f.took:
		f.search()
	}
	if f.sources.Exposed && !f.lookedAround {
		f.lookedAround = true
		for _, path := range otherProjects(f.sources.Place) {
			f.read(path)
		}
	}
	f.readNoticed()
	for _, path := range f.watch {
		f.read(path)
	}
	f.readFormer()
}

// readNoticed reads the files that Notice was given since the last time.
func (f *Finder) readNoticed() {
	const mostWatched = 4 * mostConfigs // since each is looked at before each write
	f.noticedMu.Lock()
	unread := f.unread
	f.unread = nil
	f.noticedMu.Unlock()
	for _, path := range unread {
		if slices.Contains(f.watch, path) || !f.holdsValues(path) {
			continue
		}
		if len(f.watch) < mostWatched {
			f.follow(path)
		} else {
			f.read(path)
		}
		matters := len(f.files[path].values) > 0 || credential.IsDotenv(filepath.Base(path))
		if matters && subject.Within(path, f.sources.Project) {
			f.forgetOutline() // which may lack its folder
		}
	}
}

// search reads the project's files and the credentials.
func (f *Finder) search() {
	began := time.Now()
	found := f.searchProject()
	f.dotenv = nil
	f.follow(f.sources.Start + "/.env") // the one that a command most likely writes
	configs := 0
	for _, path := range found.files {
		switch name := filepath.Base(path); {
		case credential.IsDotenv(name):
			f.follow(path)
			fallthrough
		case isDotenvExample(name):
			f.dotenv = append(f.dotenv, path)
		case configs < mostConfigs && !walk.IsManifest(name) && f.holdsValues(path):
			f.follow(path)
			configs++
		}
	}
	if found.large && !f.sources.Exposed {
		f.keepOutline(found.files)
	}
	if f.repo != nil {
		f.follow(f.repo.CommonDir + "/config") // a remote's URL may hold a token
	}
	for _, c := range f.credentials.Present() {
		reachable := len(c.Owners) > 0 || f.sources.Exposed
		if reachable && !c.Opaque {
			for _, path := range filesIn(c.Path) {
				f.read(path)
			}
		}
	}
	for _, path := range f.userSettings {
		f.read(path)
	}
	f.searched = time.Now()
	f.took, f.cost = f.searched.Sub(began), found.folders+credentialsCost
}

// follow reads a file, now and before each use.
func (f *Finder) follow(path string) {
	if !slices.Contains(f.watch, path) {
		f.watch = append(f.watch, path)
	}
	f.read(path)
}

// changed reports whether a file differs from when it was last asked about, and its size.
func (f *Finder) changed(path string) (size int64, changed bool) {
	var now fileState
	if info, err := os.Stat(path); err == nil {
		now = fileState{size: info.Size(), modified: info.ModTime()}
	}
	before := f.files[path]
	if changed = before.size != now.size || !before.modified.Equal(now.modified); changed {
		f.files[path] = now
	}
	return now.size, changed
}

// read picks the values from a file, unless it is as it was.
func (f *Finder) read(path string) {
	size, changed := f.changed(path)
	if !changed {
		return
	}
	c, state := f.chooser(path), f.files[path]
	c.file(textOf(path, size))
	state.values = c.values
	f.files[path] = state
	f.add(c.values)
}

func (f *Finder) chooser(path string) *chooser {
	return &chooser{
		place: path, mask: f.sources.Settings.Values(config.Mask), unmask: f.sources.Settings.Values(config.Unmask),
		ordinary:   []string{filepath.Base(f.sources.Project), filepath.Base(f.sources.Home)},
		onlyRandom: slices.Contains(f.userSettings, path), onlyNamed: f.isNotesOrData(path),
	}
}

func (f *Finder) add(values []Value) {
	for _, v := range values {
		if !f.known[v] {
			f.known[v], f.values, f.set = true, append(f.values, v), nil
		}
	}
}
