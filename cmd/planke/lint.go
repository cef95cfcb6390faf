package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/author/lint"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/text"
)

func lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [FILE...]",
		Short: "Find rules that do not do what they seem to",
		Long: `Find rules that do not do what they seem to, in the named files or in all that
apply to a folder. Exits 1 if a rule cannot do what it says; other findings are
warnings.`,
	}
	dir, asJSON := dirFlag(cmd), jsonFlag(cmd)
	fix := cmd.Flags().Bool("fix", false, "mend the findings that have one right answer")
	sarif := cmd.Flags().Bool("sarif", false, "print SARIF, for code scanning")
	cmd.MarkFlagsMutuallyExclusive("json", "sarif")
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		diffs := os.Stdout
		if *asJSON || *sarif {
			diffs = os.Stderr
		}
		if len(files) == 0 {
			files = []string{""}
		}
		var findings []lint.Finding
		for _, file := range files {
			cfg, want, err := lintTarget(*dir, file)
			if err != nil {
				return err
			}
			if !*fix {
				findings = append(findings, lint.Check(cfg, want)...)
				continue
			}
			changes, left := lint.Mend(cfg, want)
			if err := applyChanges(diffs, changes...); err != nil {
				return err
			}
			findings = append(findings, left...)
		}
		records := lint.Records(findings, shortPath)
		var err error
		switch {
		case *sarif:
			err = printJSON(os.Stdout, lint.SARIF(records))
		case *asJSON:
			err = printJSON(os.Stdout, records)
		default:
			printFindings(records)
		}
		if err == nil && slices.ContainsFunc(records, func(r lint.Record) bool { return r.Severity == lint.Error }) {
			return exitStatus(1)
		}
		return err
	}
	return cmd
}

// lintTarget loads the rules around a file, or those of a folder (dir, if file
// is ""), and says which of them to report on.
func lintTarget(dir, file string) (*config.Config, func(*config.File) bool, error) {
	if file == "" || isFolder(file) {
		cfg, err := loadConfig(cmp.Or(file, dir), "")
		if err == nil {
			warnOfNoRules(cfg)
		}
		return cfg, func(*config.File) bool { return true }, err
	}
	path, err := existingFile(file)
	if err != nil {
		return nil, nil, err
	}
	dir = filepath.Dir(path)
	if project, _, ok := strings.Cut(path, "/.opencode/"); ok {
		dir = project + "/"
	} else if name := filepath.Base(dir); name == "agent" || name == "agents" {
		dir = filepath.Dir(dir)
	}
	want := func(f *config.File) bool { return f.Path == path }
	cfg, err := loadConfig(dir, "")
	if err != nil || filepath.Base(path) == config.SettingsFile {
		return cfg, want, err
	}
	if loaded := slices.ContainsFunc(slices.Concat(cfg.Files, cfg.Agents()), want); !loaded {
		cfg, err = loadConfig(dir, path)
	}
	return cfg, want, err
}

func printFindings(records []lint.Record) {
	p := paletteFor(os.Stdout)
	errors, fixable := 0, 0
	for _, r := range records {
		colour := "1;33"
		if r.Severity == lint.Error {
			colour = "1;31"
			errors++
		}
		if r.Fixable {
			fixable++
		}
		where := p.bold(fmt.Sprintf("%s:%d:%d:", text.Escape(r.File), r.Line, r.Column))
		fmt.Println(where, p.paint(colour, string(r.Severity)+":"), text.Escape(r.Message), p.dim("["+string(r.Code)+"]"))
		fmt.Println("    fix:", text.Escape(r.Fix))
	}
	if len(records) == 0 {
		return
	}
	fmt.Printf("%s, %s", plural(errors, "error"), plural(len(records)-errors, "warning"))
	if fixable > 0 {
		fmt.Printf("; `planke lint --fix` mends %d", fixable)
	}
	fmt.Println()
}
