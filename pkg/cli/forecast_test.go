package cli

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func forecastFiles(t *testing.T) {
	t.Helper()
	inScratch(t, map[string]string{
		"series.csv":    "day,cpu\nMon,0\nTue,0\nWed,2\nThu,2\nFri,4\n", // each is the last plus 1, give or take 1
		"flat.csv":      "cpu\n1\n1\n1\n1\n",
		"soaring.csv":   "cpu\n1\n10\n101\n1000\n",
		"thousands.csv": "cpu,rate\n1,\"2,710.5\"\n",
		"hole.csv":      "cpu,rate\n1,2\n,3\n",
		"load.csv":      "minute,requests\n0,250\n1,400\n2,400\n",
		"<b>.csv":       "minute,requests\n0,1e-320\n",
		"gap.csv":       "minute,requests\n0,1\n2,1\n",
		"idle.csv":      "minute,requests\n0,0\n",
	})
}

func forecastJSON(t *testing.T, args string, into any) {
	t.Helper()
	forecastFiles(t)
	output, status := offline(t, "", strings.Fields("forecast -o json "+args)...)
	if err := json.Unmarshal([]byte(output), into); err != nil || status != 0 {
		t.Fatalf("got status %d, %v:\n%s", status, err, output)
	}
}

func TestForecastVARPrintsJSON(t *testing.T) {
	var got struct {
		Lag                int
		Columns            []string
		Forecast, Variance [][]float64
	}
	forecastJSON(t, "var --series series.csv --max-lag 1 --steps 2", &got)
	if got.Lag != 1 || !slices.Equal(got.Columns, []string{"cpu"}) || len(got.Forecast) != 2 ||
		!floats.EqualApprox(slices.Concat(append(got.Forecast, got.Variance...)...), []float64{5, 6, 2, 4}, 1e-9) {
		t.Errorf("got %+v", got)
	}
}

func TestForecastBacktestPrintsJSON(t *testing.T) {
	var got []map[string]any
	forecastJSON(t, "backtest --load load.csv --skip-days 0.0007 --days 0.0007", &got) // the second minute alone
	for i, policy := range []string{"hpa", "Threshold", "Capacity"} {
		if want := map[string]any{"policy": policy, "violationMinutes": 0.0, "replicaHours": 67.0 / 60}; len(got) != 3 || !maps.Equal(got[i], want) {
			t.Errorf("got %v, want %v in it", got, want)
		}
	}
}

func TestForecastCommandLines(t *testing.T) {
	forecastFiles(t)
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"var --series series.csv --max-lag 1", 0, "5 ± 1.4"},
		{"var", 2, "give --series"},
		{"var --series series.csv --steps 0", 2, "--steps from 1"},
		{"var --series series.csv", 1, "has 5 rows"},
		{"var --series flat.csv --max-lag 1", 1, "constant"},
		{"var --series soaring.csv --max-lag 1 --steps 999", 1, "grows without limit"},
		{"var --series thousands.csv", 1, "line 2, column rate"},
		{"var --series hole.csv", 1, "line 3, column cpu"},
		{"backtest --load load.csv", 0, "All figures are modelled"},
		{"backtest --load <b>.csv --report -", 0, "Backtest of &lt;b&gt;.csv"},
		{"backtest", 2, "give --load"},
		{"backtest --load load.csv --days NaN", 2, "--days must be above 0"},
		{"backtest --load load.csv --skip-days 1", 1, "--skip-days leaves none"},
		{"backtest --load load.csv --report load.csv", 2, "named twice"},
		{"backtest --load gap.csv", 1, "line 3, column minute: want 1"},
		{"backtest --load idle.csv", 1, "no requests"},
		{"backtest --load series.csv", 1, "lacks minute, requests"},
	} {
		if output, status := offline(t, "", strings.Fields("forecast "+c.args)...); status != c.status || !strings.Contains(output, c.want) {
			t.Errorf("%s: got status %d, want %d and %q in:\n%.500s", c.args, status, c.status, c.want, output)
		}
	}
}
