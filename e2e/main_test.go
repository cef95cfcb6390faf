//go:build e2e && linux

// Package e2e drives real agents against a scripted model. Start it with
// e2e/run. The tests and all that they start run as an ordinary user, in a
// network namespace that has only loopback.
package e2e

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	agentsVar = "PLANKE_E2E_AGENTS" // the node_modules folder with the agents
	rootVar   = "PLANKE_E2E_ROOT"   // this run's scratch folder; set inside the namespace
)

func TestMain(m *testing.M) {
	log.SetFlags(0)
	if os.Getenv(agentsVar) == "" {
		log.Fatal("start these tests with e2e/run")
	}
	if os.Getenv(rootVar) == "" {
		err := runIsolated()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			os.Exit(exit.ExitCode())
		} else if err != nil {
			log.Fatal(err)
		}
		return
	}
	links, err := net.Interfaces()
	if err != nil {
		log.Fatal(err)
	}
	for _, link := range links {
		switch up, loopback := link.Flags&net.FlagUp != 0, link.Flags&net.FlagLoopback != 0; {
		case up && !loopback:
			log.Fatalf("the network namespace has %s besides loopback", link.Name)
		case !up && loopback:
			log.Fatal(restartWithLoopback())
		}
	}
	m.Run()
}

// runIsolated builds planke, and runs this test binary again in new namespaces.
func runIsolated() error {
	// Agents read settings from every folder above a project, which rules out
	// the home folder, and Codex refuses a home folder in /tmp.
	root, err := os.MkdirTemp("/var/tmp", "e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	build := exec.Command("go", "build", "-o", filepath.Join(root, "planke"), "../cmd/planke")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building planke: %s", out)
	}
	const user = 1000 // not root, to whom Claude Code refuses its bypass mode
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env = append(os.Environ(), rootVar+"="+root)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("these tests need unprivileged user namespaces: %w", err)
	}
	return cmd.Wait()
}

// mockHost is an address that programs take for another machine. It is one of those
// that are set aside for documentation, and here leads to loopback.
const mockHost = "192.0.2.10"

// addMockNetwork gives loopback the network of mockHost.
func addMockNetwork(fd int) error {
	alias, err := unix.NewIfreq("lo:mock")
	if err != nil {
		return err
	}
	if err := alias.SetInet4Addr([]byte{192, 0, 2, 1}); err != nil {
		return err
	}
	return unix.IoctlIfreq(fd, unix.SIOCSIFADDR, alias)
}

// restartWithLoopback brings loopback up, and starts over without the
// capability that this took. It returns only if it fails.
func restartWithLoopback() error {
	runtime.LockOSThread() // capabilities belong to a thread
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo); err != nil {
		return err
	}
	if err := addMockNetwork(fd); err != nil {
		return err
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return err
	}
	return syscall.Exec(os.Args[0], os.Args, os.Environ())
}
