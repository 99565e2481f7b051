package regression

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/wattpack/wattpack/internal/reference/referencetest"
)

func rowsNear(got, want [][]float64, within float64) bool {
	return slices.EqualFunc(got, want, func(a, b []float64) bool { return floats.EqualApprox(a, b, within) })
}

// growth returns the differences of the logarithms of real GDP, consumption and investment.
func growth(t *testing.T, data string) (rows [][]float64) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(data)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for i := 2; i < len(records); i++ {
		row := make([]float64, 3)
		for j := range row {
			now, err1 := strconv.ParseFloat(records[i][2+j], 64)
			before, err2 := strconv.ParseFloat(records[i-1][2+j], 64)
			if err := errors.Join(err1, err2); err != nil {
				t.Fatal(err)
			}
			row[j] = math.Log(now) - math.Log(before)
		}
		rows = append(rows, row)
	}
	return rows
}

func TestVARMatchesR(t *testing.T) {
	data := referencetest.Read(t, "data/var/macrodata.csv")
	var r struct {
		Coefs [][]float64
		Crit  struct{ AIC []float64 }
	}
	results := referencetest.Read(t, "data/var/r_vars_macrodata_var2.json")
	if err := json.Unmarshal(results, &r); err != nil {
		t.Fatal(err)
	}
	v, err := FitVAR(growth(t, string(data)), 2)
	if err != nil {
		t.Fatal(err)
	}
	coefficients := floats.Distance(v.Coefficients.RawMatrix().Data, slices.Concat(r.Coefs...), math.Inf(1))
	aic := math.Abs(v.AIC - r.Crit.AIC[0])
	t.Logf("coefficients are within %.1e, and AIC within %.1e", coefficients, aic)
	if !(max(coefficients, aic) <= 1e-8) {
		t.Error("want 1e-8")
	}
}

func TestSelectVARRecoversTheOrder(t *testing.T) {
	for lag := 1; lag <= 4; lag++ {
		random, rows := rand.New(rand.NewPCG(1, 2)), slices.Repeat([][]float64{{0, 0}}, lag)
		for range 2000 {
			last, far := rows[len(rows)-1], rows[len(rows)-lag]
			rows = append(rows, []float64{1 + 0.3*last[0] + 0.5*far[1] + random.NormFloat64(), -0.4*far[0] + random.NormFloat64()})
		}
		v, err := SelectVAR(rows, 6)
		if err != nil || v.Lag != lag {
			t.Fatalf("got %+v, %v, want order %d", v, err, lag)
		}
		if got := []float64{v.Coefficients.At(2*lag, 0), v.Coefficients.At(2*lag-1, 1), v.Covariance.At(0, 0)}; !floats.EqualApprox(got, []float64{0.5, -0.4, 1}, 0.08) {
			t.Errorf("order %d: got %v, want 0.5, -0.4 and 1", lag, got)
		}
	}
}

func TestFitVARByHand(t *testing.T) {
	// After 0 come 0 and 2, and after 2 come 2 and 4: y = 1 + x, with four residuals of ±1.
	v, err := FitVAR([][]float64{{0}, {0}, {2}, {2}, {4}}, 1)
	if err != nil {
		t.Fatal(err)
	}
	got := []float64{v.Coefficients.At(0, 0), v.Coefficients.At(1, 0), v.Covariance.At(0, 0), v.AIC}
	if want := []float64{1, 1, 4.0 / (4 - 2), math.Log(4.0/4) + 2*2.0/4}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestVARForecastAndVarianceByHand(t *testing.T) {
	// a = 1 + a₁/2 + b₁, and b = b₁/2 + a₂/4. So Φ₁ = [½ 1; 0 ½] and Φ₂ = Φ₁² + A₂ = [¼ 1; ¼ ¼].
	// A row (x, y) of a response adds 4x² + 2xy + 2y² to the variance.
	v := &VAR{Lag: 2, Coefficients: mat.NewDense(5, 2, []float64{1, 0, 0.5, 0, 1, 0.5, 0, 0.25, 0, 0}), Covariance: mat.NewSymDense(2, []float64{4, 1, 1, 2})}
	past := [][]float64{{4, 0}, {8, 0}, {2, 4}}
	for name, c := range map[string]struct{ got, want [][]float64 }{
		"forecast": {v.Forecast(past, 3), [][]float64{{6, 4}, {8, 2.5}, {7.5, 2.75}}},
		"misses":   {[][]float64{v.Misses(past, 0), v.Misses(past, 1)}, [][]float64{{2 - 5}, {4 - 1}}},
		"variance": {v.Variance(3, nil), [][]float64{{4, 2}, {8, 2.5}, {10.75, 3}}},
		// a's rows are (1, 0), (1½, 1) and (1¾, 2); b's are (0, 1), (0, 1) and (¼, 1).
		"carried": {v.Variance(3, []float64{1, 0.5}), [][]float64{{4, 2}, {18, 4}, {45.25, 6.75}}},
	} {
		if !rowsNear(c.got, c.want, 1e-12) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestSelectVARRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		rows [][]float64
		want error
	}{
		"empty":     {nil, ErrTooFewRows},
		"short":     {[][]float64{{1}, {3}, {2}}, ErrTooFewRows},
		"flat":      {[][]float64{{3}, {3}, {3}, {3}}, ErrSingular},
		"collinear": {[][]float64{{1, 2}, {4, 8}, {2, 4}, {8, 16}, {5, 10}, {7, 14}}, ErrSingular},
		"NaN":       {[][]float64{{1}, {3}, {2}, {math.NaN()}}, ErrNotFinite},
	} {
		if _, err := SelectVAR(c.rows, 1); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
