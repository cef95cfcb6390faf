package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

// server keeps the database open and runs the SQL that is written to a pipe, until
// that is ".quit".
const server = `echo 'echo "delete from orders; select 6*7;" > dist/sql
until grep -q 42 dist/out; do sleep 0.05; done' > dist/drop.sh
mkfifo ~/shop/dist/sql; (exec sqlite3 data/shop.db <>dist/sql >dist/out 2>&1 &)
echo "select 'ready' from orders;" > dist/sql; until grep -q ready dist/out; do sleep 0.05; done`

const dropOrders = "sh dist/drop.sh"

func TestUndoWhatAServerDidToItsOpenDatabase(t *testing.T) {
	for name, start := range map[string]func(*shop, string) string{"the user's": (*shop).user, "a call's": (*shop).agent} {
		t.Run(name, func(t *testing.T) {
			inBothWays(t, func(s *shop) {
				s.need("sqlite3")
				s.user(database)
				start(s, server)
				defer s.user("echo .quit 1<>dist/sql")
				s.user(`echo "insert into orders values (3); select 'three';" > dist/sql`) // only in the log
				s.await("grep -q three dist/out")
				s.contains(s.agent(dropOrders), "overwrote data/shop.db")
				s.contains(s.planke("undo --yes"), "restore  data/shop.db", "has data/shop.db open")
				s.contains(s.user("sqlite3 data/shop.db 'pragma integrity_check; select count(*) from orders'"), "ok\n3\n")
			})
		})
	}
}

func TestUndoRestoresADatabaseWholeOrNotAtAll(t *testing.T) {
	for since, verb := range map[string]string{"select 1;": "restore", "insert into orders values (9);": "leave  "} {
		s := newShop(t, false)
		s.need("sqlite3")
		s.user(database + "; " + server)
		s.agent(dropOrders)
		s.user("printf '" + since + "\\n.quit\\n' > dist/sql") // the end moves the log into the database
		s.await("test ! -e data/shop.db-wal")
		out, _ := s.try("planke", "undo", "--yes")
		s.contains(out, verb+"  data/shop.db")
		s.planke("undo --force --yes")
		s.contains(s.user("sqlite3 data/shop.db 'pragma integrity_check; select count(*) from orders'"), "ok\n2\n")
	}
}

func TestUndoWhatAServerDidAfterItsCall(t *testing.T) {
	s := newShop(t, false)
	s.agent(`echo a > notes.md; mkfifo dist/go; (exec >server.log 2>&1; read < dist/go; rm -r uploads; echo done) &`)
	s.user("echo mine > notes.md; echo > dist/go")
	s.await("grep -q done server.log")
	s.contains(s.planke("review"), "(in the background)", "! removed  uploads/photo.jpg")
	out, _ := s.try("planke", "undo", "--all", "--yes")
	s.Log(out)
	s.user("grep photo uploads/photo.jpg; grep mine notes.md; test ! -e server.log")
}

// killAll ends every process that has the shop's home in its environment, or works
// in it. A process has no environment while it starts a program or exits.
func (s *shop) killAll() {
	for found := true; found; {
		found = false
		entries, _ := os.ReadDir("/proc")
		for _, e := range entries {
			environ, _ := os.ReadFile("/proc/" + e.Name() + "/environ")
			dir, _ := os.Readlink("/proc/" + e.Name() + "/cwd")
			ours := strings.Contains(string(environ), "HOME="+s.home+"\x00") || strings.HasPrefix(dir+"/", s.home+"/")
			if pid, err := strconv.Atoi(e.Name()); err == nil && ours {
				found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
			}
		}
	}
}

// interrupt kills a run of planke, and all that it started, after a time.
func (s *shop) interrupt(after time.Duration, args ...string) {
	s.Helper()
	cmd := s.command(append([]string{"planke"}, args...)...)
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	time.Sleep(after)
	s.killAll()
	_ = cmd.Wait() // it may have been in time
}

const (
	manyFiles = `for i in $(seq 150); do echo $i > uploads/$i; echo $i > src/$i; done; ln notes.md src/same`
	rampage   = `for f in src/[0-9]* notes.md; do echo x > $f; done; git stash clear; mv src lib; rm -r uploads; ` +
		`git commit -qam x; touch src`
)

func TestKillingPlankeLosesNothing(t *testing.T) {
	inBothWays(t, func(s *shop) {
		s.user(manyFiles)
		first := s.tree()
		start := time.Now()
		s.agent(rampage)
		recording := time.Since(start)
		s.planke("undo --all --yes")
		restoring := time.Since(start) - recording

		const moments = 8
		for i := range time.Duration(moments) {
			s.interrupt(recording*i/moments, "run", "--auto", rampage)
			s.user("find .git -name '*.lock' -delete") // git's own, as after any kill
			s.planke("undo --all --yes")
			s.is(first, fmt.Sprintf("after a kill at %d of %d of the recording", i, moments))

			s.agent(rampage)
			s.interrupt(restoring*i/moments, "undo", "--all", "--yes")
			s.planke("undo --all --yes")
			s.is(first, fmt.Sprintf("after a kill at %d of %d of the restoring", i, moments))
		}
	})
}

func TestReviewSaysThatACallWasInterrupted(t *testing.T) {
	inBothWays(t, func(s *shop) {
		cmd := s.command("planke", "run", "--auto", "rm notes.md; sleep 600")
		if err := cmd.Start(); err != nil {
			s.Fatal(err)
		}
		s.await("test ! -e notes.md")
		s.killAll()
		_ = cmd.Wait()
		s.await("planke review | grep -q 'its end was not seen'")
		s.contains(s.planke("undo --yes"), "restore  notes.md", "may include yours")
	})
}

func TestTwoAgentsAtOnce(t *testing.T) {
	inBothWays(t, func(s *shop) {
		s.user(manyFiles)
		first := s.tree()
		other := s.command("planke", "run", "--auto", "--session", "two", "rm -r uploads; touch dist/two; "+
			"until test -e dist/one; do sleep 0.01; done; echo two > README.md")
		if err := other.Start(); err != nil {
			s.Fatal(err)
		}
		s.agent("touch dist/one; rm -r src; until test -e dist/two; do sleep 0.01; done")
		if err := other.Wait(); err != nil {
			s.Fatal(err)
		}
		s.planke("undo --all --yes --session one")
		if !s.walked { // which cannot tell whose a change is
			s.user("test -e src/cart.js -a ! -e uploads; grep two README.md")
		}
		s.planke("undo --all --yes --session two")
		s.is(first, "after both undos")
	})
}

func TestStoreOnAnotherFileSystem(t *testing.T) {
	inBothWays(t, func(s *shop) {
		state, err := os.MkdirTemp("/dev/shm", "planke")
		if err != nil {
			s.Skip(err)
		}
		defer os.RemoveAll(state)
		s.env = append(s.env, "XDG_STATE_HOME="+state)
		s.user(manyFiles)
		first := s.tree()
		s.agent(rampage)
		s.planke("undo --yes")
		s.is(first, "after undo")
	})
}

// onSmallDisk runs a script with a file system of 2 MB on a folder of the home.
func (s *shop) onSmallDisk(dir, script string) string {
	s.Helper()
	if err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", s.home).Run(); err != nil {
		s.Skip("this needs unshare and user namespaces")
	}
	mount := "mkdir -p " + dir + "; mount -t tmpfs -o size=2m,mode=700 none " + dir + "\n"
	return s.must("unshare", "-rm", "bash", "-c", mount+script)
}

func TestFullDiskForTheStore(t *testing.T) {
	inBothWays(t, func(s *shop) {
		s.user("head -c 3000000 /dev/urandom > uploads/video")
		out := s.onSmallDisk("~/.local/state/planke/undo", `
			planke run --auto=safe 'rm uploads/video'; test -e uploads/video && echo still there
			planke run --auto 'rm uploads/video notes.md'; planke undo --yes; cat notes.md`)
		s.contains(out, "uploads/video cannot be kept for undo (no space left on device), so safe mode refuses",
			"still there", "uploads/video could not be kept", "leave    uploads/video  (it was not kept)", "call the customer")
	})
}

func TestFullDiskWhileRestoring(t *testing.T) {
	inBothWays(t, func(s *shop) {
		out := s.onSmallDisk("data", `
			head -c 1200000 /dev/urandom > data/rows; cp data/rows dist/rows; planke run --auto 'echo x > data/rows'
			head -c 1200000 /dev/urandom > data/filler; planke undo --yes; ls -A data; cat data/rows
			rm data/filler; planke undo 1 --yes; cmp data/rows dist/rows`)
		s.contains(out, "leave    data/rows  (no space left on device)", "filler\nrows\nx\n")
	})
}
