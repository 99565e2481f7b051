// Package tune searches for the plugin weights that run a trace on the least energy, and
// tests them on a part of the trace that the search never saw.
package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wattpack/wattpack/pkg/simulate"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// The limits on Options.Evaluations.
const (
	MinEvaluations = 4
	MaxEvaluations = 100_000
)

// Options say what to tune.
type Options struct {
	// File is the scheduler.yaml to start from.
	File []byte
	// Simulation is the template for every run, whose Config and OnEvent are replaced.
	// Its Profile is the one tuned, and its Seed also seeds the search.
	Simulation simulate.Options
	// MaxWait limits the mean wait. If it is nil, the starting weights' may grow by a second.
	MaxWait *time.Duration
	// MinDeadlinesMet is the least share of deadlines to meet. If it is nil, the starting weights' is.
	MinDeadlinesMet *float64
	// Evaluations is the most candidates to try.
	Evaluations int
	// OnProgress, if set, is called after each candidate, by one goroutine at a time.
	OnProgress func()
}

// A Result is the outcome of a search. All its figures are simulated.
type Result struct {
	Profile string `json:"profile"`
	// Start and Tuned have the energy and the preference plugins.
	Start Weights `json:"startWeights"`
	Tuned Weights `json:"tunedWeights"`
	// Raised are the preference plugins that Tuned lifts above the energy plugins.
	Raised Weights `json:"raisedPreferences,omitempty"`
	// Adopted says that File has the tuned weights. Otherwise it is the starting file.
	Adopted      bool    `json:"adopted"`
	Verdict      string  `json:"verdict"`
	SplitSeconds float64 `json:"splitSeconds"`
	Tuning       Part    `json:"tuning"`
	HeldOut      Part    `json:"heldOut"`
	// Evaluations counts the candidates, and Distinct those that had to be simulated.
	Evaluations int    `json:"evaluations"`
	Distinct    int    `json:"distinct"`
	File        []byte `json:"-"`
}

// A tuner simulates a file's profile under any weights.
type tuner struct {
	Options
	file            *file
	space           *space
	tuning, heldOut simulate.Scenario
}

// Run tunes a profile. The same arguments give the same result on any number of cores.
func Run(ctx context.Context, scenario simulate.Scenario, options Options) (*Result, error) {
	t, err := newTuner(options)
	if err != nil {
		return nil, err
	}
	if options.MinDeadlinesMet != nil && !slices.ContainsFunc(scenario.Pods, func(p trace.Pod) bool { return p.Deadline > 0 }) {
		return nil, errors.New("a limit on deadlines needs a trace with a deadline_s column")
	}
	at, err := splitTime(scenario.Pods)
	if err != nil {
		return nil, err
	}
	t.tuning = scenario
	t.heldOut = scenario
	t.tuning.Pods, t.heldOut.Pods = split(scenario.Pods, at)
	t.heldOut.Grid = gridFrom(scenario.Grid, at)
	r := &Result{
		Profile: t.file.profile, Start: t.space.start, Raised: t.space.raised, SplitSeconds: at.Seconds(), File: options.File,
		Tuning: Part{Pods: len(t.tuning.Pods)}, HeldOut: Part{Pods: len(t.heldOut.Pods)},
	}
	var group errgroup.Group
	group.Go(func() error { return t.measureStart(ctx, t.tuning, &r.Tuning) })
	group.Go(func() error { return t.measureStart(ctx, t.heldOut, &r.HeldOut) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := t.improve(ctx, r); err != nil {
		return nil, err
	}
	return r, nil
}

func newTuner(options Options) (t *tuner, err error) {
	if options.Evaluations < MinEvaluations || options.Evaluations > MaxEvaluations {
		return nil, fmt.Errorf("a search takes from %d to %d evaluations", MinEvaluations, MaxEvaluations)
	}
	t = &tuner{Options: options}
	t.file, err = load(options.File, options.Simulation.Profile)
	if err != nil {
		return nil, err
	}
	t.space, err = newSpace(t.file.config, t.file.profile)
	return t, err
}

// measureStart runs one part of the trace under the starting weights, and sets its limits.
func (t *tuner) measureStart(ctx context.Context, scenario simulate.Scenario, part *Part) (err error) {
	part.Start, err = t.simulate(ctx, scenario, t.space.start)
	part.setLimits(&t.Options)
	return err
}

// improve searches the tuning part, tries the best weights on the held-out part, and gives the verdict.
func (t *tuner) improve(ctx context.Context, r *Result) error {
	s := &search{space: t.space, cost: r.Tuning.cost, progress: t.OnProgress, simulate: func(ctx context.Context, w Weights) (Figures, error) {
		if maps.Equal(w, r.Start) {
			return r.Tuning.Start, nil
		}
		return t.simulate(ctx, t.tuning, w)
	}}
	best, err := s.run(ctx, t.Evaluations, t.Simulation.Seed)
	if err != nil {
		return err
	}
	r.Tuned = best.weights
	r.Tuning.Tuned = best.figures
	r.Evaluations = s.done
	r.Distinct = len(s.trials)
	r.HeldOut.Tuned, err = t.simulate(ctx, t.heldOut, best.weights)
	if err != nil {
		return err
	}
	r.Adopted, r.Verdict = verdict(&r.Tuning, &r.HeldOut)
	if !r.Adopted {
		return nil
	}
	tuned, err := t.file.with(best.weights)
	if err == nil {
		r.File = tuned.data
	}
	return err
}

// simulate runs a scenario under some weights, from the very file that would be written for them.
func (t *tuner) simulate(ctx context.Context, scenario simulate.Scenario, weights Weights) (Figures, error) {
	edited, err := t.file.with(weights)
	if err != nil {
		return Figures{}, err
	}
	options := t.Simulation
	options.Config = edited.config
	options.OnEvent = nil
	result, err := simulate.Run(ctx, scenario, options)
	if err != nil {
		return Figures{}, err
	}
	return figuresOf(result), nil
}
