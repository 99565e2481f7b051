package qps

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/wattpack/wattpack/pkg/regression"
)

// Limits on the samples of one class on one device. The published models had about 50.
const (
	MinSamples = 8
	maxSamples = 5000
)

// A Result tells how well one class was learned on one device.
type Result struct {
	Workload string `json:"workload"`
	Device   string `json:"device"`
	Samples  int    `json:"samples"`
	// Degree is the second layer's.
	Degree int `json:"degree"`
	// HeldOutError is the root-mean-square error in QPS on samples that no part of the fit
	// saw, and BaselineError the same for predicting the mean.
	HeldOutError  float64 `json:"heldOutError"`
	BaselineError float64 `json:"baselineError"`
	// Actual and Predicted are the held-out pairs.
	Actual    []float64 `json:"-"`
	Predicted []float64 `json:"-"`
}

// A Training is a model, with what a user should know of it.
type Training struct {
	Model    *Model
	Results  []Result
	Warnings []string
}

// Train fits every class on every device. A pair with too few samples is left out with a
// warning; it is an error if none remains.
func Train(samples []Sample) (*Training, error) {
	t := &Training{Model: &Model{Version: version}}
	for _, group := range groups(samples) {
		if err := t.add(group); err != nil {
			return nil, fmt.Errorf("%s: %w", group[0].pair(), err)
		}
	}
	if len(samples) == 0 {
		return nil, errors.New("there are no samples")
	}
	if len(t.Results) == 0 {
		return nil, fmt.Errorf("nothing can be trained: %s", strings.Join(t.Warnings[:min(len(t.Warnings), 5)], "; "))
	}
	return t, nil
}

func groups(samples []Sample) (groups [][]Sample) {
	order := func(a, b Sample) int {
		return cmp.Or(cmp.Compare(a.Workload, b.Workload), cmp.Compare(a.Device, b.Device))
	}
	// Sorted in full, so that the order of rows cannot change the folds.
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b Sample) int {
		return cmp.Or(order(a, b), slices.Compare(a.numbers(), b.numbers()))
	})
	for i, s := range sorted {
		if i == 0 || order(s, sorted[i-1]) != 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], s)
	}
	return groups
}

func (t *Training) add(samples []Sample) error {
	first := samples[0]
	warn := func(format string, args ...any) {
		t.Warnings = append(t.Warnings, first.pair()+" "+fmt.Sprintf(format, args...))
	}
	switch {
	case len(samples) > maxSamples:
		return fmt.Errorf("%d samples are over the limit of %d", len(samples), maxSamples)
	case len(samples) < MinSamples:
		warn("has too few samples and is left out: it has %d and needs %d", len(samples), MinSamples)
		return nil
	}
	samples, withTemperature := usable(samples, warn)
	predictor, err := fit(samples, withTemperature)
	if err != nil {
		return err
	}
	result, err := holdOut(samples, withTemperature)
	if err != nil {
		return err
	}
	result.Degree = predictor.QPS.Degree()
	switch cpu := predictor.CPU.Inputs[0]; {
	case cpu.Min == cpu.Max:
		warn("has a constant cpu_before, so load will not change its prediction; record under graded load")
	case predictor.CPU.Output.Max <= 1:
		warn("never has CPU over 1: the columns are in percent, not shares")
	case result.Degree == 0:
		warn("has no reading that explains its QPS, so the model predicts the mean")
	}
	class := t.Model.Named(first.Workload)
	if class == nil {
		class = &Class{Workload: first.Workload, Devices: map[string]*Predictor{}}
		t.Model.Classes = append(t.Model.Classes, class)
	}
	for _, s := range samples {
		class.MemoryGB = max(class.MemoryGB, s.MemoryGB)
	}
	class.Devices[first.Device] = predictor
	t.Results = append(t.Results, result)
	return nil
}

// usable returns the samples to train on, and whether temperature is an input. Where only some samples have a
// temperature, it is kept if most do.
func usable(samples []Sample, warn func(string, ...any)) (kept []Sample, withTemperature bool) {
	whole := slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool {
		return !s.Before.Temperature.Known || !s.During.Temperature.Known
	})
	switch lacking := len(samples) - len(whole); {
	case lacking == 0 || len(whole) == 0:
		return samples, lacking == 0
	case len(whole) >= MinSamples && len(whole) >= 4*lacking:
		warn("leaves out %d samples that lack a temperature", lacking)
		return whole, true
	default:
		warn("is trained without temperature, which %d samples lack", lacking)
		return samples, false
	}
}

// fit trains both layers of a predictor. The second is trained on the first's predictions, not on the measured
// readings, because predictions are what it will be given.
func fit(samples []Sample, withTemperature bool) (*Predictor, error) {
	var errs error
	layer := func(inputs int, row func(Sample) (regression.Point, float64)) *regression.Polynomial {
		d := regression.Data{Inputs: inputs}
		for _, s := range samples {
			x, y := row(s)
			d.X = append(d.X, x)
			d.Y = append(d.Y, y)
		}
		p, err := regression.Select(d, regression.MaxDegree)
		errs = cmp.Or(errs, err)
		return p
	}
	p := &Predictor{
		CPU:    layer(1, func(s Sample) (regression.Point, float64) { return regression.Point{s.Before.CPU}, s.During.CPU }),
		Memory: layer(1, func(s Sample) (regression.Point, float64) { return regression.Point{s.Before.Memory}, s.During.Memory }),
	}
	if withTemperature {
		p.Temperature = layer(1, func(s Sample) (regression.Point, float64) {
			return regression.Point{s.Before.Temperature.Value}, s.During.Temperature.Value
		})
	}
	if errs == nil {
		p.QPS = layer(regression.MaxInputs, func(s Sample) (regression.Point, float64) {
			return secondLayerInputs(s.Before, p.during(s.Before)), s.QPS
		})
	}
	return p, errs
}

// holdOut measures a predictor's error by cross-validation. It repeats the whole fit, the choice of degrees
// included, on each fold.
func holdOut(samples []Sample, withTemperature bool) (Result, error) {
	r := Result{Workload: samples[0].Workload, Device: samples[0].Device, Samples: len(samples)}
	actual := make([]float64, len(samples))
	for i, s := range samples {
		actual[i] = s.QPS
	}
	var squares, baseline float64
	for train, test := range regression.Folds(len(samples)) {
		p, err := fit(regression.Pick(samples, train), withTemperature)
		if err != nil {
			return r, err
		}
		mean := stat.Mean(regression.Pick(actual, train), nil)
		for _, s := range regression.Pick(samples, test) {
			predicted := p.Predict(s.Before).QPS
			r.Actual = append(r.Actual, s.QPS)
			r.Predicted = append(r.Predicted, predicted)
			squares += (predicted - s.QPS) * (predicted - s.QPS)
			baseline += (mean - s.QPS) * (mean - s.QPS)
		}
	}
	n := float64(len(samples))
	r.HeldOutError = math.Sqrt(squares / n)
	r.BaselineError = math.Sqrt(baseline / n)
	return r, nil
}
