package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/author/expect"
	"github.com/leitplanke/planke/internal/author/starter"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host/all"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write safe rules for this project",
		Long: `Write safe rules for the project's stack into opencode.json, and a planke.test
that pins them. Rules and comments that are there already stay.`,
		Args: noArgs(dirHint + ", and --from claude converts Claude Code's rules"),
	}
	dir := dirFlag(cmd)
	from := cmd.Flags().String("from", "", "convert the rules of this `agent` instead: claude")
	review := cmd.Flags().Bool("review", false, "add a review agent that changes nothing")
	cmd.RunE = func(*cobra.Command, []string) error {
		cfg, err := loadConfig(*dir, "")
		if err != nil {
			return err
		}
		root := cmp.Or(cfg.Root, cfg.Dir)
		groups, lost, err := startingRules(cfg, *from)
		if err != nil {
			return err
		}
		change, left, err := starter.Apply(cfg, groups)
		if err != nil {
			return err
		}
		hasRules := len(cfg.Snapshot().Blocks) > 0
		if before := live.NewReview(cfg.Dir, os.Getenv); hasRules && !before.Trusted() {
			warnf("these rules were there already, and are trusted from now on:")
			printChange(before)
		}
		if err := writeRules(change); err != nil {
			return err
		}
		for _, line := range lost {
			warnf("not carried over: %s", line)
		}
		for _, line := range left {
			warnf("not added: %s", line)
		}
		if blocks, _ := cfg.Agent("review"); *review && len(blocks) > 0 { // a broken one is there too
			warnf("not added: there is a review agent already")
		} else if *review {
			if err := create(filepath.Join(root, ".opencode", "agents", "review.md"), []byte(starter.ReviewAgent)); err != nil {
				return err
			}
		}

		if cfg, err = loadConfig(*dir, ""); err != nil {
			return err
		}
		tests, err := starter.Expectations(cfg, *review)
		if err != nil {
			return err
		}
		if err := create(filepath.Join(root, expect.FileName), tests); err != nil {
			return err
		}
		if err := live.Trust(cfg.Dir, os.Getenv); err != nil {
			return err
		}
		if home, _ := filepath.EvalSymlinks(cfg.Home); home == root {
			warnf("this is your home folder, so these rules tighten every project below it; "+
				"rules for all your projects belong in %s", filepath.Join(cfg.UserDir(), "opencode.json"))
		}
		warnf("the project's rules are trusted; `planke install` makes your agents follow them")
		warnf("then try `planke auto safe`: it answers the prompts for all that planke can contain and undo")
		return nil
	}
	return cmd
}

// startingRules returns the rules for the project's stacks, or those of the agent
// from, with a line for each rule that cannot be converted.
func startingRules(cfg *config.Config, from string) (groups []starter.Group, lost []string, err error) {
	if from == "" {
		groups, stacks := starter.Defaults(cfg)
		warnf("stacks found: %s", cmp.Or(strings.Join(stacks, ", "), "none"))
		return groups, nil, nil
	}
	h, err := all.Named(strings.ToLower(from))
	if err != nil || h.Convert == nil {
		return nil, nil, fmt.Errorf("cannot convert the rules of %q; --from takes claude", from)
	}
	converted, lost, err := h.Convert(cmp.Or(cfg.Root, cfg.Dir))
	return starter.Ungrouped(converted), lost, err
}

// create writes a file unless there is one.
func create(path string, data []byte) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	if err := (atomicfile.Change{Path: path, New: data}).Apply(); err != nil {
		return err
	}
	warnf("wrote %s", shortPath(path))
	return nil
}

// writeRules shows the diff of a file that was there. That of a new one would only scroll past.
func writeRules(change atomicfile.Change) error {
	if len(change.Old) > 0 {
		return applyChanges(os.Stdout, change)
	}
	if err := change.Apply(); err != nil {
		return err
	}
	cfg, err := loadConfig(filepath.Dir(change.Path), "")
	if err != nil {
		return err
	}
	count := map[rule.Action]int{}
	for _, f := range cfg.Files {
		for _, r := range f.Rules {
			if f.Path == change.Path {
				count[r.Action]++
			}
		}
	}
	warnf("wrote %s: %d allow, %d ask, %d deny; read it, and commit it",
		shortPath(change.Path), count[rule.Allow], count[rule.Ask], count[rule.Deny])
	return nil
}
