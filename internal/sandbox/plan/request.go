package plan

// A Request is a shell command that may run, whose it is, and how it was let through.
type Request struct {
	Host, Session string
	Start         string // the folder that the agent was started in
	Command       string // as it was approved

	// Callers holds the agent that makes the call. Where that is in doubt it
	// holds several, and the rules of them all apply.
	Callers []Caller

	// Workdir says that the call chose the folder in which the command starts,
	// so that the folder was approved with it.
	Workdir bool

	// Report is a new file in the temp folder that the host has the shell write.
	Report string

	Auto, Safe bool // auto mode is on, or safe mode is
	Chosen     bool // a person, a specific allow or a grant has named what it runs
	Approved   bool // a person has said yes to this very call

	// HostAsks says that the host has a prompt, which a second try can raise.
	// Answered holds the keys of the asks that such a try has had approved.
	HostAsks bool
	Answered []string

	// Nested says that the command runs inside the host's own sandbox, where
	// planke's state is read-only. It is then confined and masked as far as that
	// works, and nothing is recorded or logged.
	Nested bool

	// Recorded says that the hook records the call's changes, since it could not be
	// sure that the command would reach the sandbox.
	Recorded bool

	// Needs is what the decision has relied on. The command does not run with less.
	Needs Containment
}

// A Caller is an agent and the agent that started it, as in eval.Call.
type Caller struct{ Agent, Via string }

// A Containment says what holds for a command while it runs.
type Containment struct {
	Writes   bool // it changes nothing outside the writable paths
	Hiding   bool // it cannot open hidden files
	Network  bool // its connections are checked
	Commands bool // the rules bind the programs that it starts
	Undo     bool // its changes are recorded
	Masking  bool // secret values are masked in its output
}

// Whole reports whether everything holds.
func (c Containment) Whole() bool { return c == Containment{true, true, true, true, true, true} }

// Lacks returns in words the first thing that need has and c has not, or "".
func (c Containment) Lacks(need Containment) string {
	switch {
	case need.Writes && !c.Writes:
		return "confine writes"
	case need.Hiding && !c.Hiding:
		return "hide files"
	case need.Network && !c.Network:
		return "check connections"
	case need.Commands && !c.Commands:
		return "judge the programs that a command starts"
	case need.Undo && !c.Undo:
		return "record changes"
	case need.Masking && !c.Masking:
		return "mask secrets"
	}
	return ""
}

// Means are the ways in which a machine can enforce a plan.
type Means struct {
	Mounts     bool // single paths can be covered or made read-only
	Supervisor bool // each system call on a file can be judged
}
