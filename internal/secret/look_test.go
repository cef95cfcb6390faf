package secret

import "testing"

func TestPossible(t *testing.T) {
	settings := func() string { return "DB_PASSWORD=my_little_shop\n" }
	for text, want := range map[string]bool{
		"cat node_modules/x/package.json": false,
		"git commit --no-verify -m done":  false,
		"login my_little_shop":            true,
		"login hunter22":                  true,
		"login SuperSecretPassword":       true,
		"login correct-horse-battery-pin": true,
	} {
		if Possible(text, settings) != want {
			t.Errorf("Possible(%q) is not %v", text, want)
		}
	}
}
