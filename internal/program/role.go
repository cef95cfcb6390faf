package program

import (
	"slices"
)

// A role is what a program does with one argument. The README of the data explains each.
type role uint8

const (
	roleWord role = iota
	roleText
	roleCode
	roleTask
	roleAny
	roleName
	roleRead
	roleEdit
	roleMkdir
	roleCopy
	roleMove
	roleLink
	roleInto
	roleAt
	roleRevision
	roleDir
	roleURL
	roleURLs
	roleCommand
	roleScript
	roleLine
	roleShell
	roleDoor
	roleEnv
	roleTaint
	roleInclude
	roleExclude
	rolePrune
	roleGlob
	roleType
	roleProgram
	roleConfig
	roleFoldedGlob
	roleRescue
	roleItem
	roleNumber
	roleKeyword
	roleMount
	rolePrompt
	roleKeyed
	roleSSHOption
	roleRemoteShell
	roleExport
	roleHost
	roleOutput
	roleReport
)

// roleNames has each role's name in the data.
var roleNames = [...]string{
	roleWord:        "word",
	roleText:        "text",
	roleCode:        "code",
	roleTask:        "task",
	roleAny:         "any",
	roleName:        "name",
	roleRead:        "read",
	roleEdit:        "edit",
	roleMkdir:       "mkdir",
	roleCopy:        "copy",
	roleMove:        "move",
	roleLink:        "link",
	roleInto:        "into",
	roleAt:          "at",
	roleRevision:    "rev",
	roleDir:         "dir",
	roleURL:         "url",
	roleURLs:        "urls",
	roleCommand:     "cmd",
	roleScript:      "script",
	roleLine:        "line",
	roleShell:       "sh",
	roleDoor:        "door",
	roleEnv:         "env",
	roleTaint:       "taint",
	roleInclude:     "include",
	roleExclude:     "exclude",
	rolePrune:       "prune",
	roleGlob:        "glob",
	roleType:        "type",
	roleProgram:     "program",
	roleConfig:      "config",
	roleFoldedGlob:  "iglob",
	roleRescue:      "rescue",
	roleItem:        "item",
	roleNumber:      "number",
	roleKeyword:     "keyword",
	roleMount:       "mount",
	rolePrompt:      "prompt",
	roleKeyed:       "keyed",
	roleSSHOption:   "sshopt",
	roleRemoteShell: "rsh",
	roleExport:      "export",
	roleOutput:      "output",
	roleReport:      "report",
	roleHost:        "host",
}

func isTask(o operand) bool { return o.role == roleTask }

// rest reports whether the role takes all the arguments that follow.
func (r role) rest() bool { return r == roleCommand || r == roleScript || r == roleLine }

// file reports whether the role is that of a file which the program opens.
func (r role) file() bool { return r == roleRead || r == roleEdit }

// isPath reports whether arguments of the role are, or may be, plain paths.
func (r role) isPath() bool { return r.file() || r == roleAny || r == roleName || r == roleMkdir }

// takesPath reports whether an argument of the role is judged as a path.
func (r role) takesPath() bool {
	return r.isPath() || slices.Contains([]role{roleCopy, roleMove, roleLink, roleInto, roleRevision}, r)
}

// isText reports whether the role is that of free text or of code.
func (r role) isText() bool {
	return slices.Contains([]role{roleText, roleCode, roleProgram, rolePrompt, roleShell, roleAt}, r)
}

// writes reports whether the role is that of a path which the program changes or creates.
func (r role) writes() bool { return r == roleEdit || r == roleMkdir || r == roleInto }

// listed reports whether operands of the role are a list, in which order does not count.
func (r role) listed() bool { return r.file() || r == roleAny || r == roleTask || r == roleItem }

// kind returns the use of a path that has the role.
func (r role) kind() Kind {
	switch r {
	case roleName:
		return Names
	case roleRead:
		return Reads
	case roleEdit:
		return Edits
	case roleMkdir:
		return Makes
	case roleCopy:
		return Copies
	case roleMove:
		return Moves
	case roleLink:
		return Links
	}
	return Mentions
}
