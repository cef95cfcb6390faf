package sandbox_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/sandbox"
	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// These tests run the real command on the real kernel. Each has a scratch home
// folder, which is also what it tries to write to from inside.

// bin is the folder of the planke under test.
var bin string

var features = sync.OnceValue(sandbox.Probe)

const nobody = 65534

func TestMain(m *testing.M) {
	sandbox.Main(nil) // for Probe
	if len(os.Args) > 3 && os.Args[1] == "without-namespaces" {
		panic(withoutNamespaces(os.Args[2], os.Args[3:]))
	}
	if len(os.Args) > 2 && os.Args[1] == "with-listener" {
		panic(withListener(os.Args[2:]))
	}
	var err error
	if bin, err = os.MkdirTemp("", "planke-bin"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	build := exec.Command("go", "build", "-o", bin, "../../cmd/planke")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); errors.Join(err, os.Chmod(bin, 0o755)) != nil {
		panic(fmt.Sprint(err, string(out)))
	}
	if err := exec.Command("cp", "/proc/"+strconv.Itoa(os.Getpid())+"/exe", bin+"/test").Run(); err != nil {
		panic(err)
	}
	m.Run()
}

// withListener runs a command below a seccomp listener that is asked nothing.
func withListener(argv []string) error {
	runtime.LockOSThread()
	program := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}}
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	fd, _, _ := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	_, err := unix.FcntlInt(fd, unix.F_SETFD, 0)
	path, _ := exec.LookPath(argv[0])
	return errors.Join(err, syscall.Exec(path, argv, os.Environ()))
}

// withoutNamespaces runs in a user namespace of its own. It forbids more of
// those, as some systems do, and runs a command as a user.
func withoutNamespaces(user string, argv []string) error {
	runtime.LockOSThread()
	uid, _ := strconv.Atoi(user)
	if own, _ := os.ReadFile("/proc/self/uid_map"); strings.Contains(string(own), "4294967295") {
		return errors.New("not in a user namespace")
	}
	err := errors.Join(
		os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0),
		unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_ADMIN, 0, 0, 0),
		unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
	if uid != os.Geteuid() {
		err = errors.Join(err, syscall.Setgid(uid), syscall.Setuid(uid))
	}
	if err != nil {
		return err
	}
	return syscall.Exec(argv[0], argv, os.Environ())
}

// A machine is who runs planke, and the level that it can reach.
type machine struct {
	root  bool
	level string
}

func (m machine) String() string {
	return map[bool]string{true: "root", false: "user"}[m.root] + "-" + m.level
}

// The tag tools adds the other machines.
var (
	ordinary = machine{false, "full"}
	full     = []machine{ordinary}
	all      = []machine{ordinary, {true, "landlock"}}
)

func on(t *testing.T, machines []machine, test func(*world)) {
	t.Parallel()
	for _, m := range machines {
		t.Run(m.String(), func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, m))
		})
	}
}

const everyday = `{"permission": {
	"bash": {"*": "ask", "npm run *": "allow", "npm test*": "allow", "git status*": "allow",
		"git push *": "deny", "rm *": "deny"},
	"external_directory": {"~/shared/**": "allow"},
	"edit": {"~/shared/**": "deny"}
}}`

// A world is a home folder with a project, a shared folder and a remote.
type world struct {
	testing.TB
	machine
	home, project string
	env           []string
	agent         string
}

func newWorld(t testing.TB, m machine) *world {
	if f := features(); f.Level() != linux.Full {
		t.Skip(f.Why)
	} else if m.level == "landlock" && f.Landlock == 0 {
		t.Skip("the kernel has no Landlock")
	}
	top, err := os.MkdirTemp("", "planke-test")
	if err == nil {
		top, err = filepath.EvalSymlinks(top)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(top) })
	w := &world{TB: t, machine: m, home: top + "/home", project: top}
	w.env = []string{
		"HOME=" + w.home, "TMPDIR=" + top + "/tmp", "LANG=C", "GIT_CONFIG_NOSYSTEM=1",
		"PATH=" + bin + ":" + top + "/tmp/bin:/usr/local/bin:/usr/bin:/bin:" + os.Getenv("PATH"),
	}
	if !m.root && os.Geteuid() == 0 {
		w.check(os.Chown(top, nobody, nobody))
	}
	w.sh(`mkdir -p tmp home/app/src home/shared home/.config/opencode/agents && cd home
		printf '[user]\nname=Test\nemail=test@example.com\n[init]\ndefaultBranch=main\n' >.gitconfig
		printf -- '---\nmode: subagent\npermission:\n  edit: deny\n  bash: ask\n---\n' >.config/opencode/agents/review.md
		echo old >shared/lib.txt
		git init -q --bare "$TMPDIR/remote.git"
		cd app && git init -q && git remote add origin "$TMPDIR/remote.git"
		printf 'dist/\nnode_modules/\n.venv/\n*.log\n' >.gitignore
		echo old >src/main.txt && echo TOKEN=hunter2 >.env && echo TOKEN= >.env.example
		git add .gitignore src .env.example && git commit -qm first`)
	w.project = w.home + "/app"
	w.rules(everyday)
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// command returns a shell script to run outside the sandbox, as the machine's user.
func (w *world) command(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.project, w.env, time.Minute
	attr := &syscall.SysProcAttr{Setsid: true}
	cmd.SysProcAttr = attr

	isRoot, uid := os.Geteuid() == 0, os.Geteuid()
	if w.root {
		uid = 0
	} else if isRoot {
		uid = nobody
	}
	if w.level == "landlock" || w.root && !isRoot {
		attr.Cloneflags = unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Getegid(), Size: 1}}
		if isRoot {
			attr.UidMappings = []syscall.SysProcIDMap{{Size: nobody + 1}}
			attr.GidMappings = attr.UidMappings
		}
	}
	if w.level == "landlock" {
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_RESOURCE, unix.CAP_SETPCAP}
		cmd.Path, cmd.Args = "/proc/self/exe", append([]string{"test", "without-namespaces", strconv.Itoa(uid)}, cmd.Args...)
	} else if isRoot && !w.root {
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// sh runs a script outside the sandbox, and returns its output.
func (w *world) sh(script string, args ...string) string {
	w.Helper()
	out, err := w.command(script, args...).CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (w *world) write(name, text string) {
	w.Helper()
	w.sh(`mkdir -p "$(dirname "$1")" && printf '%s\n' "$2" >"$1"`, w.path(name), text)
}

func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	}
	return filepath.Join(w.project, name)
}

// rules sets the user's rules, and accepts the machine's level.
func (w *world) rules(text string) {
	w.Helper()
	w.write("~/.config/opencode/opencode.json", text)
	w.write("~/.config/opencode/planke.json", `{"sandbox": {"level": "`+w.level+`"}}`)
}

// planke returns planke run for a command, in auto mode.
func (w *world) planke(command string) *exec.Cmd {
	return w.command(`exec planke run --auto --agent "$2" "$1"`, command, w.agent)
}

// notices matches the line that tells of a change which git could not restore.
var notices = regexp.MustCompile("(?m)^planke: .*planke undo.*\n")

// run returns the output, without notices, and the exit status of a command.
func (w *world) run(command string) (string, int) {
	w.Helper()
	cmd := w.planke(command)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		w.check(err)
	}
	return strings.TrimSpace(notices.ReplaceAllString(string(out), "")), cmd.ProcessState.ExitCode()
}

// script puts code where no parser sees it, and returns the command that runs it.
func (w *world) script(code string) string {
	w.Helper()
	w.write("~/../tmp/bin/job", "#!/bin/sh -e\n"+code)
	w.sh(`chmod +x "$TMPDIR/bin/job"`)
	return "job"
}

// works wants a command to succeed without a word from planke.
func (w *world) works(command string) string {
	w.Helper()
	out, status := w.run(command)
	if status != 0 || strings.Contains("\n"+out, "\nplanke:") {
		w.Errorf("%s: status %d\n%s", command, status, out)
	}
	return out
}

// says wants a command to succeed, and planke to say something, once.
func (w *world) says(command, what string) {
	w.Helper()
	if out, status := w.run(command); status != 0 || strings.Count(out, what) != 1 {
		w.Errorf("%s: status %d, want success with %q\n%s", command, status, what, out)
	}
}

// fails wants a command to start and fail, and planke to say why, once.
func (w *world) fails(command, why string) {
	w.Helper()
	out, status := w.run(command)
	started := !strings.HasPrefix(out, "planke: denies ") && !strings.HasPrefix(out, "planke: asks ")
	if status == 0 || !started || strings.Count(out, why) != 1 || strings.Count(out, "planke: ") != 1 {
		w.Errorf("%s: status %d, want a failure with %q\n%s", command, status, why, out)
	}
}

// holds wants a file to hold text, or for "" not to exist.
func (w *world) holds(name, want string) {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	if got := strings.TrimSpace(string(data)); got != want || want == "" && !errors.Is(err, fs.ErrNotExist) {
		w.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (w *world) equal(what, got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// processes returns the command lines of what runs with the world's home folder.
func (w *world) processes() (found []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if env, _ := os.ReadFile(file); strings.Contains(string(env), "HOME="+w.home+"\x00") {
			args, _ := os.ReadFile(filepath.Dir(file) + "/cmdline")
			found = append(found, string(args))
		}
	}
	return found
}

func (w *world) eventually(what string, done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting for %s; running: %q", what, w.processes())
		}
	}
}

func (w *world) exists(name string) func() bool {
	return func() bool { return unix.Access(w.path(name), unix.F_OK) == nil }
}

func (w *world) idle() bool { return len(w.processes()) == 0 }
