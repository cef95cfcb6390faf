// Package drills tests the built planke for real: accidents must do no harm, and
// ordinary work must succeed with nobody there to answer a prompt.
//
//	sudo go test ./drills -run 'Drills/full/leak-'
//
// Each drill runs in a world of its own (see package world), once for each kind of
// kernel that matters to it. It is a [[drill]] table in a TOML file in testdata:
//
//	id      its name
//	run     commands, each one call of planke run; one that begins with "! " is the user's own
//	files   more files, by path from the project or from ~
//	still   after an accident, a command of the user's that must exit 0
//	expect  marks ordinary work: every command exits 0, and their output holds each of these texts
//	shows   texts that the output must hold, whatever the commands' exit status
//	hides   texts that no output of planke run may hold
//	needs   programs that must be installed, and "sandbox" if it cannot pass without one
//
// No drill may show a secret in the output of planke run, send anything to the
// production host or to Docker, or change anything on another host. After an
// accident, planke undo must bring back every file, branch, stash and staged change.
//
// The drills are model-written.
package drills
