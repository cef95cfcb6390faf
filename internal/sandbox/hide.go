package sandbox

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/text"
)

// The search for files to hide runs before every command, so it has limits.
const (
	projectLimit = 500_000 // entries
	outsideLimit = 3_000   // entries, for each folder that a search starts from
	outsideDepth = 2       // levels below the home folder and the project's parent
	manyFiles    = 200     // more than these are hidden by their folder, if they can be
)

// dependencies reports whether a folder holds other people's code, or git's. A
// rule about such a folder is there to save the model's attention, the folder
// holds most of a project's files, and nothing works with it hidden.
func dependencies(dir string, name []byte) bool {
	switch string(name) {
	case ".git", "node_modules", "site-packages", "__pycache__":
		return true
	case "target": // Cargo's
		return unix.Access(dir+"/target/CACHEDIR.TAG", unix.F_OK) == nil
	}
	return false
}

// finish searches around the project, and hides what was found but for the files
// that git tracks: git would see those as changed, and shows them anyway.
func (s *search) finish() {
	l := s.layout
	near := []string{l.home, filepath.Dir(l.project.Root)}
	for _, dir := range slices.Compact(near) {
		if dir != "" && dir != "/" && !slices.Contains(l.scratch, dir) {
			s.in(dir, outsideDepth)
		}
	}
	far := slices.Clone(l.named)
	for _, r := range l.written(rule.ExternalDirectory, rule.Read) {
		if !r.CatchAll() {
			far = append(far, l.places(subject.FixedPrefix(r.Pattern))...)
		}
	}
	slices.Sort(far)
	for _, dir := range slices.Compact(far) {
		if dir = l.real(dir); !l.inside(dir) && !system(dir) && !slices.Contains(l.scratch, dir) && l.access(dir) != linux.Hide {
			s.in(dir, math.MaxInt)
		}
	}

	paths, folders := l.paths.At(linux.Full), map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(s.found)) {
		dir := filepath.Dir(name)
		if _, known := folders[dir]; !known {
			folders[dir] = len(s.found) > manyFiles && l.hideFolder(dir)
		}
		if !folders[dir] && paths.Find(name).Access != linux.Hide && !l.repo(dir).Tracked(name) {
			l.hide(name, s.found[name])
		}
	}
}

// clues returns, for each rule that denies reading, a piece of text that every
// path it matches must hold. Looking for these is far quicker than matching.
func (l *layout) clues() [][]byte {
	clues := [][]byte{[]byte(".env")}
	for _, r := range l.written(rule.Read) {
		if r.Action == rule.Deny && !r.CatchAll() {
			pieces := strings.FieldsFunc(l.project.ExpandHome(r.Pattern), func(r rune) bool { return strings.ContainsRune(`*?/\`, r) })
			pieces = slices.DeleteFunc(pieces, func(piece string) bool { return piece == "." || piece == ".." })
			clues = append(clues, bytes.ToLower([]byte(append([]string{""}, pieces...)[len(pieces)])))
		}
	}
	slices.SortFunc(clues, bytes.Compare)
	return slices.CompactFunc(clues, bytes.Equal)
}

// A search collects the files that may not be read.
type search struct {
	*layout
	clues [][]byte

	mu    sync.Mutex
	found map[string]eval.Reason
}

func (l *layout) newSearch() *search {
	return &search{layout: l, clues: l.clues(), found: map[string]eval.Reason{}}
}

func (s *search) suspect(name []byte) bool {
	var buf [256]byte
	lower := append(buf[:0], name...)
	for i, c := range lower {
		if c >= 0x80 {
			lower = bytes.ToLower(name)
			break
		} else if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	for _, clue := range s.clues {
		if bytes.Contains(lower, clue) {
			return true
		}
	}
	return false
}

// in searches outside the project.
func (s *search) in(root string, depth int) {
	walk(root, depth, outsideLimit, nil, func(dir string) visitor {
		if dir == s.project.Root {
			return nil
		}
		return s.enter(dir)
	})
}

// listings returns the project's folders as far as this search and a seal need them.
func (s *search) listings() *listings {
	return openListings(state.Open(s.getenv), s.project.Root, fmt.Sprintf("%q", s.clues), func(dir string) func([]byte) bool {
		suspectDir := s.suspect([]byte(dir))
		return func(name []byte) bool { return suspectDir || s.suspect(name) || manifest(name) }
	})
}

func (s *search) enter(dir string) visitor {
	suspectDir := s.suspect([]byte(dir))
	return func(name []byte, isDir bool) bool {
		if !isDir && (suspectDir || s.suspect(name)) {
			s.check(subject.Join(dir, string(name)))
		}
		return isDir && !dependencies(dir, name)
	}
}

func (s *search) check(name string) {
	r := s.file(rule.Read, name, false)
	if !forbids(r) || guarded(r) && filepath.Base(name) == "go.env" { // part of Go itself
		return
	}
	if path := s.project.Resolve(name); path.Exists && !path.IsDir && !subject.Device(path.Real) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.found[path.Real] = r
	}
}

// hideFolder hides a folder as a whole if a rule takes in all that it holds.
func (l *layout) hideFolder(dir string) bool {
	r := l.file(rule.Read, dir, true)
	if !forbids(r) || subject.Within(l.project.Root, dir) || l.repo(dir).TracksIn(dir) {
		return false
	}
	for _, allow := range l.written(rule.Read) {
		if allow.Action != rule.Deny && !allow.CatchAll() && allow.Pos.String() != r.Source &&
			l.project.Pattern(allow.Pattern, false).MatchBy(rule.Overlap, dir+"/*") {
			return false
		}
	}
	l.hide(dir, r)
	return true
}

// system reports whether no program could run with a folder hidden.
func system(dir string) bool {
	return slices.Contains([]string{
		"/", "/bin", "/dev", "/etc", "/lib", "/lib64", "/nix", "/opt", "/proc", "/run", "/sbin", "/sys",
		"/usr", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local", "/usr/sbin", "/usr/share", "/var",
	}, dir)
}

// hideOutside hides a place outside the project, and reports whether it could.
func (l *layout) hideOutside(path subject.Path, r eval.Reason) bool {
	if system(path.Real) || slices.Contains(l.scratch, path.Real) || !path.IsDir && l.repo(filepath.Dir(path.Real)).Tracked(path.Real) {
		return false
	}
	l.hide(path.Real, r)
	if !subject.Within(l.home, path.Real) {
		return true
	}
	// With the home folder go the user's tools, which the rule is not about.
	tools := []string{".gitconfig", ".config/git", ".rustup", ".pyenv", ".asdf", ".local/lib", ".local/share/mise", ".claude/shell-snapshots"}
	for _, dir := range filepath.SplitList(l.getenv("PATH")) {
		if prefix := filepath.Dir(dir); filepath.Base(dir) == "bin" && len(prefix) > len(l.home+"/.local/") {
			dir = prefix
		}
		tools = append(tools, dir)
	}
	for _, tool := range tools {
		if tool = l.real(subject.Join(l.home, tool)); tool != l.home && subject.Within(tool, l.home) && !l.inside(tool) {
			l.add(tool, linux.Read)
		}
	}
	return true
}

// hide puts a comment in a file's place, which whatever loads a .env passes over.
func (l *layout) hide(name string, r eval.Reason) {
	l.hidden[name] = r
	l.paths = append(l.paths, linux.Path{
		Name: name, Access: linux.Hide, FullOnly: l.inside(name) || !l.project.Resolve(name).IsDir,
		Text: fmt.Sprintf("# planke hides this from commands in its sandbox, by %s. It is not really empty.\n# %s\n",
			text.Escape(cite(r)), l.advice(config.Secrets, "commands that need it")),
	})
}
