package approve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

func bash(session, agent, command string) Ask {
	return Ask{
		Host: "claude", Session: session, Project: "/home/dev/app",
		Call: eval.Call{Tool: "bash", Agent: agent, Input: map[string]any{"command": command}},
		Reasons: []eval.Reason{{
			Permission: "bash", Subject: "git push", Action: rule.Ask, Always: "git push *", Start: 1, End: 3,
			Typed: "git -C . push", Stake: "undo cannot take it back",
		}},
		Program: "node",
	}
}

func listen(t *testing.T, dir string) *Server {
	t.Helper()
	s, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

type result struct {
	Answer
	err error
}

func put(ctx context.Context, dir string, ask Ask, settled func([]session.Grant) bool) <-chan result {
	done := make(chan result, 1)
	go func() {
		answer, err := Console(ctx, dir, ask, settled)
		done <- result{answer, err}
	}()
	return done
}

// await returns the waiting asks once there are n.
func await(t *testing.T, s *Server, n int) []*Waiting {
	t.Helper()
	for {
		if waiting := s.Waiting(); len(waiting) == n {
			return waiting
		}
		select {
		case <-s.Changed():
		case <-time.After(20 * time.Second):
			t.Fatalf("%d asks wait, want %d", len(s.Waiting()), n)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for name, sub := range map[string]string{"short path": "s", "long path": strings.Repeat("long folder/", 30)} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), sub)
			s := listen(t, dir)
			ask := bash("one", "build", "git push \xff\r\x1b")
			done := put(t.Context(), dir, ask, nil)
			w := await(t, s, 1)[0]
			if !reflect.DeepEqual(w.Ask, ask) {
				t.Errorf("the console got %+v, want %+v", w.Ask, ask)
			}
			want := Answer{Reply: Always, Grants: []session.Grant{{Permission: "bash", Pattern: "git push origin *"}}}
			if !s.Answer(w, want) || s.Answer(w, Answer{}) {
				t.Error("an ask must take exactly one answer")
			}
			if got := <-done; !reflect.DeepEqual(got, result{Answer: want}) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if err := s.Close(); err != nil || Open(dir) {
				t.Errorf("after Close: error %v, open %v", err, Open(dir))
			}
		})
	}
}

func TestEachAskGetsItsOwnAnswer(t *testing.T) {
	dir := t.TempDir()
	s := listen(t, dir)
	var done []<-chan result
	for i := range 50 {
		done = append(done, put(t.Context(), dir, bash("one", "build", fmt.Sprint("job ", i)), nil))
	}
	for _, w := range await(t, s, 50) {
		s.Answer(w, Answer{Message: w.Command()})
	}
	for i, c := range done {
		if got := <-c; got.err != nil || got.Message != fmt.Sprint("job ", i) {
			t.Errorf("ask %d got %+v", i, got)
		}
	}
}

func TestAlwaysReachesItsSessionAndAgentAlone(t *testing.T) {
	dir := t.TempDir()
	s := listen(t, dir)
	covered := func(grants []session.Grant) bool { return len(grants) == 1 }
	put(t.Context(), dir, bash("one", "build", "first"), nil)
	first := await(t, s, 1)[0]
	same := put(t.Context(), dir, bash("one", "build", "same"), covered)
	others := []<-chan result{
		put(t.Context(), dir, bash("one", "build", "not covered"), func([]session.Grant) bool { return false }),
		put(t.Context(), dir, bash("two", "build", "other session"), covered),
		put(t.Context(), dir, bash("one", "review", "other agent"), covered),
	}
	await(t, s, 5)

	s.Answer(first, Answer{Reply: Always, Grants: first.Offers()})
	if got := <-same; got.err != nil || got.Reply != Once {
		t.Errorf("the covered ask got %+v", got)
	}
	for _, w := range await(t, s, 3) {
		s.Answer(w, Answer{})
	}
	for i, c := range others {
		if got := <-c; got.err != nil || got.Reply != Reject {
			t.Errorf("ask %d got %+v, want its own answer", i, got)
		}
	}
}

func TestNobody(t *testing.T) {
	nobody := func(t *testing.T, done <-chan result) {
		t.Helper()
		if got := <-done; !errors.Is(got.err, ErrNobody) || got.Reply != Reject {
			t.Errorf("got %+v, want ErrNobody", got)
		}
	}
	ask := bash("one", "build", "git push")
	t.Run("no console", func(t *testing.T) { nobody(t, put(t.Context(), t.TempDir(), ask, nil)) })
	t.Run("console closes", func(t *testing.T) {
		dir := t.TempDir()
		s := listen(t, dir)
		done := put(t.Context(), dir, ask, nil)
		await(t, s, 1)
		s.Close()
		nobody(t, done)
	})
	t.Run("console was killed", func(t *testing.T) {
		dir := t.TempDir()
		s := listen(t, dir)
		s.cancel()
		s.listener.Close()
		s.lock.Close()
		nobody(t, put(t.Context(), dir, ask, nil))
		listen(t, dir) // takes over the socket that was left
	})
	t.Run("folder open to others", func(t *testing.T) {
		dir := t.TempDir()
		listen(t, dir)
		if err := os.Chmod(filepath.Join(dir, folder), 0o777); err != nil {
			t.Fatal(err)
		}
		nobody(t, put(t.Context(), dir, ask, nil))
	})
}

func TestCallerLeaves(t *testing.T) {
	dir := t.TempDir()
	s := listen(t, dir)
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	done := put(ctx, dir, bash("one", "build", "git push"), nil)
	w := await(t, s, 1)[0]
	if deadline, _ := ctx.Deadline(); !w.Deadline.Equal(deadline) {
		t.Errorf("deadline %v, want %v", w.Deadline, deadline)
	}
	cancel()
	if got := <-done; !errors.Is(got.err, context.Canceled) {
		t.Errorf("got %+v", got)
	}
	await(t, s, 0)
	if s.Answer(w, Answer{Reply: Once}) {
		t.Error("answered a caller that has left")
	}
}

func TestOneConsole(t *testing.T) {
	dir := t.TempDir()
	listen(t, dir)
	if _, err := Listen(dir); err == nil || !Open(dir) {
		t.Errorf("second console: error %v, first still open: %v", err, Open(dir))
	}
}

func TestBadRequests(t *testing.T) {
	dir := t.TempDir()
	s := listen(t, dir)
	for _, request := range []string{"hello\n", `{"version":99}`, `{"version":1,"call":[]}`} {
		conn, err := dial(dir)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(conn, request)
		if n, _ := conn.Read(make([]byte, 1)); n > 0 || len(s.Waiting()) > 0 {
			t.Errorf("%q was taken for an ask", request)
		}
		conn.Close()
	}
}

func BenchmarkNoConsole(b *testing.B) {
	dir, ask := b.TempDir(), bash("one", "build", "git push")
	for b.Loop() {
		if _, err := Console(b.Context(), dir, ask, nil); err == nil {
			b.Fatal("got an answer")
		}
	}
}
