package live

import (
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

func (w *world) save(permission, pattern string) (Saved, error) {
	grant := state.Grant{Grant: session.Grant{Permission: permission, Pattern: pattern}, Agent: "build"}
	return Save(w.project, w.getenv, []state.Grant{grant})
}

func TestSaveKeepsTrustButAddsNone(t *testing.T) {
	w := newWorld(t)
	_, err := w.save("bash", "make *")
	w.must(err)
	w.want(w.bash("make"), session.Allowed)

	w.write("app/opencode.json", `{"permission": {"bash": {"git push *": "allow"}}}`)
	if saved, err := w.save("bash", "npm ci"); err != nil || !saved.Untrusted {
		t.Errorf("got %+v, %v", saved, err)
	}
	w.want(w.bash("git push"), session.Denied)
}

func TestSavesAtOnceLoseNothing(t *testing.T) {
	w := newWorld(t)
	var savers sync.WaitGroup
	for i := range 30 {
		savers.Go(func() {
			if saved, err := w.save("bash", "tool"+strconv.Itoa(i)); err != nil || saved.Untrusted {
				t.Errorf("got %+v, %v", saved, err)
			}
		})
	}
	savers.Wait()
	for i := range 30 {
		w.want(w.bash("tool"+strconv.Itoa(i)), session.Allowed)
	}
}

func TestHostIsSavedInSettings(t *testing.T) {
	w := newWorld(t)
	saved, err := w.save("webfetch", "api.example.com:443")
	w.must(err)
	settings, err := w.Rules(w.project).Settings()
	w.must(err)
	hosts := settings.Values(config.Network)
	if !slices.Equal(hosts, []string{"api.example.com:443"}) || filepath.Base(saved.Grants[0].Path) != "planke.json" {
		t.Errorf("got %q from %+v", hosts, saved)
	}
}
