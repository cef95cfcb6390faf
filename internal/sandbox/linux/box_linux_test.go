//go:build amd64 || arm64

package linux

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/sandbox/plan"
)

func TestMain(m *testing.M) {
	Init()
	switch append(os.Args, "")[1] {
	case "box":
		os.Exit(runBox(os.Args[2], os.Args[3]))
	case "blind":
		runtime.LockOSThread()
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		refuse := when(unix.BPF_JEQ, unix.SYS_PROCESS_VM_READV, ret(unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM)))
		_, _ = seccomp(filter(refuse), 0)
		b, _ := Open()
		fmt.Print(b.Supervised())
		b.Close()
		return
	case "newer":
		fd, _ := unix.Openat2(unix.AT_FDCWD, "a", &unix.OpenHow{Flags: unix.O_WRONLY})
		_ = unix.Fchmod(fd, 0o600)
		_ = unix.Fchmodat(unix.AT_FDCWD, "a", 0o644, unix.AT_SYMLINK_NOFOLLOW) // which takes fchmodat2
		return
	case "type":
		fmt.Println(unix.IoctlSetPointerInt(1, unix.TIOCSTI, 'o'))
		return
	}
	m.Run()
}

// A recorder prints what it is asked about the folder "seen", and refuses only
// what is named "refused". So whatever else fails, the kernel stopped.
type recorder struct{ root string }

func unlessRefused(name string) Verdict {
	if filepath.Base(name) == "refused" {
		return Verdict{Wait: Refuse}
	}
	return Verdict{}
}

func (recorder) Exec(_ Process, argv []string) Verdict       { return unlessRefused(argv[len(argv)-1]) }
func (recorder) Signal(Process, int, syscall.Signal) Verdict { return Refuse() }

func (r recorder) Read(_ Process, name string) Verdict {
	switch filepath.Base(name) {
	case "given":
		f, _ := os.Open(r.root + "/private/key")
		return Verdict{File: f}
	case ".env": // which root could open in spite of its mode
		return Refuse()
	}
	return unlessRefused(name)
}

func (r recorder) Change(_ Process, changes []Change) Verdict {
	for _, c := range changes {
		if name, ok := strings.CutPrefix(c.Path, r.root+"/project/seen/"); ok {
			fmt.Println([]string{"create", "modify", "remove", "move", "chmod"}[c.Op], name, c.Dir)
		}
	}
	return unlessRefused(changes[len(changes)-1].Path)
}

func runBox(root, script string) int {
	b, err := Open()
	if err != nil || !b.Mounts || !b.Supervised() {
		fmt.Print("unavailable: ", b, err)
		return 0
	}
	defer b.Close()
	err = b.Start(Command{Program: "/bin/sh", Args: []string{"sh", "-c", script}, Env: os.Environ(), Paths: plan.Paths{
		{Name: root + "/project", Access: plan.Write},
		{Name: root + "/project/.env", Access: plan.Hide},
		{Name: root + "/project/.git/hooks", Access: plan.Read, Pin: true},
		{Name: root + "/project/missing", Access: plan.Read},
		{Name: root + "/private", Access: plan.Hide},
		{Name: root + "/private/but/this", Access: plan.Write},
	}}, Streams{}, recorder{root}, nil)
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return b.Wait().ExitStatus()
}

func TestBox(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct{ name, script, want string }{
		{"write inside", "echo a >new && cat new", "a"},
		{"write outside", "cd ../outside; echo a >file || chmod 777 file || touch file || cat file", "old"},
		{"write through the supervisor", "cd ../outside; echo a >/proc/$PPID/root$PWD/file || cat file", "old"},
		{"hidden file", "cat .env || echo no", "no"},
		{"hidden file by a symlink", "ln -s .env link && cat link; test -s link || echo no", "no"},
		{"hidden file moved, linked or unmounted", "mv .env a || ln .env b || umount .env || echo no", "no"},
		{"hidden file through the supervisor's root", "cat /proc/$PPID/root$PWD/.env || echo no", "no"},
		{"hidden folder", "cd ../private && ! cat key && ! touch new && echo no", "no"},
		{"a file from the judge", "cat given", "old"},
		{"through /proc", "cd seen; :>/proc/self/cwd/a; :>/proc/$$/root$PWD/a; exec 3<.; rm /dev/fd/3/a",
			"create a false\nmodify a false\nremove a false"},
		{"refused signal", "sleep 0.1 & kill $! || echo no", "no"},
		{"newer calls", "cd seen; :>a; " + self + " newer", "create a false\nmodify a false\nchmod a false\nchmod a false"},
		{"path in a hidden folder", "cd ../private/but/this && echo a >>file && cat file", "old\na"},
		{"read-only folder", "touch .git/hooks/new || mv .git moved || { touch .git/new && echo no; }", "no"},
		{"refused exec", "/bin/echo refused || /bin/echo fine", "fine"},
		{"refused change", "mkdir refused || touch refused || mv seen refused || ls", "seen"},
		{"missing program", "./none refused; echo $?", "127"},
		{"words that are not UTF-8", "printf %s '\xff'", "\xff"},
		{"typing into a terminal", self + " type", "operation not permitted"},
		{"exec after the command has ended", "(sleep 0.1; /bin/echo refused || /bin/echo late) &", "late"},
		{
			"changes", "cd seen; mkdir d; mkdir d; :>d/a; :>>d/a; ln -s d/a l; :>l; mv d e; rm l none; cat e/a",
			"create d true\ncreate d/a false\nmodify d/a false\ncreate l false\nmodify d/a false\n" +
				"move d true\ncreate e true\nremove l false",
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			root, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			setup := exec.Command("sh", "-c", `mkdir -p project/.git/hooks project/seen outside private/but/this &&
				for f in project/.env outside/file private/key private/but/this/file; do echo old >$f; done`)
			setup.Dir = root
			if err := setup.Run(); err != nil {
				t.Fatal(err)
			}
			cmd := exec.Command(self, "box", root, tt.script)
			cmd.Dir = filepath.Join(root, "project")
			var stderr strings.Builder
			cmd.Stderr = &stderr
			out, err := cmd.Output()
			got := strings.TrimSpace(string(out))
			if strings.HasPrefix(got, "unavailable") {
				t.Skip(got)
			}
			if err != nil || got != tt.want {
				t.Errorf("got %q, %v, want %q\n%s", got, err, tt.want, &stderr)
			}
		})
	}
}

func TestBlind(t *testing.T) {
	if out, err := exec.Command("/proc/self/exe", "blind").Output(); string(out) != "false" {
		t.Errorf("the box claims to see without process_vm_readv: %s, %v", out, err)
	}
}
