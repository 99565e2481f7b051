package qps_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/qps/qpstest"
)

func wantTamePredictions(t *testing.T, m *qps.Model) {
	for _, class := range m.Classes {
		for _, p := range class.Devices {
			for _, before := range []qps.Readings{{}, {CPU: 100, Memory: 100, Temperature: apis.Known(150)}} {
				if got := p.Predict(before).QPS; !(got >= 0) || math.IsInf(got, 0) {
					t.Errorf("predicted %v", got)
				}
			}
		}
	}
}

func FuzzModel(f *testing.F) {
	f.Add(qpstest.JSON(f, qpstest.Model(f, qpstest.Samples("bert", 3, "nano", 7))))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := qps.Parse(data); err == nil {
			wantTamePredictions(t, m)
		}
	})
}

// Samples that train at all give a model that can be loaded.
func FuzzSamples(f *testing.F) {
	seed, err := os.ReadFile("../cli/testdata/samples.csv")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	path := filepath.Join(f.TempDir(), "samples.csv")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		samples, err := qps.ReadSamples(path)
		if err != nil {
			return
		}
		if training, err := qps.Train(samples); err == nil {
			m, err := qps.Parse(qpstest.JSON(t, training.Model))
			if err != nil {
				t.Fatal(err)
			}
			wantTamePredictions(t, m)
		}
	})
}
