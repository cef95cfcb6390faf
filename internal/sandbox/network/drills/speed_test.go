//go:build linux

package drills_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"
)

// compare runs a benchmark with the network left alone, and with every connection checked.
func compare(b *testing.B, measure func(b *testing.B, run func(command string))) {
	planke := os.Getenv("PLANKE_DRILL_BINARY")
	if planke == "" {
		b.Skip("set PLANKE_DRILL_BINARY to a planke")
	}
	for _, tt := range []struct{ name, action string }{{"open", "allow"}, {"checked", "ask"}} {
		b.Run(tt.name, func(b *testing.B) {
			env := []string{
				"HOME=" + b.TempDir(), "PATH=" + os.Getenv("PATH"), "PLANKE_SESSION=bench",
				`OPENCODE_PERMISSION={"doom_loop": "allow", "webfetch": "` + tt.action + `"}`,
			}
			dir, used := b.TempDir(), time.Duration(0)
			measure(b, func(command string) {
				cmd := exec.Command(planke, "run", command)
				cmd.Dir, cmd.Env = dir, env
				if output, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, output)
				}
				used += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			})
			b.ReportMetric(float64(used)/float64(b.N), "cpu-ns/op")
		})
	}
}

// loopback returns the address of a server that sends some mebibytes and closes.
func loopback(b *testing.B, mebibytes int) net.Addr {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { listener.Close() })
	data := make([]byte, 1<<20)
	accept(listener, func(conn net.Conn) {
		for range mebibytes {
			_, _ = conn.Write(data)
		}
	})
	return listener.Addr()
}

func BenchmarkStart(b *testing.B) {
	compare(b, func(b *testing.B, run func(string)) {
		for b.Loop() {
			run("true")
		}
	})
}

func BenchmarkConnection(b *testing.B) {
	compare(b, func(b *testing.B, run func(string)) {
		run(fmt.Sprintf("%s dial %s %d 1", os.Args[0], loopback(b, 0), b.N))
	})
}

func BenchmarkDownload(b *testing.B) {
	compare(b, func(b *testing.B, run func(string)) {
		b.SetBytes(1 << 20)
		run(fmt.Sprintf("%s dial %s 1 1", os.Args[0], loopback(b, b.N)))
	})
}
