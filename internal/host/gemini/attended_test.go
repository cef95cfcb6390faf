package gemini

import (
	"strings"
	"testing"
)

func TestInteractive(t *testing.T) {
	for line, want := range map[string]bool{
		"node /bin/gemini": true,
		"node --max-old-space-size=9 /bin/gemini -m pro --approval-mode=yolo -i hello": true,
		"node /bin/gemini -p hello":    false,
		"node /bin/gemini -y hello":    false,
		"node /bin/gemini --resume -p": false,
		"node /bin/gemini --acp":       false,
		"python harness.py":            false,
	} {
		if got := interactive(strings.Fields(line)); got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}
