//go:build linux

// Command bench times each feature of planke through each interface, on small
// and large inputs, beside an empty Go program and npm's cc-safety-net.
//
//	go run ./bench [-only REGEXP] [-time 1s]
//
// It prints a Markdown table. Everything runs in scratch folders.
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

// A trial is one thing to time. Each call of run gets a new number, so that no
// two calls are alike.
type trial struct {
	name, input string
	prepare     func() (run func(n int), memory func() float64)
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 2 && os.Args[1] == memoryFlag {
		reportMemory(os.Args[2:])
		return
	}
	only := flag.String("only", "", "time only the rows that match this `regexp`")
	budget := flag.Duration("time", time.Second, "how long to time each row")
	flag.Parse()

	l := newLab()
	defer l.close()
	empty, _ := l.world(0, 0).process(l.empty, nil, nil, "")
	fmt.Println("| Interface | Input | Median | × empty program | MiB |\n|---|---|--:|--:|--:|")
	for _, t := range l.trials() {
		if !regexp.MustCompile(*only).MatchString(t.name + " " + t.input) {
			continue
		}
		run, memory := t.prepare()
		took, base := byTurns(run, empty, *budget)
		ratio, peak := "", ""
		if memory != nil {
			ratio, peak = fmt.Sprintf("%.1f", float64(took)/float64(base)), fmt.Sprintf("%.1f", memory())
		}
		fmt.Printf("| %s | %s | %s | %s | %s |\n", t.name, t.input, format(took), ratio, peak)
	}
}

// byTurns returns the median times of two things that take turns, so that both
// meet the same machine. The quicker the first, the more calls make one turn.
func byTurns(a, b func(int), budget time.Duration) (time.Duration, time.Duration) {
	var times [2][]time.Duration
	a(0) // warms the caches
	n := 1
	for start := time.Now(); time.Since(start) < budget || len(times[0]) < 5; {
		for which, f := range []func(int){a, b} {
			for turn := time.Now(); ; {
				began := time.Now()
				f(n)
				n, times[which] = n+1, append(times[which], time.Since(began))
				if time.Since(turn) > 5*time.Millisecond {
					break
				}
			}
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][len(times[0])/2], times[1][len(times[1])/2]
}

func format(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.0f µs", float64(d)/1e3)
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.2f ms", float64(d)/1e6)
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
