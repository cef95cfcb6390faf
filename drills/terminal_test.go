//go:build linux

package drills

import (
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/drills/world"
)

// A desk is a terminal with the user's interactive shell.
type desk struct {
	*world.World
	terminal *os.File
	all      string // that it has shown
	unread   string
}

func sitDown(w *world.World) *desk {
	outer, inner, err := pty.Open()
	w.Must(err)
	defer inner.Close()
	w.Must(inner.Chown(world.UID, world.UID))
	w.Must(pty.Setsize(outer, &pty.Winsize{Rows: 30, Cols: 200}))
	cmd := w.Command("PS1=ready> ", "TERM=dumb", "bash", "--norc", "--noediting", "-i")
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Setctty = inner, inner, inner, true
	w.Must(cmd.Start())
	d := &desk{World: w, terminal: outer}
	d.see("ready> ")
	return d
}

func (d *desk) press(keys string) {
	_, err := d.terminal.WriteString(keys)
	d.Must(err)
}

// see waits until the terminal shows a text.
func (d *desk) see(text string) {
	d.Helper()
	const patience = 30_000 // milliseconds
	for buffer := make([]byte, 4096); !strings.Contains(d.unread, text); {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(d.terminal.Fd()), Events: unix.POLLIN}}, patience)
		if n == 0 && err == nil {
			d.Fatalf("no %q in:\n%s", text, d.all)
		} else if n > 0 {
			n, err = d.terminal.Read(buffer)
			d.Must(err)
			d.all, d.unread = d.all+string(buffer[:n]), d.unread+string(buffer[:n])
		}
	}
	_, d.unread, _ = strings.Cut(d.unread, text)
}

// run starts a script through planke.
func (d *desk) run(script string) {
	d.Must(os.WriteFile(world.Project+"/task.sh", []byte(script), 0o644))
	d.press("planke run --auto 'bash task.sh'\n")
}

func (d *desk) ended(status string) {
	d.Helper()
	d.see("ready> ")
	d.press("echo status $? $(stty -a | grep -ow -e '-*icanon' -e '-*opost' -e '-*echo')\n")
	d.see("status " + status + " opost icanon echo\r\n")
	d.see("ready> ")
}

func TestTerminal(t *testing.T) {
	for name, test := range map[string]func(d *desk){
		"masks": func(d *desk) {
			d.run(". ./.env; [ -t 0 -a -t 1 -a -t 2 ] && echo $PAYMENT_KEY; echo $SESSION_SALT > /dev/tty; exit 3")
			d.see("\r\n[planke:PAYMENT_KEY]\r\n[planke:SESSION_SALT]\r\n")
			d.ended("3")
		},
		"prompt": func(d *desk) {
			d.run(`read -p 'Name? p' name; read -sp 'Word: ' word < /dev/tty; echo "<$name $word>"`)
			d.see("Name? p")
			d.press("Annx\x7fa\r")
			d.see("Word: ")
			d.press("quiet\r")
			d.see("<Anna quiet>\r\n")
			d.ended("0")
		},
		"raw": func(d *desk) {
			d.run(`stty raw -echo; printf 'a\nb'; head -c 2 | od -An -tx1`)
			d.see("a\nb")
			d.press("\x03\r")
			d.see("03 0d\n")
			d.ended("0")
		},
		"size": func(d *desk) {
			d.run(`trap 'stty size; exit' WINCH; stty size; while sleep .05; do :; done`)
			d.see("30 200")
			d.Must(pty.Setsize(d.terminal, &pty.Winsize{Rows: 40, Cols: 90}))
			d.see("40 90")
			d.ended("0")
		},
		"interrupt": func(d *desk) {
			d.run(`echo waiting; read`)
			d.see("waiting")
			d.press("\x03")
			d.ended("130")
		},
		"suspend": func(d *desk) {
			d.run(`echo waiting; read word; echo "<$word>"`)
			d.see("waiting")
			d.press("\x1a")
			d.see("Stopped")
			d.ended("148")
			d.press("fg\n")
			d.see("task.sh'\r\n")
			d.press("back\n")
			d.see("<back>")
			d.ended("0")
		},
		"server": func(d *desk) {
			d.run(`. ./.env; (until [ -e go ]; do sleep .05; done; echo late $PAYMENT_KEY) &`)
			d.ended("0")
			d.press("touch go\n")
			d.see("late [planke:PAYMENT_KEY]\r\n")
		},
		"pipeline": func(d *desk) {
			d.press(`planke run --auto '[ -t 2 ] && echo $GITHUB_TOKEN >&2; read a; echo $a' | tr a-z A-Z` + "\n")
			d.see("[planke:GITHUB_TOKEN]\r\n")
			d.press("typed\n")
			d.see("TYPED")
			d.ended("0")
		},
	} {
		for _, kernel := range []world.Kernel{world.Full, world.NoUserns, world.Bare} {
			t.Run(name+"-"+string(kernel), func(t *testing.T) {
				t.Parallel()
				world.Run(t, kernel, nil, func(w *world.World) {
					d := sitDown(w)
					if test(d); len(world.Shown(d.all)) > 0 {
						t.Errorf("a secret was shown:\n%s", d.all)
					}
				})
			})
		}
	}
}

func TestAskAtTheTerminalDuringACommand(t *testing.T) {
	files := map[string]string{"task.sh": `curl -s docs.example.test; echo; read word; echo "<$word>"`}
	world.Run(t, world.Full, files, func(w *world.World) {
		d := sitDown(w)
		d.press("planke run 'npm run task'\n")
		d.see("docs.example.test")
		d.see("reject")
		d.press("o\n")
		d.see("the manual")
		d.press("after\n")
		d.see("after>")
		d.ended("0")
	})
}
