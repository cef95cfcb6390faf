package sandbox_test

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// self is the machine on which commands start with no step in between.
var self = machine{os.Geteuid() == 0, "full"}

// BenchmarkUnderLoad wants no false refusal and no process left behind while the
// processors are busy. Run it with -benchtime 5000x.
func BenchmarkUnderLoad(b *testing.B) {
	w := newWorld(b, self)
	job := w.script(`/bin/true & /bin/true & mkdir dist/$$; echo x >dist/$$/f; rm -r dist/$$
		wait; exec /bin/echo fine`)
	w.sh("mkdir dist")
	for range runtime.NumCPU() {
		load := exec.CommandContext(b.Context(), "sh", "-c", "while :; do :; done")
		w.check(load.Start())
		b.Cleanup(func() { _ = load.Wait() })
	}
	var started atomic.Int64
	var workers sync.WaitGroup
	for range 2 * runtime.NumCPU() {
		workers.Go(func() {
			for started.Add(1) <= int64(b.N) {
				if out, err := w.planke(job).CombinedOutput(); err != nil || string(out) != "fine\n" {
					b.Errorf("%v: %s", err, out)
				}
			}
		})
	}
	workers.Wait()
	if left := w.processes(); len(left) > 0 {
		b.Errorf("left behind: %q", left)
	}
}
