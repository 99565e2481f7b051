package load

import (
	"io"
	"math"
	"testing"
	"time"
)

// share runs an account in virtual time, on a CPU that gives it part of each slice it spins for.
func share(a *account, part float64, span time.Duration) float64 {
	start, now, used := a.used, a.at, a.used
	for end := now.Add(span); now.Before(end); {
		if a.owes(now, used) {
			now, used = now.Add(time.Millisecond), used+time.Duration(part*float64(time.Millisecond))
		} else {
			now = now.Add(period)
		}
	}
	return float64(used-start) / float64(span)
}

func TestTheShareHoldsUnderCompetitionAndDoesNotBurstAfterIt(t *testing.T) {
	a := &account{share: 0.3}
	for _, phase := range []struct{ part, want float64 }{{1, 0.3}, {0.5, 0.3}, {0.1, 0.1}, {1, 0.3}} {
		if got := share(a, phase.part, 10*time.Second); math.Abs(got-phase.want) > 0.015 {
			t.Errorf("given %g of the CPU it used %.3f, want %g", phase.part, got, phase.want)
		}
	}
}

func TestImpossibleLoadsAreRefused(t *testing.T) {
	for percent, bytes := range map[float64]int64{-1: 0, 101: 0, math.NaN(): 0, 1: -1, 2: maxMemory + 1} {
		if Hold(t.Context(), percent, bytes, io.Discard) == nil {
			t.Errorf("%g%% and %d bytes were accepted", percent, bytes)
		}
	}
}
