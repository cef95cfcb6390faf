package main

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/author/replay"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/text"
)

// A suggestReport is what suggest --json prints.
type suggestReport struct {
	Calls       int                 `json:"calls"`
	Prompts     int                 `json:"prompts"`
	Skipped     int                 `json:"skipped"`
	Suggestions []replay.Suggestion `json:"suggestions"`
}

func suggestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Propose the few rules that remove the most prompts",
		Long: `Propose narrow rules from the calls that replay reads: for read-only commands,
and for what you approved at least three times and never rejected. None lifts a
deny or a specific ask.`,
		Args: noArgs("--from names a file of calls, and " + dirHint),
	}
	dir, asJSON, calls := dirFlag(cmd), jsonFlag(cmd), sourceFlags(cmd)
	write := cmd.Flags().Bool("write", false, "add the rules to the project's file")
	cmd.RunE = func(*cobra.Command, []string) error {
		cfg, judge, err := loadJudge(*dir, "")
		if err != nil {
			return err
		}
		s := replay.NewSuggester(judge)
		skipped, err := calls.read(cfg, s.Add)
		if err != nil {
			return err
		}
		report, diffs := suggestReport{s.Calls, s.Prompts, s.Skipped + skipped, s.Suggest(12)}, os.Stdout
		if *asJSON {
			diffs, err = os.Stderr, printJSON(os.Stdout, report)
		} else {
			report.print(*write)
		}
		if err != nil || !*write {
			return err
		}
		return saveSuggestions(diffs, cfg, report.Suggestions)
	}
	return cmd
}

func (r *suggestReport) print(write bool) {
	p := paletteFor(os.Stdout)
	fmt.Printf("%s in %s%s\n", p.bold(plural(r.Prompts, "prompt")), plural(r.Calls, "call"), skippedNote(r.Skipped))
	if len(r.Suggestions) == 0 {
		fmt.Println("No safe rule would remove more than one.")
		return
	}
	fmt.Println()
	removed := 0
	for _, s := range r.Suggestions {
		why := "read-only"
		if !s.ReadOnly {
			why = "approved " + plural(s.Approvals, "time")
		}
		if s.Agent != "" {
			why += ", for agent " + s.Agent
		}
		removed += s.Prompts
		fmt.Printf("  %7d  %-40s %s\n", s.Prompts, text.Escape(fmt.Sprintf("%s %q", s.Permission, s.Pattern)), p.dim(text.Escape(why)))
	}
	fmt.Printf("\nAllowing these removes %s (%s).\n", plural(removed, "prompt"), percent(removed, r.Prompts))
	if !write {
		fmt.Println("--write adds them.")
	}
}

// saveSuggestions adds the rules as saved grants are added, and shows the diffs.
func saveSuggestions(diffs *os.File, cfg *config.Config, suggestions []replay.Suggestion) error {
	var grants []state.Grant
	old := map[string][]byte{}
	for _, s := range suggestions {
		grants = append(grants, state.Grant{Grant: session.Grant{Permission: s.Permission, Pattern: s.Pattern}, Agent: s.Agent})
		path := cfg.FileFor(s.Agent)
		old[path], _ = config.ReadFile(path) // it may be new
	}
	saved, err := live.Save(cfg.Dir, os.Getenv, grants)
	for _, path := range slices.Sorted(maps.Keys(old)) {
		now, _ := config.ReadFile(path) // Save has reported any trouble
		printDiff(diffs, atomicfile.Change{Path: path, Old: old[path], New: now})
	}
	if saved.Untrusted {
		warnf("%s", live.UntrustedSave)
	}
	return err
}
