package gemini

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/host"
)

// attended reports whether the Gemini CLI that started this hook surely
// shows its terminal UI. No payload or variable says so, so it reads what Gemini
// itself goes by from /proc. Where there is none, it reports false.
func attended(getenv func(string) string) bool {
	if getenv("CI") == "true" || getenv("GITHUB_ACTIONS") == "true" {
		return false
	}
	starter := host.Starter()
	return interactive(starter.Args) && starter.OnTerminal()
}

// interactive reports whether argv starts Gemini CLI with no prompt to run
// headless. A word that may be such a prompt counts as one.
func interactive(argv []string) bool {
	program := slices.IndexFunc(argv, func(arg string) bool { return strings.Contains(arg, "gemini") })
	for i := program + 1; i < len(argv); i++ {
		name, _, joined := strings.Cut(argv[i], "=")
		switch name {
		case "-m", "--model", "-i", "--prompt-interactive", "--approval-mode", "-r", "--resume", "-e", "--extensions",
			"--include-directories", "--allowed-tools", "--allowed-mcp-server-names", "--policy":
			if !joined && i+1 < len(argv) && !strings.HasPrefix(argv[i+1], "-") {
				i++
			}
		case "-y", "--yolo", "-d", "--debug", "-s", "--sandbox", "--screen-reader", "--skip-trust":
		default:
			return false
		}
	}
	return program >= 0
}
