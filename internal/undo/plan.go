package undo

import (
	"cmp"
	"maps"
	"slices"

	"github.com/leitplanke/planke/internal/subject"
)

// A Choice says what an undo or a redo is to take back.
type Choice struct {
	Session string
	Call    *Call    // one call; without it, the latest that has something to take back
	All     bool     // all of the session's calls, or all of its undos
	Paths   []string // only these files and folders, as [Resolve] gives them
	Force   bool     // also the files that somebody has changed since
}

// A Plan is the steps that take some calls back.
type Plan struct {
	Calls []*Call // oldest first

	history *History
	role    Role
	choice  Choice
	steps   []*step // by path, so a folder comes before what it holds
	byPath  map[string]*step
	halted  map[string]bool // the paths that an interrupted undo or redo was at

	leftovers map[string]bool // the files that it may have staged
}

// A step brings one path from its present state to another.
type step struct {
	path     string
	from, to State
	spans    []span   // what the calls did to it, oldest first
	calls    []string // the ids of the calls whose changes it reverses
	family   []*step  // the steps of a database's files, which go together

	left     string // why it is not taken
	partly   bool   // an earlier change stays, since somebody changed the file in between
	needless bool   // the path is in that state already
	inTheWay bool   // it has to go before other steps can be taken
	cleared  bool   // what was in its way has gone
	source   string // where a folder that is not kept has to be moved back from
}

func (s *step) taken() bool { return s.left == "" && !s.needless }

// Why a file is left that [Choice.Force] would restore.
const (
	ChangedSince   = "changed since"
	ChangedBetween = "changed between two calls, so only the later one is taken back"
)

// silently is the reason for leaving what no user would ask about.
const silently = "-"

// PlanUndo returns the plan for an undo, which has no calls if there is nothing to undo.
func (h *History) PlanUndo(choice Choice) *Plan {
	return h.choose(Undo, choice, h.filter(func(c *Call) bool { return c.Session == choice.Session && !c.reverses() }))
}

// PlanRedo returns the plan that reverses the session's latest undo.
func (h *History) PlanRedo(choice Choice) *Plan {
	return h.choose(Redo, choice, h.filter(func(c *Call) bool { return c.Session == choice.Session && c.Role == Undo }))
}

func (h *History) choose(role Role, choice Choice, calls []*Call) *Plan {
	switch {
	case choice.Call != nil:
		return h.plan(role, choice, []*Call{choice.Call})
	case choice.All:
		return h.plan(role, choice, calls)
	}
	for i, c := range slices.Backward(calls) {
		// What an undo has left is not offered again, unless the user now insists.
		forced := choice.Force && h.lastTarget(c)
		insists := forced || len(choice.Paths) > 0
		// A server that only adds to its log is not what the user wants to take back.
		harmless := c.Role == Background && !slices.ContainsFunc(c.changes, func(c *Change) bool { return c.Lost })
		passedOver := !insists && (c.attempted || harmless)
		if passedOver || c.Undone() {
			continue
		}
		first := i // an undo that was interrupted and the one that finished it are one
		for first > 0 && role == Redo && !calls[first-1].ended {
			first--
		}
		if p := h.plan(role, choice, calls[first:i+1]); len(p.Calls) > 0 {
			return p
		}
	}
	return &Plan{}
}

// lastTarget reports whether the latest undo or redo was aimed at a call.
func (h *History) lastTarget(call *Call) bool {
	reversals := h.filter((*Call).reverses)
	return len(reversals) > 0 && slices.Contains(reversals[len(reversals)-1].targets, call.id)
}

func (h *History) plan(role Role, choice Choice, calls []*Call) *Plan {
	p := &Plan{history: h, role: role, choice: choice, byPath: map[string]*step{}}
	p.halted, p.leftovers = h.halted()
	databases := map[string]bool{}
	for _, call := range calls {
		for _, c := range call.changes {
			if c.Before.database || c.After.database {
				databases[c.Path] = true
			}
		}
	}
	members := func(path string) []string {
		if database := familyOf(path); databases[database] {
			return family(database)
		}
		return []string{path}
	}
	spans := map[string][]span{}
	for _, call := range calls {
		involved := false
		for _, c := range call.changes {
			paths := members(c.Path)
			earlier := spans[paths[0]]
			counted := len(earlier) > 0 && earlier[len(earlier)-1].ids[0] == call.id
			if c.differs && !c.Undone && !counted && p.wants(c) {
				spans[paths[0]] = append(earlier, call.span(paths))
				involved = true
			}
		}
		if involved {
			p.Calls = append(p.Calls, call)
		}
	}
	h.addPackedSpans(spans)
	now := view{}
	for path, list := range spans {
		p.addSteps(members(path), list, now)
	}
	p.addMoves(now)
	p.checkGit(now)
	p.steps = slices.SortedFunc(maps.Values(p.byPath), func(a, b *step) int { return cmp.Compare(a.path, b.path) })
	p.separateCases()
	p.checkContent()
	p.checkFolders(now)
	if len(p.Items()) == 0 {
		return &Plan{}
	}
	return p
}

// halted returns the paths of the undos and redos that were interrupted since the
// last one that was not, and the files that they may have staged.
func (h *History) halted() (paths, staged map[string]bool) {
	paths, staged = map[string]bool{}, map[string]bool{}
	for _, c := range slices.Backward(h.filter((*Call).reverses)) {
		if c.ended {
			break
		}
		for path := range c.byPath {
			paths[path], staged[c.staged(path)] = true, true
		}
	}
	return paths, staged
}

// wants reports whether a change is among the chosen paths, or removed a folder
// on the way to one.
func (p *Plan) wants(c *Change) bool {
	return len(p.choice.Paths) == 0 || slices.ContainsFunc(p.choice.Paths, func(path string) bool {
		onTheWay := c.Before.Kind == Folder && c.After.Kind != Folder && subject.Within(path, c.Path)
		return subject.Within(c.Path, path) || familyOf(c.Path) == path || onTheWay
	})
}

// Items returns what the plan does, beginning with what it leaves. Once the plan
// has been applied, they say what it did.
func (p *Plan) Items() (items []Item) {
	whole := func(dir string) bool {
		head := p.byPath[dir+"/HEAD"]
		return head != nil && head.from.Kind != head.to.Kind
	}
	for _, s := range p.steps {
		dir, name := splitGit(s.path)
		inPassing := dir != "" && (gitLabel(name) == "" || cmp.Or(s.to.Kind, s.from.Kind) == Folder)
		comesBack := s.taken() && s.from.Size < s.to.Size
		unnamed := inPassing && !comesBack
		if unnamed || s != s.family[0] {
			continue
		}
		item := p.history.describe(s.path, s.from, s.to, whole)
		if item.Verb == Removed {
			item.Verb = Remove
		} else {
			item.Verb = Restore
		}
		switch {
		case s.needless && !s.partly, s.left == silently:
			continue
		case s.left != "":
			item.Verb, item.Why = Leave, s.left
		case s.partly:
			item.Verb, item.Why = Leave, ChangedBetween
		}
		items = append(items, item)
	}
	return arrange(items)
}
