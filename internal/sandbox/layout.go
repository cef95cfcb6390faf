package sandbox

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/kernel"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
)

// A layout is the file system as a policy wants a command to see it.
type layout struct {
	*policy
	paths kernel.Paths

	call eval.Call
	git  *git.Repo // the project's
	home string    // with symlinks resolved

	// sealed says that the agent may not edit, so that only what git ignores can
	// change.
	sealed bool

	inlines bool // the command holds code for an interpreter

	scratch []string // temp and caches, where no rule applies
	missing []string // caches that must be made first
	listed  []string // writable by a setting
	guard   []string // where rules and hooks come from
	named   []string // outside paths that the command names and may change
	opened  []string // their folders, which are writable for their sake alone
	hidden  map[string]eval.Reason
	partial bool // the project is too large to search for all that is hidden
}

// layout works out the paths. It changes nothing.
func (p *policy) layout() *layout {
	l := &layout{policy: p, call: p.call(p.req.Callers[0]), git: p.repo(p.project.Root), hidden: map[string]eval.Reason{}}
	l.sealed = p.file(rule.Edit, p.project.Root, true).Action == rule.Deny
	if filepath.IsAbs(p.project.Home) {
		l.home = l.real(p.project.Home)
	}
	l.addScratch()
	l.addProject()
	l.addOutside()
	checks := p.rules.Current.Decide(l.call).Checks
	l.inlines = slices.ContainsFunc(checks, func(r eval.Reason) bool { return r.Permission == rule.Bash && isInline(strings.Fields(r.Subject)) })
	l.addNamed(checks)
	l.addGuard()
	if !p.lists(config.Secrets) {
		l.addSecrets()
	}
	return l
}

func (l *layout) real(abs string) string { return l.project.Resolve(abs).Real }

func (l *layout) add(name string, access kernel.Access) {
	l.paths = append(l.paths, kernel.Path{Name: name, Access: access})
}

func (l *layout) access(name string) kernel.Access { return l.paths.At(kernel.Full).Find(name).Access }

func (l *layout) inside(name string) bool { return kernel.Within(name, l.project.Root) }

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return kernel.Within(name, dir) })
}

func (l *layout) addScratch() {
	for _, dir := range slices.Concat([]string{"/tmp", "/var/tmp", "/dev/shm", l.getenv("TMPDIR")}, l.caches()) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if dir = l.real(dir); !kernel.Within(l.home, dir) || filepath.Base(dir) == "tmp" {
			l.scratch = append(l.scratch, dir)
			l.add(dir, kernel.Write)
		}
	}
	// A home folder is no temp folder, even if it lies in one.
	if l.home != "" && !l.inside(l.home) && (l.sealed || l.file(rule.ExternalDirectory, l.home, true).Action != rule.Allow) {
		l.paths = append(l.paths, kernel.Path{Name: l.home, Access: kernel.Read, Fallback: true})
	}
	for _, dir := range l.values(config.Writable) {
		path := l.project.Resolve(subject.Join(l.project.Root, l.project.ExpandHome(strings.TrimRight(dir, "*"))))
		if forbids(l.file(rule.Edit, path.Real, path.IsDir || !path.Exists)) {
			continue
		}
		if l.listed = append(l.listed, path.Real); !path.Exists {
			l.missing = append(l.missing, path.Real)
		}
		l.add(path.Real, kernel.Write)
	}
}

func (l *layout) addProject() {
	access := kernel.Write
	if l.sealed {
		access = kernel.Read
		l.seal()
	} else {
		l.add(l.project.Root, access)
	}
	// The .git file of a linked worktree says where these are, and a command can
	// rewrite that file. So the folder must point back, as git has it do.
	dir, common := l.real(l.git.Dir), l.real(l.git.CommonDir)
	if !l.inside(dir) && l.git.Owns() {
		l.add(dir, access)
		l.add(common, access)
	}
	l.protect(common + "/hooks")
}

// protect makes a path read-only within a writable folder, where the level can.
func (l *layout) protect(name string) {
	l.paths = append(l.paths, kernel.Path{Name: name, Access: kernel.Read, Pin: true, FullOnly: true})
}

// addOutside adds the places outside the project that a rule names.
func (l *layout) addOutside() {
	var places []string
	for _, r := range l.written(rule.ExternalDirectory, rule.Edit, rule.Read) {
		if r.CatchAll() {
			places = append(places, "/")
		} else {
			places = append(places, l.places(r.Pattern)...)
		}
	}
	slices.Sort(places)
	for _, place := range slices.Compact(places) {
		path := l.project.Resolve(place)
		if !path.Exists || l.inside(path.Real) {
			continue
		}
		external, edit := l.file(rule.ExternalDirectory, path.Real, path.IsDir), l.file(rule.Edit, path.Real, path.IsDir)
		read := l.file(rule.Read, path.Real, path.IsDir)
		switch {
		case forbids(external) && l.hideOutside(path, external):
		case forbids(read) && !l.lists(config.Secrets) && l.hideOutside(path, read):
		case external.Action == rule.Allow && edit.Action != rule.Deny:
			l.add(path.Real, kernel.Write)
		case forbids(edit) || forbids(external) || l.sealed || !slices.Contains(l.scratch, l.paths.At(kernel.Full).Find(path.Real).Name):
			l.paths = append(l.paths, kernel.Path{Name: path.Real, Access: kernel.Read, Fallback: true})
		}
	}
}

// places returns the files and folders at which a pattern begins to match.
func (l *layout) places(pattern string) []string {
	pattern = l.project.ExpandHome(pattern)
	if strings.HasPrefix(pattern, "../") {
		pattern = filepath.Join(l.project.Root, pattern)
	}
	if !filepath.IsAbs(pattern) {
		return nil
	}
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "**/", "*/"), "[", `\[`)
	for strings.HasSuffix(strings.TrimRight(pattern, "*"), "/") && len(pattern) > 1 {
		pattern = strings.TrimSuffix(strings.TrimRight(pattern, "*"), "/")
	}
	places, _ := filepath.Glob(pattern)
	if shallow := strings.ReplaceAll(pattern, "/*/", "/"); shallow != pattern {
		places = append(places, l.places(shallow)...)
	}
	return places
}

// addNamed adds the outside paths that the command names, which whoever let it
// run has seen. One that it only reads stays read-only.
func (l *layout) addNamed(checks []eval.Reason) {
	checked := func(permission, name string) bool {
		return slices.ContainsFunc(checks, func(r eval.Reason) bool {
			return r.Permission == permission && filepath.IsAbs(r.Subject) && l.real(r.Subject) == name
		})
	}
	for _, r := range checks {
		if r.Permission != rule.ExternalDirectory || !filepath.IsAbs(r.Subject) {
			continue
		}
		path, edited := l.project.Resolve(r.Subject), checked(rule.Edit, r.Subject)
		if !edited && checked(rule.Read, r.Subject) || l.file(rule.Edit, path.Real, path.IsDir).Action == rule.Deny ||
			l.file(rule.ExternalDirectory, path.Real, path.IsDir).Action == rule.Deny {
			continue
		}
		l.named = append(l.named, path.Real)
		// To make, remove or replace a file is to change its folder.
		dir := path.Real
		for edited && (dir == path.Real || !l.project.Resolve(dir).Exists) && dir != "/" {
			dir = filepath.Dir(dir)
		}
		if l.access(dir) == kernel.Read {
			l.opened = append(l.opened, dir)
			l.add(dir, kernel.Write)
		}
	}
}

// addGuard keeps a command from changing the rules, and from reaching whatever
// would act for it outside the sandbox.
func (l *layout) addGuard() {
	if dir := state.Dir(l.getenv); dir != "" {
		l.paths = append(l.paths, kernel.Path{Name: l.real(dir), Access: kernel.Read, Pin: true})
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
				l.paths = append(l.paths, kernel.Path{Name: path.Real, Access: kernel.Read, Pin: true, FullOnly: name == self})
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
	}
}

func (l *layout) hideSocket(name string) {
	l.paths = append(l.paths, kernel.Path{
		Name: l.real(name), Access: kernel.Hide, FullOnly: true,
		Text: "# planke hides this from commands in its sandbox, since it leads out of the sandbox.\n",
	})
}

// prepare makes what the layout needs on disk, and returns the command's
// environment.
func (l *layout) prepare(level kernel.Level) []string {
	if dir := state.Dir(l.getenv); dir != "" {
		_ = os.MkdirAll(approve.Folder(dir), 0o700) // what does not exist cannot be hidden
	}
	for _, dir := range l.missing {
		_ = os.MkdirAll(dir, 0o700)
	}
	if level == kernel.Full {
		l.unstage()
	}
	if name := l.req.Report; name != "" && level == kernel.Landlock && withinAny(l.real(name), l.scratch) {
		_ = os.WriteFile(name, nil, 0o600) // the temp folder may take no new file
	}

	// A tmux that a command starts is confined like the command. Each agent of
	// each project has its own, since one would run commands for the others.
	temp := l.real(cmp.Or(l.getenv("TMPDIR"), "/tmp"))
	own := fmt.Sprintf("%s/planke-%d-%08x", temp, os.Getuid(), crc32.ChecksumIEEE([]byte(l.project.Root+" "+session.Agent(l.call))))
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TMUX") })
	if strings.Contains(l.req.Command, "tmux") && privateFolder(own) {
		env = append(env, "TMUX_TMPDIR="+own)
	}
	if level == kernel.Landlock && l.paths.At(level).Split(temp) && privateFolder(own) {
		env = append(slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, "TMPDIR=") }), "TMPDIR="+own)
	}
	return env
}

// privateFolder makes a folder, and reports whether it is this user's alone.
func privateFolder(dir string) bool {
	_ = os.Mkdir(dir, 0o700)
	var st unix.Stat_t
	return unix.Lstat(dir, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR && int(st.Uid) == os.Geteuid()
}
