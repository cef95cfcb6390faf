package claude

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/session"
)

// transcriptDirs relies on Claude Code naming a project's folder after its path,
// cut to a length.
func transcriptDirs(project string, getenv func(string) string) (dirs []string) {
	dashed := strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && unicode.In(r, unicode.Letter, unicode.Digit) {
			return r
		}
		return '-'
	}, project)
	projects := host.Below(spec.Claude.UserDir(getenv), "projects")
	folders, _ := os.ReadDir(projects) // Claude Code may not be in use
	for _, folder := range folders {
		if strings.HasPrefix(folder.Name(), dashed[:min(len(dashed), 100)]) {
			dirs = append(dirs, filepath.Join(projects, folder.Name()))
		}
	}
	return dirs
}

// A row is a line of a transcript.
type row struct {
	Cwd, SessionID     string
	PermissionDecision struct{ Decision, Source string }
	Message            struct {
		Content []struct {
			Type, ID, Name string
			Input          any
			ToolUseID      string `json:"tool_use_id"`
		}
	}
}

// answer returns what a person said to the call whose result the row holds.
func (r *row) answer() session.Outcome {
	switch d := r.PermissionDecision; {
	case !strings.HasPrefix(d.Source, "user"):
		return ""
	case d.Decision == "accept":
		return session.Once
	}
	return session.Rejected
}

func transcriptLines(r host.Recorder) func(kind string, line []byte) error {
	var dir string
	return func(kind string, line []byte) error {
		if kind != "assistant" && kind != "user" {
			return host.ErrOtherHost
		}
		var row row
		if err := host.DecodeLine(line, &row); err != nil || !r.At(row.SessionID, row.Cwd) {
			return err
		}
		if row.Cwd != "" {
			dir = row.Cwd
		}
		var errs []error
		for _, block := range row.Message.Content {
			switch block.Type {
			case "tool_use":
				calls, err := host.NewUse(block.Name, block.Input, dir).Calls(tools)
				r.Use(block.ID, calls)
				errs = append(errs, err)
			case "tool_result":
				r.Answer(block.ToolUseID, row.answer())
			}
		}
		return errors.Join(errs...)
	}
}
