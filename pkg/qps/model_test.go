package qps_test

import (
	"encoding/csv"
	"flag"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/qps/qpstest"
)

// TestMain makes the properties repeatable. Pass -rapid.seed=0 to try other cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestAModelSurvivesItsFile(t *testing.T) {
	want := qpstest.Model(t, withoutTemperature(1), qpstest.Samples("bert", 3, "xavier", 7))
	want.Recording = &qps.Recording{Window: "30s", CPU: `up{job="a"} < 1`}
	if got, err := qps.Parse(qpstest.JSON(t, want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestParseRefuses(t *testing.T) {
	good := string(qpstest.JSON(t, qpstest.Model(t, samples(nil))))
	broken := func(edit func(*qps.Model, *qps.Predictor)) string {
		m, err := qps.Parse([]byte(good))
		if err != nil {
			t.Fatal(err)
		}
		edit(m, m.Classes[0].Devices["nano"])
		return string(qpstest.JSON(t, m))
	}
	for _, c := range []struct{ file, want string }{
		{"", "not a QPS model"},
		{good[:len(good)/2], "not a QPS model"},
		{strings.Replace(good, `"min":0`, `"min":NaN`, 1), "not a QPS model"},
		{strings.Replace(good, `"min":0`, `"min":1e999`, 1), "1e999"},
		{strings.Replace(good, `"terms"`, `"term"`, 1), "unknown field"},
		{"null", "version 0"},
		{`{"version": 2, "forest": []}`, "has version 2, and this Wattpack reads version 1"},
		{`{"version": 1}`, "no classes"},
		{`{"version": 1, "classes": [null]}`, "classes[0]"},
		{broken(func(m *qps.Model, _ *qps.Predictor) { m.Classes = append(m.Classes, nil) }), "classes[1]"},
		{broken(func(m *qps.Model, _ *qps.Predictor) { m.Classes = append(m.Classes, m.Classes[0]) }), "name of its own"},
		{broken(func(m *qps.Model, _ *qps.Predictor) { m.Classes[0].Devices["pi"] = nil }), `devices["pi"]: it needs`},
		{broken(func(_ *qps.Model, p *qps.Predictor) { p.Temperature.Inputs = nil }), "it has 0 inputs"},
		{broken(func(_ *qps.Model, p *qps.Predictor) { p.QPS.Terms = nil }), "0 terms"},
		{broken(func(_ *qps.Model, p *qps.Predictor) { p.QPS.Terms[0].Powers[0] = 4 }), "out of range"},
		{broken(func(_ *qps.Model, p *qps.Predictor) { p.CPU.Inputs[0].Min = 99 }), "99 to 60 is not a range"},
		{broken(func(_ *qps.Model, p *qps.Predictor) { p.QPS.Output.Min = -1 }), "negative QPS"},
	} {
		if _, err := qps.Parse([]byte(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60s: got %v, want %q", c.file, err, c.want)
		}
	}
}

func TestSamplesSurviveTheirFile(t *testing.T) {
	want := withoutTemperature(2)[:2]
	want[0].Workload = "=1+1"
	read := func(column, cell string) ([]qps.Sample, error) {
		rows := [][]string{qps.Columns(), want[0].Cells(), want[1].Cells()}
		rows[2][slices.Index(rows[0], column)] = cell
		var text strings.Builder
		path := filepath.Join(t.TempDir(), "samples.csv")
		if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		return qps.ReadSamples(path)
	}
	if got, err := read("device", "nano"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
	for column, cell := range map[string]string{"qps": "NaN", "cpu_before": "", "memory_during": "101", "temp_before": "Inf"} {
		if _, err := read(column, cell); err == nil || !strings.Contains(err.Error(), "line 3, column "+column) {
			t.Errorf("%s of %q: got %v, want its place named", column, cell, err)
		}
	}
}

func anyReadings(value *rapid.Generator[float64], temperature *rapid.Generator[bool]) *rapid.Generator[qps.Readings] {
	return rapid.Custom(func(t *rapid.T) qps.Readings {
		return qps.Readings{
			CPU: value.Draw(t, "cpu"), Memory: value.Draw(t, "memory"),
			Temperature: apis.Maybe{Value: value.Draw(t, "temperature"), Known: temperature.Draw(t, "known")},
		}
	})
}

func TestNoPredictionLeavesTheTrainedRange(t *testing.T) {
	percent := rapid.Float64Range(0, 100)
	wild := rapid.OneOf(percent, rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))
	rapid.Check(t, func(t *rapid.T) {
		sane := anyReadings(percent, rapid.Just(rapid.Bool().Draw(t, "sensor")))
		rows, bend := make([]qps.Sample, rapid.IntRange(qps.MinSamples, 24).Draw(t, "rows")), percent.Draw(t, "bend")
		low, high := math.Inf(1), 0.0
		for i := range rows {
			s := qps.Sample{Workload: "w", Device: "d", Before: sane.Draw(t, "before"), During: sane.Draw(t, "during")}
			s.QPS = (s.Before.CPU-bend)*(s.Before.CPU-bend) + percent.Draw(t, "noise")
			rows[i], low, high = s, min(low, s.QPS), max(high, s.QPS)
		}
		training, err := qps.Train(rows)
		if err != nil {
			t.Fatal(err)
		}
		for _, before := range rapid.SliceOfN(anyReadings(wild, rapid.Bool()), 20, 20).Draw(t, "inputs") {
			p := training.Model.Classes[0].Devices["d"].Predict(before)
			if within := p.QPS >= low && p.QPS <= high && p.During.CPU >= 0 && p.During.CPU <= 100; !within {
				t.Fatalf("predicts %+v, trained on QPS from %g to %g", p, low, high)
			}
		}
	})
}
