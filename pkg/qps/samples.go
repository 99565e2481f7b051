package qps

import (
	"fmt"
	"strconv"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/table"
)

// A Sample is one run of a workload on a device.
type Sample struct {
	Workload, Device string
	MemoryGB         float64
	Before, During   Readings
	QPS              float64
}

// Columns returns the header of a samples file.
func Columns() []string {
	return []string{"workload", "memory_gb", "device", "cpu_before", "memory_before", "temp_before", "cpu_during", "memory_during", "temp_during", "qps"}
}

// Cells returns the sample as a row under Columns.
func (s Sample) Cells() []string {
	number := func(v float64) string { return strconv.FormatFloat(v, 'g', 6, 64) }
	cells := []string{table.Text(s.Workload), number(s.MemoryGB), table.Text(s.Device)}
	for _, r := range []Readings{s.Before, s.During} {
		temperature := ""
		if r.Temperature.Known {
			temperature = number(r.Temperature.Value)
		}
		cells = append(cells, number(r.CPU), number(r.Memory), temperature)
	}
	return append(cells, number(s.QPS))
}

// ReadSamples reads a samples file. Its temperature columns may be empty or absent.
func ReadSamples(path string) ([]Sample, error) {
	samples, _, err := ReadSamplesWithNotes(path)
	return samples, err
}

// ReadSamplesWithNotes is ReadSamples, and tells the user of ignored columns that seem misnamed.
func ReadSamplesWithNotes(path string) (samples []Sample, notes []string, err error) {
	t, err := table.Open(path, "workload", "memory_gb", "device", "cpu_before", "memory_before", "cpu_during", "memory_during", "qps")
	if err != nil {
		return nil, nil, err
	}
	err = t.Each(func(row *table.Row) {
		samples = append(samples, Sample{
			Workload: row.Text("workload"), Device: row.Text("device"),
			MemoryGB: row.Number("memory_gb", 0, apis.MaxMemoryGB),
			Before:   readings(row, "before"), During: readings(row, "during"),
			QPS: row.Number("qps", 0, 1e12),
		})
	})
	return samples, t.Misnamed("temp_before", "temp_during"), err
}

func readings(row *table.Row, when string) Readings {
	return Readings{
		CPU:         row.Number("cpu_"+when, 0, 100),
		Memory:      row.Number("memory_"+when, 0, 100),
		Temperature: row.OptionalNumber("temp_"+when, -40, 150),
	}
}

func (s Sample) numbers() []float64 {
	b := s.Before
	d := s.During
	return []float64{b.CPU, s.QPS, b.Memory, b.Temperature.Value, d.CPU, d.Memory, d.Temperature.Value}
}

func (s Sample) pair() string { return fmt.Sprintf("%.63q on %.63q", s.Workload, s.Device) }
