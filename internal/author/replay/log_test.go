package replay

import (
	"slices"
	"strings"
	"testing"
)

// logLine returns an entry about npm test, with more fields.
func logLine(outcome, more string) string {
	return `{"version":1,"session":"s","tool":"bash","input":{"command":"npm test"},"action":"ask",` +
		`"outcome":"` + outcome + `"` + more + "}\n"
}

func TestAnsweredAskCountsOnce(t *testing.T) {
	var got []Answer
	r := Reader{Yield: func(record Record) { got = append(got, record.Answer) }}
	log := logLine("asked", `,"dir":"/p"`) + logLine("once", "") + logLine("denied", `,"during":true`)
	if err := r.Read(strings.NewReader(log)); err != nil || !slices.Equal(got, []Answer{Approved}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSuggestHosts(t *testing.T) {
	s := NewSuggester(newJudge(t, "", "{}"))
	var log string
	for host, outcomes := range map[string]string{
		"api.example.com:443": "always granted granted",
		"db.example.com:5432": "refused refused refused",
		"ads.example.com:443": "once once once rejected",
		"/run/docker.sock":    "once once once",
	} {
		for outcome := range strings.FieldsSeq(outcomes) {
			log += logLine(outcome, `,"during":true,"reasons":[{"permission":"webfetch","subject":"`+host+`","action":"ask"}]`)
		}
	}
	r := Reader{Yield: s.Add, Connection: s.AddConnection}
	if err := r.Read(strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	want := []Host{{"api.example.com:443", 3, 3, true}, {"db.example.com:5432", 3, 0, false}}
	if got := s.Hosts(10); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSuggestNothingDestructive(t *testing.T) {
	j := newJudge(t, "", `{"permission": {"bash": "ask"}}`)
	for _, command := range []string{"git checkout .", "git stash drop", "git reset --hard", "php artisan migrate:fresh"} {
		if got := suggest(j, command, "", []Answer{Approved, Approved, Approved}); got != "" {
			t.Errorf("%s: got %s", command, got)
		}
	}
	for _, pattern := range []string{"git checkout *", "git stash *", "docker compose *", "find *"} {
		if !NewSuggester(j).takesInDestructive(Suggestion{Permission: "bash", Pattern: pattern}) {
			t.Errorf("%s counts as harmless", pattern)
		}
	}
}
