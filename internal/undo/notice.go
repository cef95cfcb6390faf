package undo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
)

// notice returns the line for a call that destroyed what git could not restore,
// or what could not be kept.
func (r *Recorder) notice(call *Call) string {
	if call.reverses() {
		return ""
	}
	var unkept []Item
	for _, c := range call.changes {
		if c.differs && r.holds(c.Before) != nil {
			unkept = append(unkept, Item{Name: r.Short(c.Path), Path: c.Path})
		}
	}
	switch {
	case len(unkept) > 0 && r.failure != nil:
		return fmt.Sprintf("%s could not be kept, and undo cannot bring it back: %s.", sentence(unkept), r.failure)
	case len(unkept) > 0:
		return fmt.Sprintf("%s could not be kept, and undo cannot bring it back.", sentence(unkept))
	case r.unwalked:
		return fmt.Sprintf("this call cannot be undone: %s.", r.failure)
	}
	// Replacing a part of a file is what an edit is for.
	lost := slices.DeleteFunc(r.Items(call), func(item Item) bool {
		edited := item.Verb != Removed && call.Tool != rule.Bash && call.Tool != rule.Write
		return !item.Lost || edited
	})
	if len(lost) == 0 {
		return ""
	}
	var parts []string
	for _, verb := range [...]Verb{Removed, Changed} {
		if some := slices.DeleteFunc(slices.Clone(lost), func(item Item) bool { return item.Verb != verb }); len(some) > 0 {
			parts = append(parts, map[Verb]string{Removed: "removed ", Changed: "overwrote "}[verb]+sentence(some))
		}
	}
	return "this call " + strings.Join(parts, " and ") + ", which git cannot restore. The user can, with `planke undo`."
}

// sentence names the first few of some items.
func sentence(items []Item) string {
	const shown = 3
	items = Fold(items, shown)
	var list []string
	for _, item := range items[:min(len(items), shown)] {
		list = append(list, item.String())
	}
	if more := len(items) - shown; more > 0 {
		list = append(list, fmt.Sprintf("%d more", more))
	}
	return strings.Join(list, ", ")
}
