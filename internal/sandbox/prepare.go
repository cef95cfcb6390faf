package sandbox

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/session"
)

// prepare makes the folders that the plan needs, and gives the command its paths
// and its environment.
func (s *supervisor) prepare(cmd *linux.Command) {
	cmd.Env, cmd.Paths = os.Environ(), slices.Clone(s.plan.Paths)
	if !s.features.ConfinesWrites() {
		return
	}
	for _, dir := range s.plan.Private {
		_ = os.MkdirAll(dir, 0o700) // what does not exist cannot be covered
	}
	for _, dir := range s.plan.Missing {
		_ = os.MkdirAll(dir, 0o777)
	}
	if s.features.Mounts {
		cmd.Paths = append(cmd.Paths, s.sshConfigCopies()...)
	} else if name := s.policy.Request.Report; name != "" && plan.WithinAny(s.policy.Real(name), s.plan.Scratch) {
		_ = os.WriteFile(name, nil, 0o600) // the temp folder may take no new file
	}

	// A tmux that a command starts is confined like the command. Each agent of
	// each project has its own, since one would run commands for the others.
	temp := s.policy.Real(cmp.Or(s.policy.Getenv("TMPDIR"), "/tmp"))
	whose := crc32.ChecksumIEEE([]byte(s.policy.Project.Root + " " + session.Agent(s.policy.Call)))
	own := fmt.Sprintf("%s/planke-%d-%08x", temp, os.Getuid(), whose)
	unset := func(prefix string) {
		cmd.Env = slices.DeleteFunc(cmd.Env, func(v string) bool { return strings.HasPrefix(v, prefix) })
	}
	unset("TMUX")
	if strings.Contains(s.policy.Request.Command, "tmux") && privateFolder(own) {
		cmd.Env = append(cmd.Env, "TMUX_TMPDIR="+own)
	}
	if !s.features.Mounts && s.judge.enforced.Split(temp) && privateFolder(own) {
		unset("TMPDIR=")
		cmd.Env = append(cmd.Env, "TMPDIR="+own)
	}
	cmd.Env = append(cmd.Env, s.plan.Env...)
}

// sshConfigCopies returns copies of the files that the system's ssh_config
// includes. In a user namespace root's files seem to be nobody's, and ssh would
// refuse to start.
func (s *supervisor) sshConfigCopies() (copies plan.Paths) {
	names, _ := filepath.Glob("/etc/ssh/ssh_config.d/*.conf")
	for _, name := range append(names, "/etc/crypto-policies/back-ends/openssh.config") {
		if data, err := config.ReadFile(name); err == nil && os.Geteuid() != 0 {
			copies = append(copies, plan.Path{Name: s.policy.Real(name), Access: plan.Read, Copy: string(data) + "\n"})
		}
	}
	return copies
}

// privateFolder makes a folder, and reports whether it is this user's alone.
func privateFolder(dir string) bool {
	_ = os.Mkdir(dir, 0o700)
	var st unix.Stat_t
	return unix.Lstat(dir, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR && int(st.Uid) == os.Geteuid()
}
