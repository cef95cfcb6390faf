package sandbox

import "github.com/leitplanke/planke/internal/sandbox/linux"

// A recording keeps what the command changes, for undo.
type recording struct{}

// startRecord is called before the command starts. An error keeps it from running.
func (s *supervisor) startRecord() error { return nil }

// recordChanges is called before each system call whose changes the judge lets through.
func (s *supervisor) recordChanges(linux.Process, []linux.Change) linux.Verdict {
	return linux.Verdict{}
}

// recordExec is called before each program that the judge lets start.
func (s *supervisor) recordExec(linux.Process, []string) linux.Verdict { return linux.Verdict{} }

// endRecord is called when the command's first process has ended, before the notes close.
func (s *supervisor) endRecord(lingers bool) {}

// closeRecord is called when the command's last process has ended.
func (s *supervisor) closeRecord() {}
