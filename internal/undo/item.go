package undo

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/subject"
)

// A Verb says what became of an item.
type Verb string

// What a call did, and then what a plan does.
const (
	Removed Verb = "removed"
	Changed Verb = "changed"
	Moved   Verb = "moved"
	Created Verb = "created"

	Restore Verb = "restore"
	Remove  Verb = "remove"
	Leave   Verb = "leave"
)

// An Item is a change as a user sees it: a file, an empty folder, a whole
// database, or something of git's, such as a branch.
type Item struct {
	Verb   Verb   `json:"action"`
	Name   string `json:"name"`         // from the project's root, or what git calls it
	To     string `json:"to,omitempty"` // the name that a file was moved to
	Path   string `json:"path"`
	Git    bool   `json:"git,omitempty"`
	Lost   bool   `json:"lost,omitempty"` // git could not restore it
	Undone bool   `json:"undone,omitempty"`
	Why    string `json:"why,omitempty"` // it is left, or cannot be brought back

	Files  int     `json:"-"` // how many items [Fold] has made this one of
	Change *Change `json:"-"` // nil in a plan
}

// String returns the item's name as it stands in a list.
func (item Item) String() string {
	name := item.Name
	if item.To != "" {
		name += " -> " + item.To
	}
	if item.Files > 1 {
		name += fmt.Sprintf(" (%d files)", item.Files)
	}
	return name
}

// Short returns a path from the project's root, or from the home folder.
func (s *Store) Short(path string) string {
	if name, ok := strings.CutPrefix(path, s.Project+"/"); ok {
		return name
	}
	if home := place.Home(s.getenv); home != "" && home != "/" && subject.Within(path, home) {
		return "~" + path[len(home):]
	}
	return path
}

// shows reports whether a change is worth telling a user.
func (c *Call) shows(change *Change) bool {
	dir, name := splitGit(change.Path)
	if dir == "" || !change.differs {
		return c.counts(change)
	}
	if change.Before.Kind != File && change.After.Kind != File {
		return false
	}
	forgets := (isObject(name) || isLog(name)) && change.After.Size < change.Before.Size
	return gitLabel(name) != "" || forgets
}

// describe returns the item for a path that goes from one state to another. For
// a file of git's, whole says whether its repository comes or goes with it.
func (s *Store) describe(path string, from, to State, whole func(dir string) bool) Item {
	item := Item{Verb: Changed, Name: s.Short(path), Path: path}
	switch {
	case !from.exists():
		item.Verb = Created
	case !to.exists():
		item.Verb = Removed
	}
	dir, name := splitGit(path)
	if dir == "" {
		if cmp.Or(to.Kind, from.Kind) == Folder {
			item.Name += "/"
		}
		return item
	}
	item.Git = true
	if whole(dir) {
		item.Name, item.Path = "git repository "+s.Short(dir), dir
		return item
	}
	item.Name = s.gitName(dir, name)
	if label := gitLabel(name); !strings.Contains(label, " ") || label == "remote branches" {
		item.Verb = Changed
	}
	return item
}

func (s *Store) gitName(dir, name string) string {
	label := "git " + cmp.Or(gitLabel(name), "history")
	if dir != s.Project+"/.git" && subject.Within(dir, s.Project) {
		label += " in " + s.Short(dir)
	}
	return label
}

// Items returns what a call did, beginning with what git could not restore.
func (s *Store) Items(call *Call) []Item {
	whole := func(dir string) bool {
		head := call.byPath[dir+"/HEAD"]
		return head != nil && head.differs && head.Before.Kind != head.After.Kind
	}
	moved, arrived := call.moved(), map[*Change]bool{}
	for from, to := range moved {
		if !inGit(from.Path) && from.After.Kind == Absent && to.Before.Kind == Absent {
			arrived[to] = true
		} else {
			delete(moved, from)
		}
	}
	var items []Item
	for _, c := range call.changes {
		if !call.shows(c) || arrived[c] {
			continue
		}
		main := call.main(c)
		item := s.describe(main.Path, main.Before, main.After, whole)
		item.Lost, item.Undone, item.Change = c.Lost, c.Undone, main
		if err := s.holds(c.Before); err != nil {
			item.Why = err.Error()
		}
		dir, name := splitGit(c.Path)
		switch {
		case moved[c] != nil:
			item.Verb, item.To = Moved, s.Short(moved[c].Path)
		case dir == "" || whole(dir):
		case name == stashLog && c.Lost:
			item.Verb = Removed
		case len(c.lostRefs) > 0:
			for _, ref := range c.lostRefs {
				item.Verb, item.Name = Removed, s.gitName(dir, ref)
				items = append(items, item)
			}
		case isRef(name) && c.After.Kind == Absent && c.After.exists(): // it was packed
			item.Verb, item.Name = Changed, s.gitName(dir, "packed-refs")
		}
		items = append(items, item)
	}
	return arrange(items)
}

// arrange sorts items by how much they matter. It drops repeats, and the folders
// that only came or went with what they hold.
func arrange(items []Item) []Item {
	order := []Verb{Leave, Removed, Changed, Moved, Created, Restore, Remove}
	rank := func(item Item) int {
		rank := slices.Index(order, item.Verb) * 2
		if item.Git != item.Lost { // a lost branch or repository matters most, and git's other changes least
			rank++
		}
		if item.Lost {
			rank -= 2 * len(order)
		}
		return rank
	}
	slices.SortStableFunc(items, func(a, b Item) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name))
	})
	parents, seen := map[string]bool{}, map[string]bool{}
	for _, item := range items {
		for _, name := range [...]string{item.Name, item.To} {
			if item.Git {
				name = strings.TrimPrefix(name, "git repository ")
			}
			for dir := folderOf(name); dir != "" && !parents[dir]; dir = folderOf(dir) {
				parents[dir] = true
			}
		}
	}
	return slices.DeleteFunc(items, func(item Item) bool {
		implied := parents[item.Name] && item.Verb != Changed
		isGitFolder := item.Name == ".git/" || strings.HasSuffix(item.Name, "/.git/")
		repeat := seen[item.Name]
		seen[item.Name] = true
		return implied || isGitFolder || repeat
	})
}

// folderOf returns the folder of an item's name with its slash, or "".
func folderOf(name string) string {
	dir, _ := filepath.Split(strings.TrimSuffix(name, "/"))
	return dir
}

// Fold shortens a list to about limit items, by naming folders in place of the
// files to which the same has happened in them. Deep folders are folded first.
func Fold(items []Item, limit int) []Item {
	deepest := 0
	for _, item := range items {
		deepest = max(deepest, strings.Count(item.Name, "/"))
	}
	for depth := deepest; depth > 0 && len(items) > limit; depth-- {
		var folded []Item
		at := map[Item]int{}
		for _, item := range items {
			parts := strings.SplitAfterN(item.Name, "/", depth+1)
			if item.Git || len(parts) <= depth {
				folded = append(folded, item)
				continue
			}
			key := Item{Verb: item.Verb, Lost: item.Lost, Undone: item.Undone, Why: item.Why}
			key.Name = strings.Join(parts[:depth], "")
			if to, sameName := strings.CutSuffix(item.To, parts[depth]); sameName {
				key.To = to
			}
			if i, ok := at[key]; ok {
				key.Files = max(folded[i].Files, 1) + max(item.Files, 1)
				folded[i] = key
			} else {
				at[key] = len(folded)
				folded = append(folded, item)
			}
		}
		items = folded
	}
	return items
}
