//go:build amd64 || arm64

package linux

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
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
		listener, _ := installFilter(append(append([]unix.SockFilter{load(nrOffset)}, refuse...), ret(unix.SECCOMP_RET_ALLOW)))
		unix.Close(listener)
		b, _ := Open()
		fmt.Print(b.Level != None && !b.Blind)
		b.Close()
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

func (recorder) Exec(_ Process, argv []string) bool { return argv[len(argv)-1] != "refused" }

func (r recorder) Change(_ Process, c Change) bool {
	if name, ok := strings.CutPrefix(c.Path, r.root+"/project/seen/"); ok {
		fmt.Println([]string{"create", "modify", "remove", "move"}[c.Op], name, c.Dir)
	}
	return filepath.Base(c.Path) != "refused"
}

func runBox(root, script string) int {
	b, err := Open()
	if err != nil || b.Level != Full || b.Blind {
		fmt.Print("unavailable: ", b, err)
		return 0
	}
	defer b.Close()
	err = b.Start(Plan{Program: "/bin/sh", Args: []string{"sh", "-c", script}, Env: os.Environ(), Judge: recorder{root}, Paths: Paths{
		{Name: root + "/project", Access: Write},
		{Name: root + "/project/.env", Access: Hide, Text: "# hidden\n"},
		{Name: root + "/project/.git/hooks", Access: Read, Pin: true},
		{Name: root + "/project/missing", Access: Read},
		{Name: root + "/private", Access: Hide, Text: "why\n"},
		{Name: root + "/private/but/this", Access: Write},
	}})
	if err != nil {
		fmt.Println(err)
		return 1
	}
	status := b.Wait()
	for _, p := range b.Opened() {
		fmt.Println("opened", filepath.Base(p.Name))
	}
	return status.ExitStatus()
}

func TestBox(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct{ name, script, want string }{
		{"write inside", "echo a >new && cat new", "a"},
		{"write outside", "echo a >../outside/file || chmod 777 ../outside/file || touch ../outside/file || cat ../outside/file", "old"},
		{"write through the supervisor's root", "echo a >/proc/$PPID/root$PWD/../outside/file || cat ../outside/file", "old"},
		{"hidden file", "cat .env", "# hidden\nopened .env"},
		{"hidden file by a symlink", "ln -s .env link && cat link", "# hidden\nopened .env"},
		{"hidden file moved, linked or unmounted", "mv .env a || ln .env b || umount .env || echo no", "no"},
		{"hidden file through the supervisor's root", "cat /proc/$PPID/root$PWD/.env || echo no", "no"},
		{"hidden folder", "cd ../private && ls && cat HIDDEN* && ! touch new", "HIDDEN-BY-PLANKE\nbut\nwhy"},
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
			"create d true\ncreate d/a false\nmodify d/a false\ncreate l false\nmodify d/a false\nmove d true\ncreate e true\nremove l false",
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
