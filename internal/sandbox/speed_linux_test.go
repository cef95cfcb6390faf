package sandbox_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/text"
)

var runtimeFlag = flag.String("srt", "", "the `path` of srt, from npm's @anthropic-ai/sandbox-runtime, to compare with")

// self is the machine on which commands start with no step in between.
var self = machine{os.Geteuid() == 0, "full"}

// race runs scripts in turn, and reports the median time of each.
func race(b *testing.B, w *world, scripts map[string]string) {
	times := map[string][]time.Duration{}
	for b.Loop() {
		for name, script := range scripts {
			start := time.Now()
			w.sh(script)
			times[name] = append(times[name], time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, list := range times {
		slices.Sort(list)
		b.ReportMetric(list[len(list)/2].Seconds()*1000, name+"-ms")
	}
}

// BenchmarkStart times all of planke run, with its decision and log, on projects
// whose files git tracks. "first" is a start that remembers no folder.
func BenchmarkStart(b *testing.B) {
	for _, files := range []int{100, 50_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			w := newWorld(b, self)
			for i := range files {
				name := w.path(fmt.Sprintf("src/%d/%d/file%d.txt", i/500, i/10, i))
				w.check(os.MkdirAll(filepath.Dir(name), 0o755))
				w.check(os.WriteFile(name, nil, 0o644))
			}
			w.sh("git add src; sleep 3") // folders that have only just changed are always read
			scripts := map[string]string{"bare": "exec bash -c true", "planke": "exec planke run true", "review": "exec planke run --agent review true"}
			scripts["first"] = "XDG_STATE_HOME=$TMPDIR/$$ exec planke run true"
			if *runtimeFlag != "" {
				w.write("~/.srt-settings.json", `{"network": {"allowedDomains": [], "deniedDomains": []},
					"filesystem": {"denyRead": [".env"], "allowWrite": ["."], "denyWrite": []}}`)
				scripts["srt"] = "exec " + text.Quote(*runtimeFlag) + " true"
			}
			race(b, w, scripts)
		})
	}
}

// BenchmarkGoBuild builds a part of the standard library from an empty cache.
func BenchmarkGoBuild(b *testing.B) {
	w := newWorld(b, self)
	w.write("go.mod", "module app\ngo 1.26")
	w.write("main.go", "package main\nimport \"encoding/json\"\nfunc main() { json.Valid(nil) }")
	race(b, w, map[string]string{"bare": "exec go build -a -o dist/app", "planke": "exec planke run --auto 'go build -a -o dist/app'"})
}

// BenchmarkFiles is the worst case: nothing but changes that the judge sees.
func BenchmarkFiles(b *testing.B) {
	w := newWorld(b, self)
	w.sh("mkdir -p node_modules/a; cd node_modules/a; seq 5000 | xargs touch")
	job := w.script("cp -r node_modules/a node_modules/b; rm -r node_modules/b")
	race(b, w, map[string]string{"bare": job, "planke": "exec planke run --auto " + job})
}

// BenchmarkUnderLoad wants no false refusal and no process left behind while the
// processors are busy. Run it with -benchtime 5000x.
func BenchmarkUnderLoad(b *testing.B) {
	w := newWorld(b, self)
	job := w.script(`/bin/true & /bin/true & mkdir dist/$$; echo x >dist/$$/f; rm -r dist/$$; wait; exec /bin/echo fine`)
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
