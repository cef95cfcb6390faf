package rule_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/leitplanke/planke/internal/rule"
)

// TestRelationsAgainstBruteForce tries every subject of up to seven characters,
// one of which no pattern names.
func TestRelationsAgainstBruteForce(t *testing.T) {
	subjects := []string{""}
	for i := 0; len(subjects[i]) < 7; i++ {
		subjects = append(subjects, subjects[i]+"a", subjects[i]+" ", subjects[i]+"z")
	}
	random := rand.New(rand.NewPCG(1, 2))
	pattern := func() (p string) {
		for range random.IntN(5) {
			p += string("a *?*"[random.IntN(5)])
		}
		return p
	}
	covered := 0
	for range 3000 {
		p, a, b := pattern(), pattern(), pattern()
		want := !slices.ContainsFunc(subjects, func(s string) bool {
			return rule.Match(p, s) && !rule.Match(a, s) && !rule.Match(b, s)
		})
		if got := rule.Covered(p, a, b); got != want {
			t.Errorf("Covered(%q, %q, %q) = %v", p, a, b, got)
		}
		if want {
			covered++
		}
		want = slices.ContainsFunc(subjects, func(s string) bool { return rule.Match(p, s) && rule.Match(a, s) })
		if got := rule.Overlap(p, a); got != want {
			t.Errorf("Overlap(%q, %q) = %v", p, a, got)
		}
	}
	if covered < 500 || covered > 2500 {
		t.Errorf("%d of 3000 patterns were covered, so one answer is hardly tested", covered)
	}
}
