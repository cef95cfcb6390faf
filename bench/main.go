//go:build linux

// Command bench times each feature of planke through each interface, on small
// and large inputs, beside an empty Go program, bare commands and its peers.
//
//	go run ./bench [-only REGEXP] [-time 1s]
//
// It prints Markdown tables. Everything runs in scratch folders, with no network.
// It needs npm and iproute2, and for sandbox-runtime bubblewrap, socat and ripgrep.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"time"
)

// A row is one thing to time.
type row struct {
	name, input string
	prepare     func() trial
}

// A trial is a row that is ready. Each call of run gets a new number, so that no
// two calls are alike.
type trial struct {
	run    func(n int) time.Duration
	memory func() float64 // at its peak, in MiB; nil unless it is a process
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 2 && os.Args[1] == memoryFlag {
		reportMemory(os.Args[2:])
		return
	}
	only := flag.String("only", "", "time only the rows that match this `regexp`")
	budget := flag.Duration("time", time.Second, "how long to time each row")
	dir := flag.String("lab", "", "the `folder` that holds the programs already")
	if flag.Parse(); *dir == "" {
		l := labIn(must(os.MkdirTemp("", "planke-bench-")))
		defer func() { check(os.RemoveAll(l.dir)) }()
		l.install()
		offline(append(os.Args[1:], "-lab", l.dir)...)
		return
	}

	l, picked := labIn(*dir), regexp.MustCompile(*only)
	empty := l.emptyProgram()
	fmt.Println("| Interface | Input | Median | × empty program | MiB |\n|---|---|--:|--:|--:|")
	for _, r := range l.rows() {
		if !picked.MatchString(r.name + " " + r.input) {
			continue
		}
		t := r.prepare()
		took, base := byTurns(t, empty, 5*time.Millisecond, *budget)
		ratio, peak := "", ""
		if t.memory != nil {
			ratio, peak = fmt.Sprintf("%.1f", float64(took)/float64(base)), fmt.Sprintf("%.1f", t.memory())
		}
		fmt.Printf("| %s | %s | %s | %s | %s |\n", r.name, r.input, format(took), ratio, peak)
	}
	if picked.MatchString("cc-safety-net") {
		ours, theirs := byTurns(l.deny("claude"), l.peerDeny(), 100*time.Millisecond, 10**budget)
		fmt.Printf("\nBy turns, `hook claude` takes %s and cc-safety-net %s: %.1f times as long.\n",
			format(ours), format(theirs), float64(theirs)/float64(ours))
	}
	if picked.MatchString("start") {
		l.printStarts(*budget)
	}
	l.printJobs(picked.MatchString, *budget)
	if picked.MatchString("undo") {
		l.printUndo()
	}
}

// byTurns returns the median times of two trials that take turns, so that both
// meet the same machine.
func byTurns(a, b trial, turn, budget time.Duration) (time.Duration, time.Duration) {
	var times [2][]time.Duration
	a.run(0) // warms the caches
	n := 1
	for start := time.Now(); time.Since(start) < budget || len(times[0]) < 5; {
		for which, t := range []trial{a, b} {
			for began := time.Now(); time.Since(began) < turn; n++ {
				times[which] = append(times[which], t.run(n))
			}
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][len(times[0])/2], times[1][len(times[1])/2]
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func format(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.0f µs", float64(d)/1e3)
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.2f ms", float64(d)/1e6)
	case d < 100*time.Millisecond:
		return fmt.Sprintf("%.1f ms", float64(d)/1e6)
	}
	return fmt.Sprintf("%.0f ms", float64(d)/1e6)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
