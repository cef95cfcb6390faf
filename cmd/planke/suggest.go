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
	"github.com/leitplanke/planke/internal/rule"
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
	Hosts       []replay.Host       `json:"hosts,omitempty"`
}

func suggestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Propose the few rules that remove the most prompts",
		Long: `Propose narrow rules from the calls that replay reads: for read-only commands,
and for what you approved at least three times and never rejected. None lifts a
deny or a specific ask, or takes in a destructive command. Hosts that commands
asked to reach are proposed for planke.json in the same way.`,
		Args: noArgs("--from names a file of calls, and " + dirHint),
	}
	dir, asJSON, calls := dirFlag(cmd), jsonFlag(cmd), sourceFlags(cmd)
	write := cmd.Flags().Bool("write", false, "add the rules and hosts to the project's files")
	cmd.RunE = func(*cobra.Command, []string) error {
		cfg, judge, err := loadJudge(*dir, "")
		if err != nil {
			return err
		}
		s := replay.NewSuggester(judge)
		skipped, err := calls.read(cfg, s.Add, s.AddConnection)
		if err != nil {
			return err
		}
		report, diffs := suggestReport{s.Calls, s.Prompts, s.Skipped + skipped, s.Suggest(12), s.Hosts(12)}, os.Stdout
		if *asJSON {
			diffs, err = os.Stderr, printJSON(os.Stdout, report)
		} else {
			report.print(*write)
		}
		if err != nil || !*write {
			return err
		}
		return saveSuggestions(diffs, cfg, &report)
	}
	return cmd
}

func (r *suggestReport) print(write bool) {
	p := paletteFor(os.Stdout)
	fmt.Printf("%s in %s%s\n", p.bold(plural(r.Prompts, "prompt")), plural(r.Calls, "call"), skippedNote(r.Skipped))
	r.printRules(p)
	r.printHosts(p)
	proposesHost := slices.ContainsFunc(r.Hosts, func(h replay.Host) bool { return h.Proposed })
	proposes := proposesHost || len(r.Suggestions) > 0
	if proposes && !write {
		fmt.Println("--write adds them.")
	}
}

func (r *suggestReport) printHosts(p palette) {
	section := func(title string, proposed bool) {
		for _, h := range r.Hosts {
			if h.Proposed == proposed {
				why := "approved " + plural(h.Approvals, "time")
				fmt.Printf("%s  %7d  %-40s %s\n", title, h.Prompts, text.Escape(h.Host), p.dim(why))
				title = ""
			}
		}
	}
	section("\nCommands asked for these hosts. List one in sandbox.network only if you know it:\n", false)
	section("\nHosts for sandbox.network in planke.json:\n", true)
}

func (r *suggestReport) printRules(p palette) {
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
		what := fmt.Sprintf("%s %q", s.Permission, s.Pattern)
		fmt.Printf("  %7d  %-40s %s\n", s.Prompts, text.Escape(what), p.dim(text.Escape(why)))
	}
	fmt.Printf("\nAllowing these removes %s (%s).\n", plural(removed, "prompt"), percent(removed, r.Prompts))
}

// saveSuggestions adds the rules as saved grants are added, and shows the diffs.
func saveSuggestions(diffs *os.File, cfg *config.Config, report *suggestReport) error {
	var grants []state.Grant
	old := map[string][]byte{}
	add := func(path, agent, permission, pattern string) {
		grant := session.Grant{Permission: permission, Pattern: pattern}
		grants = append(grants, state.Grant{Grant: grant, Agent: agent})
		old[path], _ = config.ReadFile(path) // it may be new
	}
	for _, s := range report.Suggestions {
		add(cfg.FileFor(s.Agent), s.Agent, s.Permission, s.Pattern)
	}
	for _, h := range report.Hosts {
		if h.Proposed {
			change, _ := cfg.AddHosts(h.Host) // Save reports any trouble
			add(change.Path, "", rule.WebFetch, h.Host)
		}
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
