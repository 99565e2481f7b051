package forecaster

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wattpack/wattpack/internal/grid"
	"github.com/wattpack/wattpack/internal/grid/provider"
	"github.com/wattpack/wattpack/internal/grid/published"
)

// A feed is a provider as it is configured now, and its part of the record.
type feed struct {
	quantity string
	// name and settings are empty if none is configured. provider is nil if there is nothing to call.
	name, settings string
	zone           string
	provider       provider.Provider

	forecast *grid.Forecast
	calls    *published.Calls
}

func (f *Forecaster) feeds(record *published.Record) []feed {
	config := f.Config()
	intensity := feed{quantity: "carbon intensity", forecast: &record.Outlook.Intensity, calls: &record.Calls.Intensity}
	if set := config.Grid.Intensity; set.Provider != "" {
		intensity.name = string(set.Provider)
		intensity.zone = string(set.Zone)
		intensity.settings = digest(set)
		intensity.provider = provider.ForIntensity(set)
	} else if prometheus := &config.Telemetry.Prometheus; prometheus.URL != "" {
		intensity.name = "Prometheus"
		intensity.settings = digest(prometheus.URL, prometheus.Labels, prometheus.Queries.CarbonIntensity)
		if f.Measured() {
			intensity.provider = f.Pattern
		}
	}
	price := feed{quantity: "price", forecast: &record.Outlook.Price, calls: &record.Calls.Price}
	if set := config.Grid.Price; set.Provider != "" {
		price.name = string(set.Provider)
		price.zone = string(set.Zone)
		price.settings = digest(set)
		price.provider = provider.ForPrice(set)
	}
	return []feed{intensity, price}
}

func digest(settings ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%+v", settings))
	return fmt.Sprintf("%x", sum[:8])
}

// followEdit makes a call due if the settings have changed, and reports whether they have. It drops the
// forecast only if that may be another grid's, since an empty one releases every held pod.
func (f feed) followEdit() bool {
	if f.calls.Settings == "" || f.calls.Settings == f.settings {
		return false
	}
	if f.calls.Provider == f.name && strings.EqualFold(f.calls.Zone, f.zone) {
		f.calls.Settings = f.settings
		f.calls.Tries = 0
		f.calls.Due = time.Time{}
		return true
	}
	*f.forecast = grid.Forecast{}
	*f.calls = published.Calls{Provider: f.calls.Provider, NotBefore: f.calls.NotBefore}
	return true
}

func (f feed) isDue(now time.Time) bool {
	waitsFor := func(t time.Time) bool { return t.After(now) && t.Sub(now) <= longestWait }
	limited := f.calls.Provider == f.name && waitsFor(f.calls.NotBefore)
	return f.provider != nil && !limited && !waitsFor(f.calls.Due)
}

// begin records a call as though it will fail. Each failure doubles the wait, up to the provider's interval.
func (f feed) begin(now time.Time) {
	const mostDoublings = 10
	f.calls.Settings = f.settings
	f.calls.Provider = f.name
	f.calls.Zone = f.zone
	f.calls.Tries = max(f.calls.Tries, 0) + 1
	f.calls.NotBefore = now.Add(spacing)
	f.calls.Due = now.Add(min(spacing<<min(f.calls.Tries, mostDoublings), f.provider.Interval()))
}

func (f feed) fail(err error, now time.Time) {
	f.calls.Error = err.Error()
	if refusal, ok := errors.AsType[*provider.Refusal](err); ok {
		f.calls.NotBefore = now.Add(min(max(refusal.RetryAfter, spacing), longestWait))
	}
}

// accept lays an answer over the one before, which fills its gaps.
func (f feed) accept(answer grid.Forecast, now time.Time) {
	answer.Series = answer.Series.Over(f.forecast.Series).Since(now.Add(-keptPast))
	*f.forecast = answer
	f.calls.Answered = now
	f.calls.Tries = 0
	f.calls.Error = ""
	f.calls.Due = now.Add(f.provider.Interval())
}
