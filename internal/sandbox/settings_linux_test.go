package sandbox_test

import (
	"strings"
	"testing"
)

func TestSettings(t *testing.T) {
	w := newWorld(t, ordinary)
	w.write("planke.json", `{"sandbox": {"writable": ["~/.tool"], "unconfined": ["job setup"]}}`)
	job := w.script(`case $1 in setup) touch ~/made ;; *) mkdir -p ~/.tool/x ;; esac`)
	w.fails(job, "counts only after `planke trust`")
	w.fails(job+" setup", "~/made is read-only")

	if out := w.sh("planke trust --yes"); !strings.Contains(out, `unconfined "job setup"`) {
		w.Errorf("trust does not show the setting:\n%s", out)
	}
	w.works(job)
	for _, command := range []string{
		"X=1 job setup", "job setup; sh -c ./other", "job setup $(./other)", "job setup | xargs ./other", "job setup <name",
	} {
		w.write("name", "x")
		w.run(command)
		w.holds("~/made", "")
	}
	w.fails("job && job setup", "in a call of its own")
	w.works("cd . && job setup 2>&1 | tail -1")
	w.sh("rm ~/made")

	w.write("planke.json", `{"sandbox": {"level": "most"}}`)
	if out, status := w.run("echo ran"); status != 126 || !strings.Contains(out, "planke.json:1:23: this is not a level") {
		w.Errorf("a broken planke.json: status %d\n%s", status, out)
	}
}

func TestLowerLevelsAreNamed(t *testing.T) {
	w := newWorld(t, machine{false, "landlock"})
	w.sh("rm ~/.config/opencode/planke.json")
	out := w.sh("for i in 1 2; do planke run --auto --session s 'echo ran'; done")
	const note = `the sandbox's level is "landlock", because user namespaces are not available`
	if strings.Count(out, note) != 1 || strings.Count(out, "ran\n") != 1 || !strings.HasSuffix(out, "ran") {
		w.Error(out)
	}
	w.write("planke.json", `{"sandbox": {"level": "full"}}`)
	if out, status := w.run("echo ran"); status != 126 || !strings.Contains(out, `planke.json:1:23 asks for "full"`) {
		w.Errorf("below the least level: status %d\n%s", status, out)
	}

	w = newWorld(t, ordinary)
	w.sh("rm ~/.config/opencode/planke.json")
	out, _ = w.run(w.script(`planke run 'git status'`))
	if !strings.Contains(out, "already supervises this process") || !strings.Contains(out, "On branch") {
		w.Errorf("nested: %s", out)
	}
}

// Under WSL's mirrored networking, the one seccomp listener is taken.
func TestMountsWithoutASupervisor(t *testing.T) {
	w := newWorld(t, ordinary)
	w.rules(`{"permission": {"read": {"*.pem": "deny"}}}`)
	w.write("~/.config/opencode/planke.json", `{}`)
	for _, name := range []string{"key.pem", "~/other/.env", "~/.bash_history"} {
		w.write(name, "hunter2")
	}
	job := w.script(`grep -lqs hunter2 key.pem ~/other/.env ~/.bash_history && echo read
		touch ~/made 2>/dev/null && echo wrote; grep -q hunter2 .env && echo has its values`)
	out := w.sh(`"$1" with-listener planke run --auto `+job, bin+"/test")
	note, rest, _ := strings.Cut(out, "\n")
	if !strings.Contains(note, "the rules do not bind connections") || rest != "has its values" {
		w.Error(out)
	}
}

func TestInstallAndDoctorNameTheLevel(t *testing.T) {
	on(t, []machine{ordinary, {false, "landlock"}}, func(w *world) {
		w.write("key.pem", "hunter2")
		w.rules(`{"permission": {"read": {"*.pem": "deny"}}}`)
		for _, command := range []string{"planke install claude", "planke doctor claude"} {
			out := w.sh(command)
			gap := strings.Contains(out, "kept from accidents only")
			if !strings.Contains(out, "level "+w.level) || !strings.Contains(out, "key.pem") || gap != (w.level == "landlock") {
				w.Errorf("%s:\n%s", command, out)
			}
		}
	})
}
