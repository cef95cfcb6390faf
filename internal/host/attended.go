package host

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// geminiAttended reports whether the Gemini CLI that started this hook surely
// shows its terminal UI. No payload or variable says so, so it reads what Gemini
// itself goes by from /proc. Where there is none, it reports false.
func geminiAttended(getenv func(string) string) bool {
	if getenv("CI") == "true" || getenv("GITHUB_ACTIONS") == "true" {
		return false
	}
	pid := strconv.Itoa(os.Getppid())
	for range 4 { // shells may stand between
		cmdline, _ := os.ReadFile("/proc/" + pid + "/cmdline")
		argv := strings.Split(strings.TrimRight(string(cmdline), "\x00"), "\x00")
		if !slices.Contains([]string{"sh", "bash", "dash", "zsh"}, filepath.Base(argv[0])) {
			return geminiInteractive(argv) && onTerminal(pid, "0") && onTerminal(pid, "1")
		}
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		_, parent, _ := strings.Cut(string(status), "\nPPid:\t")
		pid, _, _ = strings.Cut(parent, "\n")
	}
	return false
}

// geminiInteractive reports whether argv starts Gemini CLI with no prompt to run
// headless. A word that may be such a prompt counts as one.
func geminiInteractive(argv []string) bool {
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

func onTerminal(pid, fd string) bool {
	file, _ := os.Readlink("/proc/" + pid + "/fd/" + fd)
	return strings.HasPrefix(file, "/dev/pts/") || strings.HasPrefix(file, "/dev/tty")
}
