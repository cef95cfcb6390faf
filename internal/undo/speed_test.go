package undo

import (
	"fmt"
	"os"
	"strconv"
	"testing"
)

func (p project) fill(files int) (list []string) {
	for i := range files {
		list = append(list, fmt.Sprintf("src/%d/%d/file%d.js", i/1000, i/20%50, i))
		p.write(list[i], strconv.Itoa(i))
	}
	return list
}

func bySize(b *testing.B, sizes []int, run func(p project, b *testing.B, files []string)) {
	for _, size := range sizes {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			p := newProject(b)
			run(p, b, p.fill(size))
		})
	}
}

// BenchmarkSupervised is what undo adds to a command that changes nothing.
func BenchmarkSupervised(b *testing.B) {
	bySize(b, []int{1000, 50_000}, func(p project, b *testing.B, _ []string) {
		p.write("video", "")
		p.must(os.Truncate(p.abs("video"), 1<<30))
		for b.Loop() {
			r := p.Record(Call{Tool: "bash", Command: "npm test"})
			r.KeepDatabases()
			r.End(false)
			r.Close()
		}
	})
}

// BenchmarkWalked is what undo adds to a changing call that both hooks record.
func BenchmarkWalked(b *testing.B) {
	bySize(b, []int{1000, 50_000}, func(p project, b *testing.B, files []string) {
		call := func(i int) {
			r := p.Record(Call{Tool: "bash", Command: "npm test"})
			p.must(r.Walk())
			p.must(r.Suspend("key", false))
			r.Close()
			p.write(files[i%len(files)], "changed "+strconv.Itoa(i))
			p.Finish("key")
		}
		call(0) // which copies every file
		call(1)
		for i := 2; b.Loop(); i++ {
			call(i)
		}
	})
}

// BenchmarkStorm is what the recorder takes for each change of a storm.
func BenchmarkStorm(b *testing.B) {
	for name, change := range map[string]func(r *Recorder, i int) error{
		"create": func(r *Recorder, i int) error { return r.Create(r.Project+"/new/"+strconv.Itoa(i), false) },
		"append": func(r *Recorder, _ int) error { return r.Write(r.Project + "/.gitignore") },
		"remove dependencies": func(r *Recorder, i int) error {
			return r.Remove(r.Project+"/node_modules/"+strconv.Itoa(i/10)+"/index.js", false)
		},
	} {
		b.Run(name, func(b *testing.B) {
			p := newProject(b)
			r := p.Record(Call{Tool: "bash"})
			defer r.Close()
			for i := 0; b.Loop(); i++ {
				p.must(change(r, i))
			}
		})
	}
}

func BenchmarkReview(b *testing.B) {
	bySize(b, []int{1000, 10_000}, func(p project, b *testing.B, files []string) {
		p.call(files, nil)
		for b.Loop() {
			h := p.history()
			Fold(h.Items(h.Latest()), 8)
		}
	})
}

func BenchmarkUndo(b *testing.B) {
	bySize(b, []int{1000, 10_000}, func(p project, b *testing.B, files []string) {
		for b.Loop() {
			b.StopTimer()
			p.must(os.RemoveAll(p.dir))
			p.call(files, nil)
			b.StartTimer()
			p.undo(Choice{})
		}
	})
}
