package sandbox

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/text"
)

// notes are lines for the command's standard error, where the agent reads them.
// A refused program sees only an error number, and its own output may go nowhere.
type notes struct {
	mu  sync.Mutex
	out io.WriteCloser
}

func newNotes() *notes {
	fd, _ := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	return &notes{out: os.NewFile(uintptr(fd), "stderr")}
}

func (n *notes) say(line string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	fmt.Fprintln(n.out, "planke:", text.Escape(line))
}

// close ends the notes with the call. What a server is refused later is only logged.
func (n *notes) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.out.Close()
}
