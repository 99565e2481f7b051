package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/simulate/tune"
)

type tuneFlags struct {
	scenarioFlags
	out, profile string
	maxWait      *time.Duration
	minMet       *float64
	evaluations  int
}

type tuneOutput struct {
	*tune.Result
	Out string `json:"out"`
	// Command installs the file, and is empty if there is no reason to.
	Command string   `json:"command,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

func (a *app) tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune --nodes FILE --trace FILE --out FILE",
		Short: "Search for the weights that run a trace on the least energy",
		Long: `Searches a profile's energy weights by simulating the first part of a trace, and tests the best on the rest.
The file that it writes has the new weights only if they are better there too. It contacts no cluster.
Without --nodes and --trace it runs on a built-in example.`,
		Example: `  wattpack tune --nodes nodes.yaml --trace trace.csv --out scheduler.yaml --max-wait 10s`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.tune(cmd.Context(), &f) },
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.Lookup("seed").Usage = "Seed the search with this `NUMBER`; the same seed gives the same result"
	flags.StringVar(&f.out, "out", "", "Write the scheduler.yaml to this `FILE`")
	flags.StringVar(&f.profile, "profile", "wattpack", "The `NAME` of the profile to tune")
	flags.IntVar(&f.evaluations, "evaluations", 96, "Try at most this `NUMBER` of sets of weights")
	flags.Func("max-wait", "Limit the mean wait to this `DURATION` (default that of the starting weights, plus 1s)", func(text string) error {
		limit, err := time.ParseDuration(text)
		f.maxWait = &limit
		if err != nil || limit < 0 {
			return errors.New("want a time such as 10s")
		}
		return nil
	})
	flags.Func("min-deadlines-met", "Meet at least this `PERCENT` of deadlines (default as many as the starting weights do)", func(text string) error {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		f.minMet = new(percent / 100)
		if err == nil && percent > 1 && percent <= 100 {
			return nil
		}
		return errors.New("want a percentage above 1, such as 99.9")
	})
	return cmd
}

func (a *app) tune(ctx context.Context, f *tuneFlags) error {
	switch {
	case f.out == "" || f.out == stdout:
		return usagef("give --out, the file to write")
	case f.evaluations < tune.MinEvaluations || f.evaluations > tune.MaxEvaluations:
		return usagef("--evaluations must be from %d to %d", tune.MinEvaluations, tune.MaxEvaluations)
	}
	if err := f.check(f.out); err != nil {
		return err
	}
	s, err := a.loadScenario(ctx, &f.scenarioFlags)
	if err != nil {
		return err
	}
	bar := a.progress("Tuning "+f.profile, f.evaluations)
	result, err := tune.Run(ctx, s.Scenario, tune.Options{
		File: s.files.Scheduler.Data, Simulation: f.options(s, f.profile),
		MaxWait: f.maxWait, MinDeadlinesMet: f.minMet, Evaluations: f.evaluations, OnProgress: bar.step,
	})
	bar.close()
	if ctx.Err() != nil {
		return fmt.Errorf("interrupted; %s was not written", f.out)
	} else if err != nil {
		return err
	}
	if err := a.save(outputFile{f.out, result.File}); err != nil {
		return err
	}
	out := f.output(result, s.notes)
	return a.print(out, func(p *page) { out.draw(p, s.source) })
}

func (f *tuneFlags) output(r *tune.Result, notes []string) *tuneOutput {
	out := &tuneOutput{Result: r, Out: f.out, Notes: notes}
	if r.Adopted {
		// A merge patch leaves wattpack.yaml alone, and --from-file cannot take every file's name.
		out.Command = fmt.Sprintf("kubectl create configmap %[1]s --from-file=%[2]s=/dev/stdin --dry-run=client -o yaml < %[3]s |\n"+
			"  kubectl -n %[4]s patch configmap %[1]s --type merge --patch-file /dev/stdin",
			apis.ConfigMapName, apis.SchedulerFile, shellWord(f.out), apis.Namespace)
	}
	if r.Adopted && f.scheduler == "" {
		out.Notes = append(out.Notes, "The file starts from the shipped one. To keep edits of your own, pass yours as --config.")
	}
	if r.Adopted && len(r.Raised) > 0 {
		out.Notes = append(out.Notes, "Raised "+strings.Join(slices.Sorted(maps.Keys(r.Raised)), ", ")+", so that what a pod asks for outweighs energy.")
	}
	if n := r.Tuning.Start.Unplaced + r.HeldOut.Start.Unplaced; n > 0 {
		out.Notes = append(out.Notes, "Some pods fit no node; wattpack simulate names them.")
	}
	return out
}

var bareWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes text for a command that the user will paste into a shell.
func shellWord(text string) string {
	if bareWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(plain(text), "'", `'\''`) + "'"
}
