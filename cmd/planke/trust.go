package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/text"
)

func trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this project's rules loosen your own",
		Long: `Show how the project's rules differ from those that you last trusted, and store
a copy of them. Until then they can only tighten: a live call gets the stricter
of the trusted and the current answer.`,
		Args: noArgs(dirHint),
	}
	dir := dirFlag(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "skip the question")
	revoke := cmd.Flags().Bool("revoke", false, "withdraw the project's trust")
	cmd.RunE = func(*cobra.Command, []string) error {
		review := live.NewReview(*dir, os.Getenv)
		project := text.Escape(review.Project)
		switch {
		case *revoke:
			return done(review.Revoke(), "The rules of %s can only tighten now.", project)
		case review.Trusted() && len(review.New.Blocks) == 0:
			return done(nil, "%s has no rules to trust.", project)
		case review.Trusted():
			return done(nil, "The rules of %s are trusted as they are.", project)
		case review.Broken() != nil:
			return review.Broken()
		case review.Damage != nil:
			warnf("the trusted copy cannot be read, so every rule shows as new")
		}
		printChange(review)
		if !*yes {
			if err := confirm("Trust these rules?"); err != nil {
				return err
			}
		}
		return done(review.Accept(), "Trusted the rules of %s.", project)
	}
	return cmd
}

func printChange(review *live.Review) {
	lines := func(s config.Snapshot) (data []byte) {
		for _, line := range s.Lines(review.Project) {
			data = append(append(data, line...), '\n')
		}
		return data
	}
	fmt.Print(atomicfile.Diff("rules", lines(review.Old), lines(review.New)))
}

// confirm asks a question on the terminal, and returns nil for yes.
func confirm(question string) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("there is no terminal to ask on; pass --yes to agree")
	}
	fmt.Fprintf(os.Stderr, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		warnf("nothing changed")
		return exitStatus(1)
	}
	return nil
}

// done prints what a command did, unless it failed.
func done(err error, format string, args ...any) error {
	if err == nil {
		fmt.Printf(format+"\n", args...)
	}
	return err
}
