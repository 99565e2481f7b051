package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/regression"
)

type predictFlags struct {
	model, workload, device  string
	cpu, memory, temperature apis.Maybe
}

type predictReport struct {
	Workload string `json:"workload"`
	Device   string `json:"device"`
	qps.Prediction
	Notes []string `json:"notes"`
}

func (a *app) qpsPredictCommand() *cobra.Command {
	var f predictFlags
	cmd := &cobra.Command{
		Use:     "predict --model FILE --workload NAME --device NAME --cpu PERCENT --memory PERCENT",
		Short:   "Ask a model how fast a workload would run on a device",
		Long:    "Predicts a workload's QPS, and the device's readings while it runs, from the readings just before it starts.",
		Example: "  wattpack qps predict --model model.json --workload resnet --device jetson-nano --cpu 35 --memory 40 --temp 52",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.predict(&f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", "The model's `FILE`; - for standard input")
	flags.StringVar(&f.workload, "workload", "", "The `NAME` of a workload in the model")
	flags.StringVar(&f.device, "device", "", "The `NAME` of a type of device in the model")
	flags.Func("cpu", "The device's CPU load, in `PERCENT`", readingFlag(&f.cpu, 0, 100, "%"))
	flags.Func("memory", "The device's memory in use, in `PERCENT`", readingFlag(&f.memory, 0, 100, "%"))
	flags.Func("temp", "The CPU's temperature, in `CELSIUS`; by default the hottest trained on", readingFlag(&f.temperature, -40, 150, "°C"))
	for _, name := range []string{"model", "workload", "device", "cpu", "memory"} {
		_ = cmd.MarkFlagRequired(name) // fails only for a flag that does not exist
	}
	return cmd
}

func readingFlag(into *apis.Maybe, low, high float64, unit string) func(string) error {
	return func(text string) error {
		if v, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64); err == nil && v >= low && v <= high {
			*into = apis.Known(v)
			return nil
		}
		return fmt.Errorf("want a number from %g to %g (%s)", low, high, unit)
	}
}

func (a *app) predict(f *predictFlags) error {
	model, err := a.readModel(f.model)
	if err != nil {
		return err
	}
	predictor, err := findPredictor(model, f.workload, f.device)
	if err != nil {
		return err
	}
	before := qps.Readings{CPU: f.cpu.Value, Memory: f.memory.Value, Temperature: f.temperature}
	r := predictReport{f.workload, f.device, predictor.Predict(before), predictionNotes(predictor, before)}
	return a.print(r, func(p *page) {
		p.linef("%s on %s: %s QPS", r.Workload, r.Device, rate(r.QPS))
		p.gap()
		p.table(readingColumns([]qps.Prediction{r.Prediction})...)
		p.notes(r.Notes)
	})
}

func findPredictor(model *qps.Model, workload, device string) (*qps.Predictor, error) {
	class := model.Named(workload)
	if class == nil {
		var known []string
		for _, c := range model.Classes {
			known = append(known, c.Workload)
		}
		return nil, fmt.Errorf("the model has no workload %q; it has %s", workload, strings.Join(known, ", "))
	}
	if class.Devices[device] == nil {
		known := slices.Sorted(maps.Keys(class.Devices))
		return nil, fmt.Errorf("the model has no device %q for %s; it has %s", device, workload, strings.Join(known, ", "))
	}
	return class.Devices[device], nil
}

// predictionNotes says where the model did not use a reading as it was given.
func predictionNotes(p *qps.Predictor, before qps.Readings) []string {
	notes := []string{}
	clamped := func(flag string, v float64, layer *regression.Polynomial) {
		if r := layer.Inputs[0]; v < r.Min || v > r.Max {
			notes = append(notes, fmt.Sprintf("--%s %g is outside the %g to %g trained on, and is clamped to %g.", flag, v, r.Min, r.Max, min(max(v, r.Min), r.Max)))
		}
	}
	clamped("cpu", before.CPU, p.CPU)
	clamped("memory", before.Memory, p.Memory)
	switch {
	case p.Temperature != nil && before.Temperature.Known:
		clamped("temp", before.Temperature.Value, p.Temperature)
	case p.Temperature != nil:
		notes = append(notes, fmt.Sprintf("Without --temp, the hottest trained on is assumed: %g °C.", p.Temperature.Inputs[0].Max))
	case before.Temperature.Known:
		notes = append(notes, "--temp is ignored: this device was trained without temperature.")
	}
	return notes
}

// readingColumns shows each reading as it is before a workload starts, and while it runs.
func readingColumns(rows []qps.Prediction) []column {
	change := func(heading string, reading func(qps.Readings) string) column {
		return figures(heading+"\nbefore > during", rows, func(p qps.Prediction) string {
			return cmp.Or(reading(p.Before), "-") + " > " + cmp.Or(reading(p.During), "-")
		})
	}
	return []column{
		change("CPU", func(r qps.Readings) string { return fmt.Sprintf("%.0f%%", r.CPU) }),
		change("MEMORY", func(r qps.Readings) string { return fmt.Sprintf("%.0f%%", r.Memory) }),
		change("TEMPERATURE", func(r qps.Readings) string {
			if !r.Temperature.Known {
				return ""
			}
			return fmt.Sprintf("%.0f°C", r.Temperature.Value)
		}),
	}
}
