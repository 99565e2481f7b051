// Package qps predicts how many queries a second an inference workload will serve on a
// device, from the device's state just before. The two-layer method is from
// V. Michalakopoulos, "Resource-aware container orchestration on Fog Computing
// environments", NTUA, 2021.
// Layer: models.
package qps

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/regression"
)

// version is that of the model's file format.
const version = 1

// A Model holds a predictor for each class of workload on each type of device.
type Model struct {
	Version int `json:"version"`
	// Recording is nil for samples that were not made by `wattpack qps record`.
	Recording *Recording `json:"recording,omitempty"`
	Classes   []*Class   `json:"classes"`
}

// A Recording is how readings were taken. Predictions hold only for readings taken alike.
type Recording struct {
	Window      string `json:"window"`
	CPU         string `json:"cpuQuery,omitempty"`
	Memory      string `json:"memoryQuery,omitempty"`
	Temperature string `json:"temperatureQuery,omitempty"`
}

// RecordingPath names the file that holds the Recording of a samples file.
func RecordingPath(samples string) string { return samples + ".recording.json" }

// RecordingOf returns how readings are taken under a configuration.
func RecordingOf(t *apis.Telemetry) Recording {
	q := t.Prometheus.Queries
	return Recording{t.Window.String(), q.CPU, q.Memory, q.Temperature}
}

// CheckTelemetry says how a configuration's readings differ from those trained on.
func (m *Model) CheckTelemetry(t *apis.Telemetry) error {
	if m == nil || m.Recording == nil || *m.Recording == RecordingOf(t) {
		return nil
	}
	return fmt.Errorf("the QPS model was recorded with %+v, and wattpack.yaml has %+v; restore those settings, or record again", *m.Recording, RecordingOf(t))
}

// A Class is a kind of workload.
type Class struct {
	Workload string                `json:"workload"`
	MemoryGB float64               `json:"memoryGB"`
	Devices  map[string]*Predictor `json:"devices"`
}

// Parse reads and checks a model's JSON.
func Parse(data []byte) (*Model, error) {
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, fmt.Errorf("not a QPS model, which is the JSON that `wattpack qps train` writes: %w", err)
	}
	if head.Version != version {
		return nil, fmt.Errorf("the model has version %d, and this Wattpack reads version %d; train it again", head.Version, version)
	}
	m := &Model{}
	if err := apis.Join(apis.DecodeStrict(data, nil, m)); err != nil {
		return nil, err
	}
	if len(m.Classes) == 0 {
		return nil, errors.New("the model has no classes")
	}
	for i, c := range m.Classes {
		if c == nil || c.Workload == "" || len(c.Devices) == 0 || m.Named(c.Workload) != c {
			return nil, fmt.Errorf("classes[%d] needs a workload name of its own, and devices", i)
		}
		for _, device := range slices.Sorted(maps.Keys(c.Devices)) {
			if err := c.Devices[device].check(); err != nil {
				return nil, fmt.Errorf("classes[%d].devices[%.63q]: %w", i, device, err)
			}
		}
	}
	return m, nil
}

// Named returns a workload's class, or nil.
func (m *Model) Named(workload string) *Class {
	for _, c := range m.Classes {
		if c.Workload == workload {
			return c
		}
	}
	return nil
}

// Classify returns a workload's class or, failing that, the class nearest in memory.
func (m *Model) Classify(workload string, memoryGB float64) *Class {
	if c := m.Named(workload); c != nil {
		return c
	}
	nearest := m.Classes[0]
	for _, c := range m.Classes {
		if math.Abs(c.MemoryGB-memoryGB) < math.Abs(nearest.MemoryGB-memoryGB) {
			nearest = c
		}
	}
	return nearest
}

// Readings are a device's state: CPU and memory in percent, and the CPU's °C.
type Readings struct {
	CPU         float64    `json:"cpu"`
	Memory      float64    `json:"memory"`
	Temperature apis.Maybe `json:"temperature"`
}

// A Prediction is what a workload would do to a device, and how fast it would run there.
type Prediction struct {
	Before Readings `json:"before"`
	During Readings `json:"during"`
	QPS    float64  `json:"qps"`
}

// A Predictor serves one class on one type of device.
type Predictor struct {
	// CPU, Memory and Temperature are the first layer: each reading while the workload runs,
	// from the same reading before. Temperature is nil for a device without a sensor.
	CPU         *regression.Polynomial `json:"cpu"`
	Memory      *regression.Polynomial `json:"memory"`
	Temperature *regression.Polynomial `json:"temperature,omitempty"`
	// QPS is the second layer, from those three and the CPU load before. The fourth input
	// is ours: a workload that saturates its device reads 100% however little of it it gets.
	QPS *regression.Polynomial `json:"qps"`
}

func (p *Predictor) check() error {
	if p == nil || p.CPU == nil || p.Memory == nil || p.QPS == nil {
		return errors.New("it needs cpu, memory and qps")
	}
	err := errors.Join(p.CPU.Check(1), p.Memory.Check(1), p.QPS.Check(regression.MaxInputs))
	if p.Temperature != nil {
		err = errors.Join(err, p.Temperature.Check(1))
	}
	if err == nil && p.QPS.Output.Min < 0 {
		return errors.New("it can predict a negative QPS")
	}
	return err
}

// Predict returns the workload's QPS, and the readings while it runs, from the readings before it starts. It
// allocates nothing. An unknown temperature is taken as the hottest trained on, so that a device gains nothing by
// a broken sensor.
func (p *Predictor) Predict(before Readings) Prediction {
	during := p.during(before)
	return Prediction{before, during, p.QPS.At(secondLayerInputs(before, during))}
}

func (p *Predictor) during(before Readings) Readings {
	during := Readings{CPU: p.CPU.At(regression.Point{before.CPU}), Memory: p.Memory.At(regression.Point{before.Memory})}
	if t := p.Temperature; t != nil {
		during.Temperature = apis.Known(t.At(regression.Point{before.Temperature.Or(t.Inputs[0].Max)}))
	}
	return during
}

func secondLayerInputs(before, during Readings) regression.Point {
	return regression.Point{during.CPU, during.Memory, during.Temperature.Value, before.CPU}
}

// Appetite returns the CPU percent that the workload takes when nothing is in its way.
func (p *Predictor) Appetite() float64 {
	idle := p.CPU.Inputs[0].Min
	return max(p.CPU.At(regression.Point{idle})-idle, 1)
}
