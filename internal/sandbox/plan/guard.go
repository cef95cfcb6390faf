package plan

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/secret"
	"github.com/leitplanke/planke/internal/subject"
)

// addGuard keeps a command from changing the rules, and from reaching whatever
// would act for it outside the sandbox.
func (l *planner) addGuard() {
	l.addState()
	self, _ := os.Executable()
	l.Guard = append(l.current.Guarded(), self)
	var inside []subject.Path
	for _, name := range l.Guard {
		if !exists(name) {
			continue
		}
		switch path := l.Project.Resolve(name); {
		case !l.Inside(path.Real):
			if name == self || l.File(rule.Edit, path.Real, path.IsDir).Action == rule.Deny {
				l.Paths = append(l.Paths, Path{Name: path.Real, Access: Read, Pin: true, NeedsMount: name == self})
			}
		case path.IsDir:
			entries, _ := os.ReadDir(path.Real)
			for _, e := range entries {
				inside = append(inside, l.Project.Resolve(subject.Join(path.Real, e.Name())))
			}
		default:
			inside = append(inside, path)
		}
	}
	l.protectUntracked(inside)
	for _, name := range l.waysOut() {
		if filepath.IsAbs(name) && exists(name) {
			l.hideSocket(name)
		}
	}
}

// addState makes planke's state read-only, and hides the console's socket and
// the folders that hold copies of secrets.
func (l *planner) addState() {
	if l.Rules.State == "" {
		return
	}
	dir := l.Real(l.Rules.State)
	l.Paths = append(l.Paths, Path{Name: dir, Access: Read, Pin: true})
	l.Private = []string{dir + "/undo", dir + "/" + secret.Folder}
	for _, name := range l.Private {
		l.Paths = append(l.Paths, Path{Name: name, Access: Hide, NeedsMount: true})
	}
	l.Private = append(l.Private, approve.Folder(dir))
	l.hideSocket(approve.Folder(dir))
}

// waysOut returns the sockets through which a command could type into the console
// or start a program outside.
func (l *planner) waysOut() []string {
	runtime := l.Getenv("XDG_RUNTIME_DIR")
	tmux, _, _ := strings.Cut(l.Getenv("TMUX"), ",")
	return []string{
		tmux, cmp.Or(l.Getenv("TMUX_TMPDIR"), "/tmp") + "/tmux-" + strconv.Itoa(os.Getuid()),
		l.Getenv("SCREENDIR"), "/run/screen", l.home + "/.screen", runtime + "/zellij", runtime + "/wezterm",
		strings.TrimPrefix(l.Getenv("KITTY_LISTEN_ON"), "unix:"), l.Getenv("NVIM"),
		runtime + "/systemd/private", runtime + "/bus", "/run/systemd/private",
		"/run/WSL", l.Getenv("WSL_INTEROP"), // these start Windows programs
	}
}

// protectUntracked protects the files of the guard in the project. One that git
// tracks must follow a checkout, and trust keeps it from loosening anything.
func (l *planner) protectUntracked(paths []subject.Path) {
	var guarded []string
	for _, path := range paths {
		if r := l.File(rule.Edit, path.Real, path.IsDir); Forbids(r) && r.Guarded() {
			guarded = append(guarded, path.Real)
		}
	}
	l.Untracked = l.git.Untracked(guarded)
	for _, name := range l.Untracked {
		l.protect(name)
	}
}

func (l *planner) hideSocket(name string) {
	l.Paths = append(l.Paths, Path{Name: l.Real(name), Access: Hide, Socket: true, NeedsMount: true})
}
