package config_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/config"
)

// withSettings returns the config of a folder whose planke.json holds text.
func withSettings(t testing.TB, dir, text string) *config.Config {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, config.SettingsFile), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(config.Options{Dir: dir, Getenv: func(string) string { return "" }})
}

func describeSettings(c *config.Config, trusted config.Snapshot) string {
	settings, err := c.Settings(trusted)
	if err != nil {
		_, cause, _ := strings.Cut(err.Error(), config.SettingsFile)
		return cause
	}
	var lines []string
	for _, s := range settings {
		lines = append(lines, fmt.Sprint(s.Name, "=", s.Value, " ", s.Trusted))
	}
	return strings.Join(lines, ", ")
}

func TestSettings(t *testing.T) {
	const shape = `write {"sandbox": {...}, "undo": {...}}`
	for _, tt := range []struct{ text, want string }{
		{"", ""},
		{"\ufeff{\"$schema\": \"x\", // note\r\n\"Sandbox\": {\"level\": \"Full\", \"secrets\": [\"a *\", \"b\",],}}",
			"level=Full false, secrets=a * false, secrets=b false"},
		{`[]`, `:1:1: the file holds a list; ` + shape},
		{`{"permission": {}}`, `:1:2: unknown key "permission"; ` + shape + ", and keep rules in opencode.json"},
		{`{"sandbox": false}`, `:1:13: "sandbox" holds a single value; ` + shape},
		{`{"sandbox": {"writeable": []}}`,
			`:1:14: unknown setting "writeable"; the settings of "sandbox" are level, writable, secrets, ` +
				`unconfined, network, dotenv, mask, unmask`},
		{`{"sandbox": {"level": "most"}}`, `:1:23: this is not a level; write "full", "landlock" or "none"`},
		{`{"sandbox": {"writable": "/x"}}`, `:1:26: "writable" holds a single value; write a list of strings`},
		{`{"sandbox": {"writable": [""]}}`,
			`:1:27: this item of "writable" is empty or no string; write a string that is not empty`},
	} {
		if got := describeSettings(withSettings(t, t.TempDir(), tt.text), config.Snapshot{}); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.text, got, tt.want)
		}
	}
}

func TestSettingsUnderTrust(t *testing.T) {
	dir := t.TempDir()
	trusted := withSettings(t, dir, `{"sandbox": {"level": "full", "secrets": ["kept", "dropped"]}}`).Snapshot()
	c := withSettings(t, dir, `{"sandbox": {"secrets": ["kept", "new"], "unconfined": ["kept"]}}`)
	want := "secrets=kept true, secrets=new false, unconfined=kept false, level=full true"
	if got := describeSettings(c, trusted); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !c.MatchesTrusted(trusted) || c.Update(trusted).Equal(trusted) {
		t.Error("settings should count for planke trust, and not for the rules")
	}
	want = "secrets=kept true, secrets=new true, unconfined=kept true"
	if got := describeSettings(c, c.Update(trusted)); got != want {
		t.Errorf("trusted anew: got %s, want %s", got, want)
	}
}

func TestTighteningSettings(t *testing.T) {
	dir := t.TempDir()
	c := withSettings(t, dir, `{"sandbox": {"dotenv": "hidden", "mask": ["A"], "unmask": ["B"], "network": ["a.test"]}}`)
	want := "dotenv=hidden true, mask=A true, unmask=B false, network=a.test false"
	if got := describeSettings(c, config.Snapshot{}); got != want {
		t.Errorf("untrusted: got %s, want %s", got, want)
	}
	trusted := c.Snapshot()
	c = withSettings(t, dir, `{"sandbox": {"dotenv": "open"}}`)
	if settings, _ := c.Settings(trusted); !settings.HidesDotenv() || len(settings.Values(config.Mask)) != 1 {
		t.Errorf("dropping them should need trust, but the settings are %v", settings)
	}
	if settings, _ := c.Settings(c.Snapshot()); settings.HidesDotenv() {
		t.Errorf("trusted anew, the settings are %v", settings)
	}
}

func TestUndoLimits(t *testing.T) {
	for text, want := range map[string]string{
		`"maxSize": "1.5 GB", "maxAge": "2 weeks"`: "1610612736 336h0m0s",
		`"MaxSize": "500mib", "maxAge": "12h"`:     "524288000 12h0m0s",
		`"maxSize": 500`:                           "this is not a size",
		`"maxSize": "99999999999TB"`:               "this is not a size",
		`"maxAge": "-1d"`:                          "this is not an age",
	} {
		c := withSettings(t, t.TempDir(), `{"undo": {`+text+`}}`)
		settings, err := c.Settings(c.Snapshot())
		size, age := settings.UndoLimits()
		if got := fmt.Sprint(size, age, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAddHosts(t *testing.T) {
	for text, want := range map[string]string{
		`{"Sandbox": {"network": ["a.test"]}} // mine`: `{"Sandbox": {"network": ["a.test", "b.test:443"]}} // mine`,
		`{"SANDBOX": {"level": "full"}}`:               `{"SANDBOX": {"level": "full", "network": ["a.test", "b.test:443"]}}`,
		`{"sandbox": {"network": ["10.0.0.0/24"]}}`:    `{"sandbox": {"network": ["10.0.0.0/24", "a.test", "b.test:443"]}}`,
		`{"sandbox": {"network": ["https://a/"]}}`:     "this is no host",
	} {
		change, err := withSettings(t, t.TempDir(), text).AddHosts("a.test", "b.test:443")
		if got := fmt.Sprint(err, " ", string(change.New)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestSchemaNamesTheSettings(t *testing.T) {
	type object struct{ Properties map[string]object }
	var schema object
	data, err := os.ReadFile("../../planke.schema.json")
	if err == nil {
		err = json.Unmarshal(data, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string][]string{
		"sandbox": {
			config.Dotenv, config.Level, config.Mask, config.Network, config.Secrets, config.Unconfined, config.Unmask,
			config.Writable,
		},
		"undo": {config.UndoAge, config.UndoSize},
	} {
		if names := slices.Sorted(maps.Keys(schema.Properties[key].Properties)); !slices.Equal(names, want) {
			t.Errorf("the schema has %q, want %q", names, want)
		}
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(`{"sandbox": {"level": "full", "writable": ["~/a"], "secrets": [{env:X}]}}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		settings, _ := withSettings(t, dir, text).Settings(config.Snapshot{})
		for _, s := range settings {
			if loosens := s.Name != config.Mask && s.Name != config.Dotenv; loosens && s.Trusted {
				t.Errorf("got %+v", s)
			}
		}
	})
}
