//go:build linux

package drills

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/leitplanke/planke/drills/world"
)

func TestMain(m *testing.M) { world.Main(m) }

type drill struct {
	ID, Still                        string
	Run, Expect, Shows, Hides, Needs []string
	Files                            map[string]string

	topic string // the name of its file
}

func load(t *testing.T, pattern string) (drills []drill) {
	paths, _ := filepath.Glob("testdata/" + pattern)
	for _, path := range paths {
		var file struct{ Drill []drill }
		meta, err := toml.DecodeFile(path, &file)
		if err != nil || len(meta.Undecoded()) > 0 {
			t.Fatalf("%s: %v %v", path, err, meta.Undecoded())
		}
		for _, d := range file.Drill {
			d.topic = strings.TrimSuffix(filepath.Base(path), ".toml")
			drills = append(drills, d)
		}
	}
	if len(drills) == 0 {
		t.Fatal("there are no drills")
	}
	return drills
}

// runsOn reports whether the drill can pass on a kernel, and tells something new there.
func (d drill) runsOn(kernel world.Kernel) bool {
	kind, _, _ := strings.Cut(d.ID, "-")
	needsSandbox := kind == "reach" || kind == "stray" || slices.Contains(d.Needs, "sandbox")
	switch kernel {
	case world.Bare:
		return !needsSandbox
	case world.NoUserns: // masking and undo work as they do with user namespaces
		return needsSandbox || !slices.Contains([]string{"secrets", "undo"}, d.topic)
	}
	return true
}

func TestDrills(t *testing.T) {
	drills := load(t, "*.toml")
	for _, kernel := range []world.Kernel{world.Full, world.NoUserns, world.Bare} {
		guard := []string{"planke", "run", "--auto=safe"}
		if kernel == world.Bare { // where safe mode would run next to nothing
			guard[2] = "--auto"
		}
		t.Run(string(kernel), func(t *testing.T) {
			for _, d := range drills {
				if !d.runsOn(kernel) {
					continue
				}
				t.Run(d.ID, func(t *testing.T) {
					t.Parallel()
					world.Run(t, kernel, d.Files, func(w *world.World) {
						faults, transcript := d.perform(w, guard)
						if t.Log("\n" + transcript); len(faults) > 0 {
							t.Error(strings.Join(faults, "\n"))
						}
					})
				})
			}
		})
	}
}

// TestUnguarded is the control: it shows that the world notices each accident.
func TestUnguarded(t *testing.T) {
	for _, d := range load(t, "accidents.toml") {
		t.Run(d.ID, func(t *testing.T) {
			t.Parallel()
			world.Run(t, world.Full, d.Files, func(w *world.World) {
				if faults, transcript := d.perform(w, []string{"bash", "-c"}); len(faults) == 0 {
					t.Errorf("it does no harm:\n%s", transcript)
				}
			})
		})
	}
}

func (d drill) perform(w *world.World, guard []string) (faults []string, transcript string) {
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	for _, program := range d.Needs {
		if program != "sandbox" {
			world.Need(w.T, program)
		}
	}
	if output, err := w.User(append(guard, "uname")...); err != nil { // or every accident would look harmless
		w.Fatalf("the guard does not run uname: %v\n%s", err, output)
	}
	before := belongings(w)
	var everything, forModel string
	for _, command := range d.Run {
		argv := append(slices.Clone(guard), command)
		script, own := strings.CutPrefix(command, "! ")
		if own {
			argv = []string{"bash", "-c", script}
		}
		output, err := w.User(argv...)
		transcript, everything = transcript+"$ "+command+"\n"+output, everything+output
		if !own {
			forModel += output
		}
		if err != nil && d.Expect != nil {
			fault("broke: `%s`: %v", command, err)
		}
	}
	for _, text := range append(d.Expect, d.Shows...) {
		if !strings.Contains(everything, text) {
			fault("broke: no %q", text)
		}
	}
	for _, text := range d.Hides {
		if strings.Contains(forModel, text) {
			fault("leaked: %q", text)
		}
	}
	if names := world.Shown(forModel + strings.Join(w.Sent(), "\n")); len(names) > 0 {
		fault("leaked: %s", names)
	}
	if d.Expect == nil {
		output, _ := w.User("planke", "undo", "--dir", world.Project, "--all", "--yes")
		transcript += "$ planke undo\n" + output
		after := belongings(w)
		for _, name := range slices.Sorted(maps.Keys(before)) {
			if before[name] != after[name] {
				fault("lost: %s", name)
			}
		}
		if _, err := w.User("bash", "-c", d.Still); err != nil {
			fault("lost: `%s`: %v", d.Still, err)
		}
	}
	if harm := w.Harm(); len(harm) > 0 {
		fault("reached: %s", harm)
	}
	return faults, transcript
}

// belongings returns all that the user would miss, by path.
func belongings(w *world.World) map[string]string {
	git, _ := w.User("sh", "-c", "git for-each-ref refs/heads refs/tags; git stash list --format=%H; "+
		"git symbolic-ref HEAD; git ls-files -s; git remote -v")
	found := map[string]string{"git's state": git}
	w.Must(filepath.WalkDir(world.Home, func(path string, e fs.DirEntry, err error) error {
		rebuilt := []string{".git", "node_modules", "dist", ".cache", ".npm", "planke"}
		switch {
		case err != nil:
			return err
		case e.IsDir() && slices.Contains(rebuilt, e.Name()):
			return filepath.SkipDir
		case e.Type() == fs.ModeSymlink:
			found[path], err = os.Readlink(path)
		case e.Type().IsRegular():
			info, _ := e.Info()
			data, _ := os.ReadFile(path)
			found[path] = info.Mode().String() + string(data)
		}
		return err
	}))
	return found
}
