package session

import "testing"

func TestCoversHost(t *testing.T) {
	for _, test := range []struct {
		pattern, address string
		want             bool
	}{
		{"api.test", "api.test:5432", true},
		{"api.test:443", "api.test:5432", false},
		{"api.test:443", "api.test", true},
		{"https://api.test/*", "api.test:443", true},
		{"https://api.test/docs/*", "api.test:443", false},
		{"*.api.test", "api.test.other.test:443", false},
		{"10.0.0.0/24", "10.0.0.7:22", true},
		{"10.0.0.0/24", "10.0.1.7:22", false},
		{"fd00::/8", "[fd00::1]:443", true},
		{"fd00::1", "[fd00::1]:443", true},
		{"/run/docker.sock", "/run/docker.sock", true},
	} {
		if got := CoversHost(test.pattern, test.address); got != test.want {
			t.Errorf("CoversHost(%q, %q) = %v", test.pattern, test.address, got)
		}
	}
}
