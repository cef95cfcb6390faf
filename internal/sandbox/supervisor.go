package sandbox

import (
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

const supervisorArg = "__supervise"

// A supervisor runs one command, and lives for as long as anything of it does.
type supervisor struct {
	session Session
	notes   *notes
	front   int // the front process's id

	policy   *plan.Policy
	plan     *plan.Plan // empty for an unconfined command
	features linux.Features
	box      *linux.Box
	judge    *judge

	record  recording
	output  output
	network connections
}

// supervise is the life of the supervisor's process.
func supervise(front *linux.Link, session Session) {
	inherited := inheritedFiles()
	s := &supervisor{session: session, notes: newNotes(), front: os.Getppid()}
	percent := debug.SetGCPercent(-1) // until the command proves to be a long one
	time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(percent) })
	if err := s.start(front); err != nil {
		_ = front.Send(result{Failure: err.Error()})
		if s.box != nil {
			s.box.Close()
		}
		return
	}

	// The command stays in the caller's process group, for Ctrl-C and for hosts that
	// kill the group. The supervisor leaves it, for the servers that do too. While a
	// person is at the terminal it stays, in order to ask there.
	if !inForeground() {
		_, _ = unix.Setsid()
	}
	release(inherited)
	go s.forward(front)
	status := s.box.Wait()
	lingers := s.box.Busy()
	if s.endOutput() {
		lingers = true
	}
	s.judge.explain(status)
	if !lingers {
		s.judge.cleanUp()
	}
	s.endNetwork()
	s.endRecord(lingers)
	s.notes.close()
	_, _ = unix.Setsid()
	_ = front.Send(result{Status: status, Lingers: lingers})

	s.box.Close()
	s.closeOutput()
	s.closeRecord()
	s.judge.cleanUp()
}

// start runs the command in a box.
func (s *supervisor) start(front *linux.Link) error {
	var j job
	if err := s.open(front, &j); err != nil {
		return err
	}
	if !s.policy.Unconfined() {
		if err := s.acceptLevel(); err != nil {
			return err
		}
		if s.policy.Inspects() {
			if err := s.watchOnly(); err != nil {
				return err
			}
		}
	}
	s.judge = newJudge(s)
	cmd := linux.Command{Program: j.Program, Args: j.Args}
	s.prepare(&cmd)
	if err := s.startRecord(); err != nil {
		return err
	}
	var network linux.Network
	if s.features.Supervised() {
		network = s.startNetwork(&cmd)
	}
	streams, err := s.startOutput(&cmd)
	if err == nil {
		catchSignals() // the command gets its own, and its end must still be recorded
		err = s.box.Start(cmd, streams, s.judge, network)
	}
	for _, f := range streams.Files {
		f.Close()
	}
	if err != nil {
		return fmt.Errorf("starting the sandbox: %w", err)
	}
	return nil
}

// open receives the job and makes its plan, while the box starts.
func (s *supervisor) open(front *linux.Link, j *job) error {
	loaded := make(chan error)
	go func() {
		dir, _ := os.Getwd()
		_, err := front.Receive(j)
		if err == nil {
			s.policy, err = loadPolicy(s.session, j.Request, dir)
		}
		if err == nil && !s.policy.Unconfined() {
			s.plan = s.policy.Plan(plan.Means{Mounts: true, Supervisor: true}) // as on most machines
		}
		loaded <- err
	}()
	var boxErr error
	s.box, boxErr = linux.Open()
	if err := <-loaded; err != nil {
		return err
	}
	switch {
	case s.plan == nil:
		if boxErr == nil {
			s.box.Close()
		}
		s.box, s.plan = new(linux.Box), new(plan.Plan)
		return nil
	case boxErr != nil:
		return fmt.Errorf("starting the sandbox: %w", boxErr)
	}
	s.features = s.box.Features
	if !j.Request.Nested {
		rememberFeatures(s.policy, s.features)
	}
	if !s.features.Mounts || !s.features.Supervised() {
		s.plan = s.policy.Plan(means(s.features))
	}
	return nil
}

// watchOnly swaps the box for one without mounts and Landlock.
func (s *supervisor) watchOnly() (err error) {
	s.box.Close()
	if s.box, err = linux.OpenWatched(); err != nil {
		return fmt.Errorf("starting the sandbox: %w", err)
	}
	s.features = s.box.Features
	return nil
}

func loadPolicy(source RuleSource, req plan.Request, dir string) (*plan.Policy, error) {
	rules, err := source.PlanRules(req.Start)
	if err != nil {
		return nil, err
	}
	return plan.NewPolicy(rules, req, dir)
}

func means(f linux.Features) plan.Means {
	return plan.Means{Mounts: f.Mounts, Supervisor: f.Supervised()}
}

// forward passes on the signals that the front process gets, its death included.
func (s *supervisor) forward(front *linux.Link) {
	for {
		var number int
		if _, err := front.Receive(&number); err != nil {
			s.box.Signal(unix.SIGKILL)
			return
		}
		s.box.Signal(syscall.Signal(number))
	}
}

// inheritedFiles returns the descriptors that came from the caller.
func inheritedFiles() (fds []int) {
	entries, _ := os.ReadDir("/dev/fd")
	for _, e := range entries {
		fd, _ := strconv.Atoi(e.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}

// release lets go of the caller's files and folder, since whoever waits for the
// end of the command's output must not wait for the supervisor.
func release(inherited []int) {
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		for _, fd := range inherited {
			_ = unix.Dup2(null, fd)
		}
	}
	_ = os.Chdir("/")
}
