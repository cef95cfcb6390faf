package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/leitplanke/planke/internal/undo"
)

func undoCommand() *cobra.Command {
	return reversalCommand(undo.Undo, &cobra.Command{
		Use:   "undo [N] [-- PATH...]",
		Short: "Take back what an agent's call changed",
		Long: `Undo takes back the latest changing call of the project's latest session. Run it
again to take back the one before. N is a call's number in "planke review". After
--, name the only files and folders to restore.

It shows what it will do, and asks. A file that somebody has changed since is
named and left, and the exit status is then 1. "planke redo" reverses an undo.`,
		Example: `  planke undo
  planke undo 3 -- public/uploads
  planke undo --all`,
	}, "all of the session's calls")
}

func redoCommand() *cobra.Command {
	return reversalCommand(undo.Redo, &cobra.Command{
		Use:   "redo [-- PATH...]",
		Short: "Reverse the latest undo",
		Long: `Redo reverses the latest undo. Run it again to reverse the one before. It also
brings back what "planke undo --force" has replaced. Like undo, it shows what it
will do, asks, and leaves a file that somebody has changed since.`,
	}, "all of the session's undos")
}

// A reversal is one run of undo or redo.
type reversal struct {
	*sessionChoice
	role             undo.Role
	choice           undo.Choice
	yes, dry, asJSON bool
}

func reversalCommand(role undo.Role, cmd *cobra.Command, all string) *cobra.Command {
	r := &reversal{sessionChoice: sessionFlags(cmd), role: role}
	cmd.Flags().BoolVar(&r.choice.All, "all", false, all)
	cmd.Flags().BoolVarP(&r.choice.Force, "force", "f", false, "also the files that somebody has changed since")
	cmd.Flags().BoolVarP(&r.yes, "yes", "y", false, "skip the question")
	cmd.Flags().BoolVar(&r.dry, "dry-run", false, "only show what it would do")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := r.load(); err != nil {
			return err
		}
		r.asJSON, r.choice.Session = *asJSON, r.session
		if r.choice.Call, r.choice.Paths, err = r.arguments(cmd, args); err != nil {
			return err
		}
		switch {
		case r.choice.Call != nil && role == undo.Redo:
			return errors.New("redo takes no number; each run reverses one more undo, beginning with the latest")
		case r.choice.Call != nil && r.choice.All:
			return errors.New("give a call's number or --all, not both")
		case role == undo.Redo:
			return r.run(cmd.Context(), r.history.PlanRedo(r.choice))
		}
		return r.run(cmd.Context(), r.history.PlanUndo(r.choice))
	}
	return cmd
}

func (r *reversal) run(ctx context.Context, plan *undo.Plan) error {
	if len(plan.Calls) == 0 {
		warnf("there is nothing to %s%s", r.role, r.whereElse())
		return r.report(plan, nil, false)
	}
	planned, servers := plan.Items(), plan.Servers()
	if asks := !r.yes && !r.dry; asks || !r.asJSON {
		r.show(plan, planned)
	}
	for _, database := range slices.Sorted(maps.Keys(servers)) {
		warnf("process %d has %s open, and goes on with the replaced file until you restart it", servers[database], database)
	}
	if r.dry {
		return r.report(plan, planned, false)
	}
	if !r.yes {
		if err := confirm("Go on?"); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := plan.Apply(ctx, progress()); err != nil {
		return err
	}
	done := plan.Items()
	if !r.asJSON {
		r.sumUp(plan, planned, done)
	}
	if err := r.report(plan, done, true); err != nil || !slices.ContainsFunc(done, isLeft) {
		return err
	}
	return exitStatus(1)
}

func isLeft(item undo.Item) bool { return item.Verb == undo.Leave }

// show prints a plan. Beside JSON, it is only for the person who is asked.
func (r *reversal) show(plan *undo.Plan, items []undo.Item) {
	out := os.Stdout
	if r.asJSON {
		out = os.Stderr
	}
	p, calls := paletteFor(out), numbered(plan.Calls)
	switch {
	case r.role == undo.Redo:
		fmt.Fprintln(out, p.bold("Redo what was undone at "+plan.Calls[0].Time.Format(time.DateTime)))
	case len(calls) == 1:
		fmt.Fprintln(out, p.bold(fmt.Sprintf("Undo call %d: %s", calls[0].Number, calls[0].Title())))
	default:
		fmt.Fprintln(out, p.bold(fmt.Sprintf("Undo %d calls of %s", len(calls), sessionName(r.session))))
	}
	printItems(out, p, "  ", items, 2*maxListed)
	if slices.ContainsFunc(calls, func(c *undo.Call) bool { return c.Unsure }) {
		fmt.Fprintln(out, "These are all changes between a call's start and its end, so they may include yours.")
	}
}

func numbered(calls []*undo.Call) []*undo.Call {
	return slices.DeleteFunc(slices.Clone(calls), func(c *undo.Call) bool { return c.Number == 0 })
}

// sumUp says how it went, and names what was left against the plan.
func (r *reversal) sumUp(plan *undo.Plan, planned, done []undo.Item) {
	foreseen := map[undo.Item]bool{}
	for _, item := range planned {
		foreseen[item] = true
	}
	left := slices.DeleteFunc(slices.Clone(done), func(item undo.Item) bool { return !isLeft(item) })
	if failed := slices.DeleteFunc(slices.Clone(left), func(i undo.Item) bool { return foreseen[i] }); len(failed) > 0 {
		fmt.Println("Not as planned:")
		printItems(os.Stdout, paletteFor(os.Stdout), "  ", failed, 2*maxListed)
	}
	switch {
	case len(left) == len(done):
		fmt.Println("Nothing changed.")
	case r.role == undo.Redo:
		fmt.Println("Redone.")
	default:
		fmt.Println("Undone. `planke redo` reverses this.")
	}
	forcible := func(item undo.Item) bool { return item.Why == undo.ChangedSince || item.Why == undo.ChangedBetween }
	if slices.ContainsFunc(left, forcible) {
		again := string(r.role)
		if r.choice.All {
			again += " --all"
		} else if r.role == undo.Undo {
			again += fmt.Sprintf(" %d", plan.Calls[0].Number)
		}
		fmt.Printf("`planke %s --force` also restores what has changed since.\n", again)
	}
}

// report prints the JSON, if that is wanted.
func (r *reversal) report(plan *undo.Plan, items []undo.Item, applied bool) error {
	if !r.asJSON {
		return nil
	}
	numbers, unsure := []int{}, false
	for _, c := range numbered(plan.Calls) {
		numbers, unsure = append(numbers, c.Number), unsure || c.Unsure
	}
	return printJSON(os.Stdout, struct {
		Project string      `json:"project"`
		Session string      `json:"session"`
		Calls   []int       `json:"calls"`
		Applied bool        `json:"applied"`
		Unsure  bool        `json:"unsure,omitempty"`
		Files   []undo.Item `json:"files"`
	}{r.history.Project, r.session, numbers, applied, unsure, append([]undo.Item{}, items...)})
}

// progress returns what shows on a terminal how far a long restore has come.
func progress() func(done, all int) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	next, shown := time.Now().Add(300*time.Millisecond), false
	return func(done, all int) {
		switch {
		case done == all && shown:
			fmt.Fprint(os.Stderr, "\r\x1b[K")
		case done < all && time.Now().After(next):
			fmt.Fprintf(os.Stderr, "\rRestoring: %d%% of %d steps", 100*done/all, all)
			next, shown = time.Now().Add(100*time.Millisecond), true
		}
	}
}
