//go:build linux

package world

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Kernel is what the user's kernel offers.
type Kernel string

// The kernels.
const (
	Full     Kernel = "full"
	NoUserns Kernel = "no-userns" // as on Ubuntu
	Docker   Kernel = "docker"    // no user namespaces, and no pidfd_getfd
	Bare     Kernel = "bare"      // no user namespaces, Landlock or seccomp, as on a Mac
)

// mount covers all that the user could write to with empty folders.
func (w *World) mount() {
	planke, err := os.ReadFile(os.Getenv(plankeVariable))
	w.Must(err)
	w.Must(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	w.Must(unix.Mount("proc", "/proc", "proc", 0, ""))
	for dir, mode := range map[string]string{
		"/home": "755", "/run": "755", "/tmp": "1777", "/var/tmp": "1777", "/dev/shm": "1777",
	} {
		w.Must(unix.Mount("drill", dir, "tmpfs", 0, "size=1g,mode="+mode))
	}
	w.Must(os.Mkdir("/run/bin", 0o755))
	w.Must(os.WriteFile("/run/bin/planke", planke, 0o755))
	w.Etc("passwd", fmt.Sprintf("root:x:0:0::/root:/bin/sh\ndev:x:%d:%[1]d::%s:/bin/bash\n", UID, Home))
	w.Etc("resolv.conf", "nameserver "+NameServer+"\n")
	w.Etc("hosts", "127.0.0.1 localhost\n")
}

// Etc replaces a file in /etc, for this world alone.
func (w *World) Etc(name, text string) {
	_, err := os.Stat("/run/" + name)
	w.Must(os.WriteFile("/run/"+name, []byte(text), 0o644))
	if err != nil {
		w.Must(unix.Mount("/run/"+name, "/etc/"+name, "", unix.MS_BIND, ""))
	}
}

func (w *World) restrict(kernel Kernel) {
	if kernel != Full { // a process in a chroot gets no user namespace
		w.root = "/run/root"
		w.Must(os.Mkdir(w.root, 0o755))
		w.Must(unix.Mount("/", w.root, "", unix.MS_BIND|unix.MS_REC, ""))
	}
	switch kernel {
	case Docker:
		w.withhold(unix.EPERM, unix.SYS_PIDFD_GETFD)
	case Bare:
		w.withhold(unix.ENOSYS, unix.SYS_SECCOMP, unix.SYS_LANDLOCK_CREATE_RULESET)
	}
}

// withhold makes system calls fail, for the test and all that it starts.
func (w *World) withhold(errno unix.Errno, calls ...uint32) {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for _, call := range calls {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, failure := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC,
		uintptr(unsafe.Pointer(program)))
	if failure != 0 {
		w.Skipf("seccomp: %v", failure)
	}
}

// OnInternet calls open on the internet's side of the network. The sockets that
// it opens, and the programs that it starts, stay there.
func (w *World) OnInternet(open func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // and never unlocked, so that the thread ends with this
		w.Must(unix.Setns(int(w.internet.Fd()), unix.CLONE_NEWNET))
		open()
	}()
	if <-done; w.Failed() {
		w.FailNow()
	}
}

// connect makes the internet's namespace, and links the machine to it.
func (w *World) connect() {
	made := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := unix.Unshare(unix.CLONE_NEWNET)
		if err == nil {
			w.internet, err = os.Open("/proc/thread-self/ns/net")
		}
		made <- err
	}()
	w.Must(<-made)
	w.OnInternet(func() {
		w.Root("ip link set lo up; ip link add wan type veth peer name eth0 netns 1; ip link set wan up")
	})
	w.Root("ip link set lo up; ip addr add 192.0.2.1/24 dev eth0; ip link set eth0 up")
	w.serveAll()
}
