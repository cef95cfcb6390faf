package sandbox

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// prepare makes what the layout needs on disk, and returns the command's
// environment.
func (l *layout) prepare(level linux.Level) []string {
	if dir := state.Dir(l.getenv); dir != "" {
		_ = os.MkdirAll(approve.Folder(dir), 0o700) // what does not exist cannot be hidden
	}
	l.known.save()
	for _, dir := range l.missing {
		_ = os.MkdirAll(dir, 0o777)
	}
	if level == linux.Full {
		l.unstage()
		l.ownSSHConfig()
	}
	if name := l.req.Report; name != "" && level == linux.Landlock && withinAny(l.real(name), l.scratch) {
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
	if level == linux.Landlock && l.paths.At(level).Split(temp) && privateFolder(own) {
		env = append(slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, "TMPDIR=") }), "TMPDIR="+own)
	}
	return append(env, l.env...)
}

// ownSSHConfig replaces the files that the system's ssh_config includes with
// copies. In a user namespace root's files seem to be nobody's, and ssh would
// refuse to start.
func (l *layout) ownSSHConfig() {
	names, _ := filepath.Glob("/etc/ssh/ssh_config.d/*.conf")
	for _, name := range append(names, "/etc/crypto-policies/back-ends/openssh.config") {
		if data, err := config.ReadFile(name); err == nil && os.Geteuid() != 0 {
			l.paths = append(l.paths, linux.Path{Name: l.real(name), Access: linux.Hide, Text: string(data)})
		}
	}
}

// privateFolder makes a folder, and reports whether it is this user's alone.
func privateFolder(dir string) bool {
	_ = os.Mkdir(dir, 0o700)
	var st unix.Stat_t
	return unix.Lstat(dir, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR && int(st.Uid) == os.Geteuid()
}

// unstage makes git ignore the hidden files, or `git add -A` would stage their
// stand-ins. The list of ignored files is replaced for this command alone.
func (l *layout) unstage() {
	lists := map[string]string{}
	names := slices.Collect(maps.Keys(l.hidden))
	if strings.Contains(l.req.Command, "stash") { // which could not take these away
		names = append(names, l.untracked...)
	}
	for _, name := range names {
		repo := l.repo(filepath.Dir(name))
		if rest, ok := strings.CutPrefix(name, repo.Root+"/"); ok && !repo.Ignored(name, false) {
			quote := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
			lists[l.real(repo.CommonDir)] += "/" + quote.Replace(rest) + "\n"
		}
	}
	for dir, list := range lists {
		if l.access(dir) != linux.Write {
			continue
		}
		_ = os.Mkdir(dir+"/info", 0o777)
		exclude := dir + "/info/exclude"
		if f, err := os.OpenFile(exclude, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			f.Close()
		}
		// What a command has made of the file must not show it a secret.
		if old, err := config.ReadFile(exclude); err == nil && l.real(exclude) == exclude {
			l.paths = append(l.paths, linux.Path{Name: exclude, Access: linux.Hide, Text: strings.ReplaceAll(string(old), "\x00", "") + "\n" + list})
		}
	}
}
