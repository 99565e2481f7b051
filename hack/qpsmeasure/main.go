//go:build linux

// Command qpsmeasure measures test/inference on one core of this machine under graded
// load, trains on the samples, and prints the model's held-out error.
package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/qps/load"
	"github.com/wattpack/wattpack/pkg/qps/record"
)

// target is the most that the held-out error may be, as a share of the mean's.
const target = 0.5

func main() {
	inference := flag.String("inference", "bin/inference", "The built test/inference")
	out := flag.String("out", "bin/qps-samples.csv", "Where to write the samples")
	runs := flag.Int("runs", 36, "Samples to take")
	cpu := flag.Float64("hold-cpu", -1, "Be the load generator, at this percentage")
	memory := flag.Int64("hold-memory", 0, "The load generator's bytes")
	flag.Parse()
	var err error
	if *cpu >= 0 {
		err = load.Hold(context.Background(), *cpu, *memory, os.Stdout)
	} else if err = measure(*inference, *out, max(*runs, qps.MinSamples)); err == nil {
		err = train(*out)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(inference, out string, runs int) error {
	if err := claimCore(); err != nil {
		return err
	}
	rows := [][]string{qps.Columns()}
	for i, grade := range record.Grades(runs, 6) {
		cpu := grade.CPU * maxCPUPercent
		s, err := run(inference, cpu, int64(grade.Memory*maxMemoryBytes))
		if err != nil {
			return err
		}
		fmt.Printf("%2d/%d  asked %2.0f%%  before %4.1f%%  during %5.1f%%  %6.0f QPS\n", i+1, runs, cpu, s.Before.CPU, s.During.CPU, s.QPS)
		rows = append(rows, s.Cells())
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	return os.WriteFile(out, text.Bytes(), 0o644)
}

func train(path string) error {
	samples, err := qps.ReadSamples(path)
	if err != nil {
		return err
	}
	training, err := qps.Train(samples)
	if err != nil {
		return err
	}
	r := training.Results[0]
	ratio := r.HeldOutError / r.BaselineError
	fmt.Printf("%d samples in %s. Held-out RMS error %.0f QPS at degree %d, the mean's %.0f: ratio %.2f\n", r.Samples, path, r.HeldOutError, r.Degree, r.BaselineError, ratio)
	if !(ratio <= target) {
		return fmt.Errorf("the ratio is over the target of %g", target)
	}
	return nil
}
