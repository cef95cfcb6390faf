package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
)

// addGuard keeps a command from changing the rules, and from reaching whatever
// would act for it outside the sandbox.
func (l *layout) addGuard() {
	if dir := state.Dir(l.getenv); dir != "" {
		l.paths = append(l.paths, linux.Path{Name: l.real(dir), Access: linux.Read, Pin: true})
		l.hideSocket(approve.Folder(dir))
	}
	self, _ := os.Executable()
	for _, name := range append(l.rules.Current.Guarded(), self) {
		if l.guard = append(l.guard, name); unix.Access(name, unix.F_OK) != nil {
			continue
		}
		switch path := l.project.Resolve(name); {
		case !l.inside(path.Real):
			if name == self || l.file(rule.Edit, path.Real, path.IsDir).Action == rule.Deny {
				l.paths = append(l.paths, linux.Path{Name: path.Real, Access: linux.Read, Pin: true, FullOnly: name == self})
			}
		case path.IsDir:
			entries, _ := os.ReadDir(path.Real)
			for _, e := range entries {
				l.protectUntracked(l.project.Resolve(subject.Join(path.Real, e.Name())))
			}
		default:
			l.protectUntracked(path)
		}
	}

	// Through these, a command could type into the console or start a program
	// outside.
	uid, runtime := strconv.Itoa(os.Getuid()), l.getenv("XDG_RUNTIME_DIR")
	tmux, _, _ := strings.Cut(l.getenv("TMUX"), ",")
	for _, name := range []string{
		tmux, cmp.Or(l.getenv("TMUX_TMPDIR"), "/tmp") + "/tmux-" + uid, l.getenv("SCREENDIR"), "/run/screen", l.home + "/.screen",
		runtime + "/systemd/private", runtime + "/bus", runtime + "/zellij", runtime + "/wezterm", "/run/systemd/private",
		strings.TrimPrefix(l.getenv("KITTY_LISTEN_ON"), "unix:"), l.getenv("NVIM"),
	} {
		if filepath.IsAbs(name) && l.project.Resolve(name).Exists {
			l.hideSocket(name)
		}
	}
}

// protectUntracked protects a file of the guard in the project. One that git
// tracks must follow a checkout, and trust keeps it from loosening anything.
func (l *layout) protectUntracked(path subject.Path) {
	if guarded(l.file(rule.Edit, path.Real, path.IsDir)) && !l.git.Tracked(path.Real) && !l.git.TracksIn(path.Real) {
		l.protect(path.Real)
		l.untracked = append(l.untracked, path.Real)
	}
}

func (l *layout) hideSocket(name string) {
	l.paths = append(l.paths, linux.Path{
		Name: l.real(name), Access: linux.Hide, FullOnly: true,
		Text: "# planke hides this from commands in its sandbox, since it leads out of the sandbox.\n",
	})
}
