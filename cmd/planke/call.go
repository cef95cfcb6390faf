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
	"github.com/leitplanke/planke/internal/session"
)

// callFlags describe one call, for check and explain.
type callFlags struct {
	dir, agent, via, tool *string
	json                  *bool
	auto                  *session.Mode
	explains              bool
}

func newCallFlags(cmd *cobra.Command) callFlags {
	return callFlags{
		dir: dirFlag(cmd), agent: agentFlag(cmd), json: jsonFlag(cmd), auto: autoFlag(cmd),
		via:  cmd.Flags().String("via", "", "the `name` of the agent that started this one"),
		tool: cmd.Flags().String("tool", rule.Bash, "the `name` of the tool: bash, read, edit, write, webfetch, task, …"),
	}
}

// call returns the call whose subject is the one argument.
func (f callFlags) call(args []string) (eval.Call, error) {
	call := eval.Call{Tool: *f.tool, Input: map[string]any{}, Agent: *f.agent, Via: *f.via}
	switch field := eval.SubjectField(call.Tool); {
	case len(args) == 2 && call.Tool == rule.Bash && onlyATool(args[0]):
		return call, fmt.Errorf("too many arguments\nto judge a call of the tool %s, write --tool %[1]s", args[0])
	case len(args) > 1:
		return call, errors.New("too many arguments\nput the whole command in quotes, as in 'git push --force'")
	case field == "" && len(args) == 1:
		others := slices.DeleteFunc(config.Permissions(), func(name string) bool { return eval.SubjectField(name) == "" })
		return call, fmt.Errorf("the tool %s is judged by its name alone, and takes no argument\nthose that take one are %s",
			call.Tool, strings.Join(others, ", "))
	case field != "" && len(args) == 0:
		plain := strings.NewReplacer("filePath", "path", "patchText", "patch", "subagent_type", "agent")
		return call, fmt.Errorf("the %s to judge is missing", plain.Replace(field))
	case field != "":
		call.Input[field] = args[0]
	}
	return call, nil
}

// onlyATool reports whether a word is the name of a tool with a subject, and not also that of a common program.
func onlyATool(word string) bool {
	return eval.SubjectField(word) != "" && !slices.Contains([]string{rule.Grep, rule.Patch, rule.Task}, word)
}

// decide judges the call that the flags and arguments describe. Broken rules give a decision, not an error.
func (f callFlags) decide(args []string) (eval.Decision, error) {
	call, err := f.call(args)
	if err != nil {
		return eval.Decision{}, err
	}
	policy, err := eval.Open(*f.dir, nil)
	if policy == nil {
		return eval.Decision{}, err
	}
	if f.explains {
		warnOfNoRules(policy.Config)
	}
	warnOfAgents(policy.Config, call.Agent, call.Via)
	return session.Preview(policy, call, *f.auto), nil
}

// quoteHint follows the error about an option that was meant for the judged command.
func quoteHint(_ *cobra.Command, err error) error {
	return fmt.Errorf("%w\nif it belongs to the command, put the whole command in quotes", err)
}
