package console

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

// A bench is a model with a real socket and a clock that only the test moves.
type bench struct {
	testing.TB
	*model
	clock time.Time
}

func newBench(t testing.TB) *bench {
	dir := t.TempDir()
	opts := Options{Getenv: func(string) string { return dir }}
	opts.Project, opts.State = "/home/dev/app", place.State(opts.Getenv)
	server, err := approve.Listen(opts.State)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	b := &bench{TB: t, model: newModel(opts, server), clock: time.Now().Add(time.Hour)}
	b.now = func() time.Time { return b.clock }
	b.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return b
}

func bash(command string) approve.Ask {
	return approve.Ask{
		Host: "claude", Session: "s", Project: "/home/dev/app",
		Call: eval.Call{Tool: rule.Bash, Agent: "build", Input: map[string]any{"command": command}},
		Reasons: []eval.Reason{{
			Permission: rule.Bash, Subject: "git push", Action: rule.Ask,
			Pattern: "git *", Source: "opencode.json:4:7", Always: "git push *",
		}},
	}
}

// put has an ask arrive. Its caller dies when leave is called.
func (b *bench) put(ask approve.Ask) (answer <-chan approve.Answer, leave func()) {
	ctx, cancel := context.WithCancel(b.Context())
	done := make(chan approve.Answer, 1)
	go func() {
		a, _ := approve.Console(ctx, b.Store.Dir(), ask, nil)
		done <- a
	}()
	b.await(len(b.asks) + 1)
	return done, func() { cancel(); b.await(len(b.asks) - 1) }
}

func (b *bench) await(asks int) {
	for len(b.asks) != asks {
		b.Update(b.awaitChange())
	}
}

// press types keys after a pause.
func (b *bench) press(pause time.Duration, keys string) {
	b.clock = b.clock.Add(pause)
	for _, r := range keys {
		k := tea.KeyPressMsg{Code: r}
		if r >= ' ' {
			k.Text = string(r)
		}
		b.Update(k)
	}
}

func (b *bench) want(asks int, text string) {
	b.Helper()
	if screen := ansi.Strip(b.View().Content); len(b.asks) != asks || !strings.Contains(screen, text) {
		b.Fatalf("want %d asks and %q, have %d and:\n%s", asks, text, len(b.asks), screen)
	}
}

func TestEarlyKeysDoNotAnswer(t *testing.T) {
	b := newBench(t)
	b.put(bash("first"))
	b.press(settleTime/2, "o")
	b.want(1, "too soon")

	b.put(bash("second")) // neither takes the selection nor holds its keys
	b.press(time.Second, "o")
	b.want(1, "│ $ second")
	for range 100 { // the key stays down
		b.press(30*time.Millisecond, "o")
	}
	b.want(1, "│ $ second")
	b.press(time.Second, "o")
	b.want(0, "Nothing is waiting")
}

func TestKeysForADeadCallerReachNoOther(t *testing.T) {
	b := newBench(t)
	_, leaveFirst := b.put(bash("first"))
	_, leaveSecond := b.put(bash("second"))
	b.put(bash("third"))
	b.press(time.Minute, "")
	leaveFirst()
	b.press(settleTime/2, "o")
	b.want(2, "too soon")

	b.press(time.Second, "rplease")
	leaveSecond()
	b.press(time.Second, " do not")
	b.want(1, "no longer waiting")
	b.press(time.Second, "\r")
	b.want(1, "│ $ third")
}

func TestHiddenAskTakesNoAnswer(t *testing.T) {
	b := newBench(t)
	b.put(bash("first"))
	b.press(time.Second, "2o")
	b.want(1, "Feed")
	b.Update(tea.WindowSizeMsg{Width: 20, Height: 5})
	b.press(time.Second, "1o")
	b.want(1, "1 waiting")
}

func TestLongCommandIsReadFirst(t *testing.T) {
	for name, filler := range map[string]string{"lines": "\n", "spaces": strings.Repeat(" ", 74)} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			answer, _ := b.put(bash("echo" + strings.Repeat(filler, 40) + "; finale"))
			b.want(1, "more lines")
			b.press(time.Second, "a")
			b.want(1, "not answered")
			b.press(time.Second, "o")
			b.want(1, "finale")
			b.press(time.Second, "o")
			if got := <-answer; got.Reply != approve.Once {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAlwaysEditsEachPattern(t *testing.T) {
	b := newBench(t)
	ask := bash("git push && npm publish")
	ask.Reasons = append(ask.Reasons, eval.Reason{Permission: rule.Bash, Always: "npm publish *"})
	answer, _ := b.put(ask)
	b.press(time.Second, "a")
	b.want(1, "(1 of 2): git push *")
	b.press(0, "\r")
	b.Update(tea.KeyPressMsg{Code: tea.KeyBackspace})
	b.Update(tea.PasteMsg{Content: "--dry-run\n"})
	b.press(0, "\r")
	if got, want := fmt.Sprint((<-answer).Grants), "[{bash git push *} {bash npm publish --dry-run}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryScreenFits(t *testing.T) {
	b := newBench(t)
	for range 9 {
		ask := bash(strings.Repeat("長い語 👍🏽 \x1b[31m word ", 40))
		ask.Project, ask.Call.Agent = "/"+strings.Repeat("project", 20), strings.Repeat("agent\n", 20)
		b.put(ask)
	}
	b.setMode(session.On, scope{project: b.asks[0].Project})
	b.setMode(session.Safe, scope{project: b.Project})
	for _, size := range [][2]int{{minWidth, minHeight}, {57, 13}, {80, 24}, {90, 50}, {120, 30}, {240, 70}} {
		b.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
		for _, keys := range []string{"1", "2", "3", "1?", "o", "r" + strings.Repeat("語", 200), "\x10"} {
			if b.press(time.Second, keys); keys == "\x10" {
				b.Update(tea.KeyPressMsg{Code: 'p', Mod: tea.ModCtrl})
			}
			rows := b.screen()
			if len(rows) != size[1] {
				t.Errorf("%v after %q: %d rows", size, keys, len(rows))
			}
			for _, row := range rows {
				if row.width() > size[0] {
					t.Errorf("%v after %q: a row of %d cells: %s", size, keys, row.width(), row)
				}
			}
			b.press(0, "\x1b")
		}
	}
}

func BenchmarkScreen(b *testing.B) {
	c := newBench(b)
	for range 50 {
		c.put(bash(strings.Repeat("git push origin main\n", 1000)))
	}
	c.Update(tea.WindowSizeMsg{Width: 200, Height: 60})
	for b.Loop() {
		c.View()
	}
}

func BenchmarkDescribeMegabyte(b *testing.B) {
	ask := bash(strings.Repeat("git push origin\tmain; ", 50_000))
	for b.Loop() {
		describe(&ask, 76, strings.Clone)
	}
}

func TestAskWhileACommandRuns(t *testing.T) {
	b := newBench(t)
	ask := bash("npm test")
	ask.Program = "node"
	ask.Reasons = []eval.Reason{{Permission: rule.WebFetch, Subject: "api.test:443", Always: "api.test:443"}}
	b.put(ask)
	for _, text := range []string{"node → api.test:443 in $ npm test", "wants to connect", "? webfetch api.test:443"} {
		b.want(1, text)
	}
	b.press(time.Second, "a")
	b.want(1, "save in planke.json")
}

func TestAskShowsWhatIsAtStake(t *testing.T) {
	b := newBench(t)
	ask := bash("git checkout .")
	ask.Reasons[0].Stake = "it discards the changes in src/a"
	b.put(ask)
	b.want(1, "it discards the changes in src/a")
}

func TestPaletteOffersSafeModeFirst(t *testing.T) {
	b := newBench(t)
	b.Update(tea.KeyPressMsg{Code: 'p', Mod: tea.ModCtrl})
	b.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	b.want(0, "Safe mode is on for app")
	if mode, err := b.Store.ProjectMode(b.Project); mode != session.Safe {
		t.Errorf("got %v, %v", mode, err)
	}
}

func TestDiffShowsNoSecret(t *testing.T) {
	const value = "k8Hq2vXz91LmPw47Tr"
	b, ask := newBench(t), bash("")
	ask.Project = t.TempDir()
	for name, text := range map[string]string{".env": "API_TOKEN=" + value, "config.js": "a = '" + value + "'\nb = 1\n"} {
		if err := os.WriteFile(filepath.Join(ask.Project, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ask.Call.Tool = rule.Edit
	ask.Call.Input = map[string]any{"filePath": "config.js", "oldString": "b = 1", "newString": "b = 2"}
	b.put(ask)
	b.want(1, "a = '[planke:API_TOKEN]'")
}
