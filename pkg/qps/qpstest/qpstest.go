// Package qpstest makes synthetic samples and models, for tests.
package qpstest

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
)

// Samples returns 64 runs without noise, on a grid of CPU and memory from 0 to 60% and of
// 40 to 70 °C. The workload adds 30 points of CPU, 10 of memory and 5 °C, and serves
//
//	peak · (1 − cpu/100 − memory/400 − (temperature − 40)/200)
func Samples(workload string, memoryGB float64, device string, peak float64) []qps.Sample {
	samples := make([]qps.Sample, 64)
	for i := range samples {
		cpu := float64(i % 4 * 20)
		memory := float64(i / 4 % 4 * 20)
		temperature := float64(40 + i/16*10)
		samples[i] = qps.Sample{
			Workload: workload, MemoryGB: memoryGB, Device: device,
			Before: qps.Readings{CPU: cpu, Memory: memory, Temperature: apis.Known(temperature)},
			During: qps.Readings{CPU: cpu + 30, Memory: memory + 10, Temperature: apis.Known(temperature + 5)},
			QPS:    peak * (1 - cpu/100 - memory/400 - (temperature-40)/200),
		}
	}
	return samples
}

// Model trains on all the samples.
func Model(tb testing.TB, samples ...[]qps.Sample) *qps.Model {
	tb.Helper()
	training, err := qps.Train(slices.Concat(samples...))
	if err != nil {
		tb.Fatal(err)
	}
	return training.Model
}

// JSON returns a model's file.
func JSON(tb testing.TB, model *qps.Model) []byte {
	tb.Helper()
	data, err := json.Marshal(model)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}
