package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// callFlags describe one call, for check and explain.
type callFlags struct {
	dir, agent, via, tool *string
	json                  *bool
	explains              bool
}

func newCallFlags(cmd *cobra.Command) callFlags {
	return callFlags{
		dir: dirFlag(cmd), agent: agentFlag(cmd), json: jsonFlag(cmd),
		via:  cmd.Flags().String("via", "", "the `name` of the agent that started this one"),
		tool: cmd.Flags().String("tool", rule.Bash, "the `name` of the tool: bash, read, edit, write, webfetch, task, …"),
	}
}

// decide judges the call whose subject is the one argument. Broken rules give a decision, not an error.
func (f callFlags) decide(args []string) (eval.Decision, error) {
	call := eval.Call{Tool: *f.tool, Input: map[string]any{}, Agent: *f.agent, Via: *f.via}
	switch field := eval.SubjectField(call.Tool); {
	case len(args) == 2 && call.Tool == rule.Bash && eval.SubjectField(args[0]) != "" && !slices.Contains([]string{rule.Grep, rule.Patch, rule.Task}, args[0]):
		return eval.Decision{}, fmt.Errorf("too many arguments\nto judge a call of the tool %s, write --tool %[1]s", args[0])
	case len(args) > 1:
		return eval.Decision{}, errors.New("too many arguments\nput the whole command in quotes, as in 'git push --force'")
	case field == "" && len(args) == 1:
		return eval.Decision{}, fmt.Errorf("the tool %s is judged by its name alone, and takes no argument\nthose that take one are %s", call.Tool,
			strings.Join(slices.DeleteFunc(config.Permissions(), func(name string) bool { return eval.SubjectField(name) == "" }), ", "))
	case field != "" && len(args) == 0:
		return eval.Decision{}, fmt.Errorf("the %s to judge is missing", strings.NewReplacer("filePath", "path", "patchText", "patch", "subagent_type", "agent").Replace(field))
	case field != "":
		call.Input[field] = args[0]
	}
	policy, err := eval.Open(*f.dir, nil)
	if policy == nil {
		return eval.Decision{}, err
	}
	if f.explains {
		warnOfNoRules(policy.Config)
	}
	warnOfAgents(policy.Config, call.Agent, call.Via)
	return policy.Decide(call), nil
}

// quoteHint follows the error about an option that was meant for the judged command.
func quoteHint(_ *cobra.Command, err error) error {
	return fmt.Errorf("%w\nif it belongs to the command, put the whole command in quotes", err)
}
