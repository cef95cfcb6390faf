package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/author/replay"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Judge the calls that agents really made",
		Long: `Judge the calls that agents made in this project, from planke's log and from
Claude Code's and Codex's transcripts. Nothing is run.`,
		Args: noArgs("--from names a file of calls, and " + dirHint),
	}
	dir, asJSON, calls := dirFlag(cmd), jsonFlag(cmd), sourceFlags(cmd)
	against := cmd.Flags().String("against", "", "try the rules of this `file` in place of the project's")
	mode := autoFlag(cmd)
	cmd.Flag("auto").Usage = "show what this auto mode would answer, with a full sandbox: =safe or =on"
	cmd.RunE = func(*cobra.Command, []string) error {
		cfg, current, err := loadJudge(*dir, "")
		if err != nil {
			return err
		}
		current.Mode = *mode
		var other *replay.Judge
		if *against != "" {
			path, err := existingFile(*against)
			if err != nil {
				return err
			}
			if isFolder(path) {
				return fmt.Errorf("%s is a folder; --against takes a file of rules", *against)
			}
			if _, other, err = loadJudge(*dir, path); err != nil {
				return err
			}
			other.Mode = *mode
		}
		r := replay.New(current, other)
		skipped, err := calls.read(cfg, r.Add, nil)
		if err != nil {
			return err
		}
		summary := r.Summary(10)
		if summary.Skipped += skipped; *asJSON {
			return printJSON(os.Stdout, summary)
		}
		printSummary(summary)
		return nil
	}
	return cmd
}

func loadJudge(dir, instead string) (*config.Config, *replay.Judge, error) {
	cfg, err := loadConfig(dir, instead)
	if err != nil {
		return nil, nil, err
	}
	judge, err := replay.NewJudge(cfg)
	return cfg, judge, err
}

// A callSource is where replay and suggest take their calls from.
type callSource struct {
	files *[]string
	agent *string
}

func sourceFlags(cmd *cobra.Command) callSource {
	const usage = "read this `file` instead (- is standard input): a transcript, " +
		"an OpenCode session export, or the input of check --jsonl"
	return callSource{cmd.Flags().StringArray("from", nil, usage), agentFlag(cmd)}
}

// read hands over each call, with progress on a terminal, and returns how many
// lines it could not read.
func (s callSource) read(cfg *config.Config, add func(replay.Record), connection replay.OnConnection) (int, error) {
	var err error
	warnOfAgents(cfg, *s.agent)
	n, shown, terminal := 0, time.Now(), term.IsTerminal(int(os.Stderr.Fd()))
	if terminal {
		defer fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	add, wait := replay.Parallel(add)
	defer wait()
	r := replay.Reader{Connection: connection, Yield: func(record replay.Record) {
		record.Agent = cmp.Or(record.Agent, *s.agent)
		add(record)
		if n++; terminal && n%100 == 0 && time.Since(shown) > time.Second/5 {
			shown = time.Now()
			fmt.Fprintf(os.Stderr, "\rplanke: %d calls", n)
		}
	}}
	if len(*s.files) == 0 {
		if err = r.History(cmp.Or(cfg.Root, cfg.Dir), os.Getenv); err == nil && n == 0 {
			warnf("found no calls of this project in planke's log or in the agents' transcripts; --from reads a file")
		}
		return r.Skipped, err
	}
	for _, file := range *s.files {
		before, skipped := n, r.Skipped
		if file == "-" {
			err = r.Read(os.Stdin)
		} else {
			err = r.File(file)
		}
		if err != nil {
			return 0, err
		}
		if n == before && r.Skipped > skipped {
			const example = `{"tool":"bash","input":{"command":"ls"}}`
			return 0, fmt.Errorf("%s holds no calls that planke can read; write one a line, as %s", file, example)
		}
	}
	return r.Skipped, nil
}

func percent(part, whole int) string {
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(max(whole, 1)))
}

func skippedNote(n int) string {
	if n == 0 {
		return ""
	}
	return " (" + plural(n, "unreadable line") + " skipped)"
}

func printSummary(s replay.Summary) {
	p := paletteFor(os.Stdout)
	fmt.Println(p.bold(plural(s.Calls, "call")) + skippedNote(s.Skipped))
	for _, action := range []rule.Action{rule.Allow, rule.Ask, rule.Deny} {
		calls := *s.Of(action)
		fmt.Printf("  %s %7d %5s", p.action(action, fmt.Sprintf("%-5s", action)), calls, percent(calls, s.Calls))
		if s.Before != nil {
			fmt.Printf("   (current rules: %d)", *s.Before.Of(action))
		}
		fmt.Println()
	}
	section := func(title string, groups []replay.Group) {
		if len(groups) > 0 {
			fmt.Println("\n" + p.bold(title))
		}
		for _, g := range groups {
			if g.Change != "" {
				g.Change = fmt.Sprintf("%-15s", g.Change)
			}
			fmt.Printf("  %7d  %s%s\n", g.Calls, g.Change, text.Escape(g.Permission+" "+g.Pattern))
		}
	}
	section("Commonest prompts", s.Prompts)
	section("Commonest denials", s.Denials)
	if s.Before == nil {
		section("Changed since they were made: "+plural(s.Changed, "call"), s.Changes)
	} else if section("Would change: "+plural(s.Changed, "call"), s.Changes); s.Changed == 0 {
		fmt.Println("\nNo call would change.")
	}
}
