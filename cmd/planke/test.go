package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/author/expect"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// A testReport is what test --json prints.
type testReport struct {
	Passed    int             `json:"passed"`
	Misses    []miss          `json:"misses"`
	Unreached []unreachedRule `json:"unreached"`
}

type miss struct {
	Source string        `json:"source"`
	Agent  string        `json:"agent,omitempty"`
	Want   string        `json:"want"`
	Got    eval.Decision `json:"got"`
}

type unreachedRule struct {
	Source     string      `json:"source"`
	Permission string      `json:"permission"`
	Pattern    string      `json:"pattern"`
	Action     rule.Action `json:"action"`
}

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [FILE...]",
		Short: "Check the rules against the expectations in planke.test",
		Long: `Check the rules against expectations, one a line, such as

  deny bash git -C . push

Exits 1 on a miss. Lists the project's rules that no line reaches.`,
	}
	dir, agent, asJSON := dirFlag(cmd), agentFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		cfg, err := loadConfig(*dir, "")
		if err != nil {
			return err
		}
		if err := expect.CheckAgent(cfg, *agent); err != nil {
			return err
		}
		if len(files) == 0 {
			files = []string{filepath.Join(cfg.Dir, expect.FileName)}
			if _, err := os.Stat(files[0]); err != nil {
				files[0] = filepath.Join(cmp.Or(cfg.Root, cfg.Dir), expect.FileName)
			}
		}
		all, err := readExpectations(files, *agent)
		if err != nil {
			return err
		}
		results, unreached, err := expect.Run(cfg, all)
		if err != nil {
			return err
		}
		report := testReport{Misses: []miss{}, Unreached: []unreachedRule{}}
		for _, r := range results {
			if r.Met() {
				report.Passed++
			} else {
				report.Misses = append(report.Misses, miss{r.Pos.String(), r.Agent, r.String(), r.Got})
			}
		}
		for _, r := range unreached {
			report.Unreached = append(report.Unreached, unreachedRule{r.Pos.String(), r.Permission, r.Shown(), r.Action})
		}
		if *asJSON {
			err = printJSON(os.Stdout, report)
		} else {
			report.print()
		}
		if err == nil && len(report.Misses) > 0 {
			return exitStatus(1)
		}
		return err
	}
	return cmd
}

// readExpectations gives the lines that stand under no heading to agent.
func readExpectations(files []string, agent string) (all []expect.Expectation, err error) {
	for _, file := range files {
		data, err := config.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			const hint = "`planke init` writes a " + expect.FileName + " to start from"
			return nil, fmt.Errorf("%s does not exist; %s", shortPath(file), hint)
		} else if err != nil {
			return nil, err
		}
		some, err := expect.Parse(shortPath(file), data)
		if err != nil {
			return nil, err
		}
		if len(some) == 0 {
			return nil, fmt.Errorf("%s holds no expectations; add a line such as: deny bash git push", shortPath(file))
		}
		all = append(all, some...)
	}
	for i := range all {
		all[i].Agent = cmp.Or(all[i].Agent, agent)
	}
	return all, nil
}

func (r *testReport) print() {
	p := paletteFor(os.Stdout)
	if len(r.Unreached) > 0 {
		fmt.Println(p.bold("No line reaches these rules:"))
		for _, u := range r.Unreached {
			fmt.Println(p.dim(text.Escape(fmt.Sprintf("  %s: %s %s %q", u.Source, u.Action, u.Permission, u.Pattern))))
		}
		fmt.Println()
	}
	for _, m := range r.Misses {
		if m.Agent != "" {
			m.Want += " [" + m.Agent + "]"
		}
		got := p.action(m.Got.Action, m.Got.Action.String())
		fmt.Printf("%s want %s, got %s\n", p.bold(text.Escape(m.Source)+":"), text.Escape(m.Want), got)
		for _, why := range m.Got.Reasons {
			fmt.Println("   ", why)
		}
		if len(m.Got.Reasons) == 0 {
			fmt.Println("   ", text.Escape(cmp.Or(m.Got.Error, "it needs no rule")))
		}
	}
	fmt.Printf("%d passed, %d missed\n", r.Passed, len(r.Misses))
}
