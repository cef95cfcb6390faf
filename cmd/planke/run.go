package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/console"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/text"
)

// statusRefused is what a shell gives for a command that it may not run.
const statusRefused = 126

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] COMMAND",
		Short: "Run a shell command if the rules or you allow it",
		Long: `Run decides COMMAND, asks in the console or on the terminal if a rule says so,
and runs it with bash, in the sandbox. One argument is a script; several are a
program and its arguments. The exit status is the command's, or 126 if it is
refused.`,
		Example: `  planke run 'npm test && git push'
  planke run --auto=safe 'npm install && npm run build'
  planke run --session deploy --agent review git push origin main`,
	}
	cmd.Flags().SetInterspersed(false)
	dir, agent := dirFlag(cmd), agentFlag(cmd)
	auto := autoFlag(cmd)
	id := cmd.Flags().String("session", "",
		"the `ID` under which grants and repeated calls are kept (default $PLANKE_SESSION)")
	cmd.Flags().BoolP("command", "c", false, "ignored, for callers that expect a shell")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		command, err := commandOf(cmd, args)
		if err != nil {
			return err
		}
		if err := os.Chdir(*dir); err != nil {
			return err
		}
		here, err := os.Getwd()
		if err != nil {
			return err
		}
		front := sandbox.Start() // it gets ready while the call is decided
		call := eval.Call{Tool: rule.Bash, Input: map[string]any{"command": command}}
		call.Agent = cmp.Or(*agent, os.Getenv("PLANKE_AGENT"))
		req := live.Request{
			Host:    "run",
			Session: cmp.Or(*id, os.Getenv(sessionVariable)),
			Start:   here,
			Call:    call,
			Shell:   "bash",
			Wrapped: true,
		}
		if cmd.Flags().Changed("auto") {
			req.Mode = auto
		}
		guard := live.New(os.Getenv)
		if *agent != "" {
			warnOfAgents(guard.Rules(here).Config, *agent)
		}
		run, err := permit(cmd.Context(), guard, req)
		if err != nil {
			return err
		}
		return start(front, run)
	}
	return cmd
}

// commandOf returns the script that args stand for. Flags may follow a script,
// but those that follow a program are that program's.
func commandOf(cmd *cobra.Command, args []string) (string, error) {
	switch {
	case len(args) == 0:
		return "", errors.New("run needs a command, as in: planke run 'git push'")
	case len(args) == 1:
		return args[0], nil
	case cmd.Flags().Changed("auto") && slices.Contains(modeNames(), args[0]):
		return "", fmt.Errorf("write the mode with an equals sign: --auto=%s", args[0])
	case strings.ContainsAny(args[0], " \t\n") && !isProgram(args[0]):
		if err := cmd.Flags().Parse(args[1:]); err != nil {
			return "", err
		}
		if rest := cmd.Flags().Args(); len(rest) > 0 {
			return "", fmt.Errorf("%q follows the script; put all of the script in one argument", rest[0])
		}
		return args[0], nil
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = text.Quote(arg)
	}
	return strings.Join(words, " "), nil
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// terminalPrompt puts an ask to the person at this process's terminal. While a
// command runs, ctrl+c rejects the ask.
func terminalPrompt(ctx context.Context, ask approve.Ask) (approve.Answer, error) {
	answer, err := console.Prompt(ctx, place.State(os.Getenv), ask)
	if _, interrupted := errors.AsType[console.Interrupted](err); interrupted && ask.Program != "" {
		return approve.Answer{Reply: approve.Reject}, nil
	}
	return answer, err
}

// permit returns how the call may run, or says why it may not.
func permit(ctx context.Context, guard *live.Guard, req live.Request) (plan.Request, error) {
	var promptErr error
	req.Prompt = func(ctx context.Context, ask approve.Ask) (answer approve.Answer, err error) {
		answer, promptErr = terminalPrompt(ctx, ask)
		return answer, promptErr
	}
	req.Waiting = func() {
		if term.IsTerminal(int(os.Stderr.Fd())) {
			warnf("waiting for an answer in the console")
		}
	}
	result := guard.Decide(ctx, req)
	if result.Warning != "" && result.Action == rule.Allow { // a refusal holds it
		warnf("%s", result.Warning)
	}
	if stop, ok := errors.AsType[console.Interrupted](promptErr); ok {
		return plan.Request{}, exitStatus(128 + int(stop.Signal))
	}
	if result.Action != rule.Allow {
		warnf("%s", strings.TrimPrefix(strings.TrimPrefix(result.Message, "planke: "), "planke "))
		return plan.Request{}, exitStatus(statusRefused)
	}
	return result.Run, nil
}

// start runs the command in the sandbox, with planke's input, output, signals
// and exit status. It returns only if the command cannot start.
func start(front *sandbox.Front, req plan.Request) error {
	bash, err := exec.LookPath("bash")
	if err != nil {
		return fmt.Errorf("commands are judged as bash reads them, so run needs it: %w", err)
	}
	warnf("%v", front.Exec(req, bash, []string{"bash", "-c", "--", req.Command}))
	return exitStatus(statusRefused)
}
