package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/text"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [flags] COMMAND",
		Short: "Decide one call, or a stream of them",
		Long: `Decide a call by the rules as they are written, and run nothing. With --auto=safe,
show what safe mode would answer where the sandbox is whole.

The exit status is 0 for allow, 1 for deny, 3 for ask and 2 for an error.`,
		Example: `  planke check 'git -C . push'
  planke check --tool read .env
  planke check --auto=safe 'npx vercel --prod'
  echo '{"tool":"bash","input":{"command":"ls"}}' | planke check --jsonl`,
	}
	flags := newCallFlags(cmd)
	stream := cmd.Flags().Bool("jsonl", false, "read one call per line, and print one decision per line")
	cmd.SetFlagErrorFunc(quoteHint)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *stream && len(args) > 0 {
			return errors.New("--jsonl takes its calls from standard input, not from arguments")
		}
		if *stream {
			return checkStream(flags, os.Stdin, os.Stdout)
		}
		d, err := flags.decide(args)
		if err != nil {
			return err
		}
		if *flags.json {
			err = printJSON(os.Stdout, d)
		} else {
			_, err = fmt.Println(summary(d, paletteFor(os.Stdout)))
		}
		switch {
		case err != nil:
			return err
		case d.Error != "":
			return exitStatus(statusError)
		case d.Action == rule.Deny:
			return exitStatus(1)
		case d.Action == rule.Ask:
			return exitStatus(3)
		}
		return nil
	}
	return cmd
}

// summary returns a decision on one line.
func summary(d eval.Decision, colour palette) string {
	line := colour.action(d.Action, d.Action.String())
	switch {
	case d.Error != "":
		return line + ": " + text.Escape(d.Error)
	case len(d.Reasons) > 0:
		return line + ": " + d.Reasons[0].String()
	}
	return line
}

// maxPolicies is how many folders' rules a stream keeps loaded.
const maxPolicies = 64

// checkStream answers each line, and flushes whenever it would wait for the next.
func checkStream(flags callFlags, r io.Reader, w io.Writer) error {
	in, out := bufio.NewReaderSize(r, 64<<10), bufio.NewWriter(w)
	policies := map[string]*eval.Policy{}
	var warn sync.Once
	decide := func(line []byte) eval.Decision {
		call, err := eval.ParseCall(line)
		if err != nil {
			return eval.Failed(err)
		}
		dir := call.Dir
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(*flags.dir, dir)
		}
		if policies[dir] == nil {
			if len(policies) == maxPolicies {
				clear(policies)
			}
			if policies[dir], err = eval.Open(dir, nil); policies[dir] == nil {
				return eval.Failed(err)
			}
		}
		warn.Do(func() { warnOfAgents(policies[dir].Config, *flags.agent, *flags.via) })
		call.Agent, call.Via, call.Dir = cmp.Or(call.Agent, *flags.agent), cmp.Or(call.Via, *flags.via), ""
		return session.Preview(policies[dir], call, *flags.auto)
	}
	for {
		line, err := text.ReadLine(in, eval.MaxCall+1)
		if len(bytes.TrimSpace(line)) > 0 {
			if err := printJSON(out, decide(line)); err != nil {
				return err
			}
		}
		if waiting, _ := in.Peek(in.Buffered()); err != nil || bytes.IndexByte(waiting, '\n') < 0 {
			if err := out.Flush(); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
