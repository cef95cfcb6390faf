package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// lockWait bounds the wait for a process that was stopped while it held a lock.
// Some hosts run the call when a hook times out.
const lockWait = 10 * time.Second

// Lock holds an open file or folder against other processes until it is closed.
// If another keeps it for too long, the error is syscall.EWOULDBLOCK.
func Lock(f *os.File) error {
	for waited := time.Duration(0); ; {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return nil
		}
		busy := errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, syscall.EINTR)
		if !busy || waited >= lockWait {
			return &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
		}
		pause := min(50*time.Microsecond+waited/2, 20*time.Millisecond)
		time.Sleep(pause)
		waited += pause
	}
}
