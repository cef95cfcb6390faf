package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [flags] COMMAND",
		Short: "Show each effect of a call, with its rule and the rule's place",
		Example: `  planke explain 'git status && git -C . push'
  planke explain --agent review --tool edit src/main.go`,
	}
	flags := newCallFlags(cmd)
	flags.explains = true
	cmd.SetFlagErrorFunc(quoteHint)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		d, err := flags.decide(args)
		switch {
		case err != nil:
			return err
		case *flags.json:
			err = printJSON(os.Stdout, struct {
				eval.Decision
				Checks []eval.Reason `json:"checks"`
			}{d, append([]eval.Reason{}, d.Checks...)})
		default:
			_, err = fmt.Print(explanation(*flags.tool, strings.Join(args, ""), d, paletteFor(os.Stdout)))
		}
		if err == nil && d.Error != "" {
			return exitStatus(statusError)
		}
		return err
	}
	return cmd
}

// The most that explain shows of a command, and of the checks that do not decide it.
const (
	maxLines  = 12
	maxWidth  = 400
	maxChecks = 50
)

func explanation(tool, subject string, d eval.Decision, colour palette) string {
	var b strings.Builder
	prompt := "$"
	if tool != rule.Bash {
		prompt = text.Escape(tool)
	}
	lines := strings.Split(strings.TrimRight(subject, "\n"), "\n")
	for _, line := range lines[:min(len(lines), maxLines)] {
		fmt.Fprintln(&b, colour.dim(prompt), colour.bold(clip(line)))
		prompt = strings.Repeat(" ", len(prompt))
	}
	if len(lines) > maxLines {
		fmt.Fprintln(&b, prompt, colour.dim(fmt.Sprintf("… and %d more lines", len(lines)-maxLines)))
	}
	b.WriteString("\n")
	shown := 0
	for i, check := range d.Checks {
		decides := check.Action == d.Action && d.Action != rule.Allow && shown < 2*maxChecks
		if i < maxChecks || decides {
			shown++
			explainCheck(&b, check, colour)
		}
	}
	if shown < len(d.Checks) {
		fmt.Fprintf(&b, "  … and %d more checks\n", len(d.Checks)-shown)
	}
	if len(d.Checks) > 0 {
		b.WriteString("\n")
	}
	b.WriteString(colour.action(d.Action, d.Action.String()))
	switch {
	case d.Error != "":
		b.WriteString(": " + text.Escape(d.Error))
	case len(d.Checks) == 0:
		b.WriteString(": nothing in it needs a rule")
	}
	return b.String() + "\n"
}

func explainCheck(b *strings.Builder, check eval.Reason, colour palette) {
	const indent = "         "
	subject, remarks := check.Explained()
	action := colour.action(check.Action, fmt.Sprintf("%-5s", check.Action))
	fmt.Fprintf(b, "  %s  %s %s\n", action, colour.dim(text.Escape(check.Permission)), clip(subject))
	place := colour.dim("(" + text.Escape(check.Source) + ")")
	fmt.Fprintf(b, "%s%s %s %s\n", indent, colour.dim("rule"), quoted(check.Pattern), place)
	for _, remark := range remarks {
		fmt.Fprintf(b, "%s%s\n", indent, clip(remark))
	}
	if check.Always != "" {
		allow := fmt.Sprintf(`%s: {%s: "allow"}`, quoted(check.Permission), quoted(check.Always))
		fmt.Fprintf(b, "%s%s %s\n", indent, colour.dim("to allow it:"), allow)
	}
}

func quoted(s string) string { return text.Escape(strconv.Quote(s)) }

// clip returns s safe to print, and says how much of a long one is left out.
func clip(s string) string {
	if n := utf8.RuneCountInString(s); n > maxWidth {
		return text.Escape(string([]rune(s)[:maxWidth])) + fmt.Sprintf("… (%d more characters)", n-maxWidth)
	}
	return text.Escape(s)
}
