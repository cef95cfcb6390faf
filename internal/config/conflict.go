package config

import (
	"bytes"
	"errors"

	"github.com/leitplanke/planke/internal/rule"
)

// conflictCause is the Cause of the Error that Conflicted looks for.
const conflictCause = "a merge conflict is unresolved"

// Conflicted reports whether err says that a file holds git's conflict markers. Such a
// File still has the rules of our side, by which git merge --abort can be judged.
func Conflicted(err error) bool {
	mistake, ok := errors.AsType[*Error](err)
	return ok && mistake.Cause == conflictCause
}

// conflict returns the error for the first conflict marker in a file's text, or nil.
func conflict(path string, text []byte) error {
	pos := rule.Pos{File: path, Column: 1}
	for line := range bytes.Lines(text) {
		pos.Line++
		if bytes.HasPrefix(line, []byte("<<<<<<<")) || bytes.HasPrefix(line, []byte(">>>>>>>")) {
			return &Error{pos, conflictCause, "resolve it, or abort the merge"}
		}
	}
	return nil
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Cause + "; " + e.Fix }

// ourSide returns a text with git's conflicts settled in favour of our side, or nil
// if err is not about a conflict. The lines that go are left empty, so positions stay.
func ourSide(text []byte, err error) []byte {
	if !Conflicted(err) {
		return nil
	}
	var ours []byte
	theirs := false
	for line := range bytes.Lines(text) {
		marker := string(line[:min(len(line), len("<<<<<<<"))])
		theirs = theirs || marker == "|||||||" || marker == "======="
		if theirs || marker == "<<<<<<<" || marker == ">>>>>>>" {
			line = []byte("\n")
		}
		theirs = theirs && marker != ">>>>>>>"
		ours = append(ours, line...)
	}
	return ours
}
