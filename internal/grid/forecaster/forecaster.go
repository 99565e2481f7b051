// Package forecaster calls the configured providers and publishes their forecasts. All that it
// knows is in the ConfigMap, so a restart loses neither a good answer nor a rate limit.
package forecaster

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/grid"
	"github.com/wattpack/wattpack/internal/grid/provider"
	"github.com/wattpack/wattpack/internal/grid/published"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/reload"
)

const (
	// Interval is the time between looks at what is due.
	Interval = 30 * time.Second
	// CallTimeout suits every provider.
	CallTimeout = 30 * time.Second

	stepTimeout = 2 * time.Minute
	// spacing is the least time between two calls. Energy-Charts, the strictest, allows two a minute.
	spacing = time.Minute
	// longestWait bounds a Retry-After, and what a clock that was wrong has left in the record.
	longestWait = 24 * time.Hour
	// keptPast covers the time that the ledger has yet to count.
	keptPast = time.Hour
)

// A Forecaster keeps the published forecasts fresh.
type Forecaster struct {
	ConfigMaps corev1.ConfigMapInterface
	Clock      clock.WithTicker
	Config     func() *apis.Configuration
	Edited     <-chan struct{}
	// Pattern stands in where no provider of intensity is set, while Measured reports that there is an intensity to read.
	Pattern  provider.Pattern
	Measured func() bool
	// Timeout limits each call.
	Timeout time.Duration
	Notify  reload.Notify

	outlook atomic.Pointer[grid.Outlook]
}

// Outlook returns the forecasts as of the last step. It is safe for concurrent use.
func (f *Forecaster) Outlook() grid.Outlook {
	if outlook := f.outlook.Load(); outlook != nil {
		return *outlook
	}
	return grid.Outlook{}
}

// Run takes steps until ctx ends.
func (f *Forecaster) Run(ctx context.Context) {
	ticker := f.Clock.NewTicker(Interval)
	defer ticker.Stop()
	failing := false
	for ctx.Err() == nil {
		err := f.Step(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			f.Notify(v1.EventTypeWarning, "GridForecastFailed", "Forecasts of the grid cannot be published: "+err.Error())
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-ticker.C():
		case <-f.Edited:
		}
	}
}

// Step makes the calls that are due. Its error is the API server's; a provider's goes on the record.
func (f *Forecaster) Step(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	record, err := published.Load(ctx, f.ConfigMaps)
	if err != nil {
		return err
	}
	feeds := f.feeds(record)
	changed := record.Damage != nil
	for _, feed := range feeds {
		edited := feed.followEdit()
		changed = changed || edited
	}
	if changed {
		err = record.Store(ctx, f.ConfigMaps)
	}
	f.outlook.Store(new(record.Outlook))
	for _, feed := range feeds {
		if err == nil && feed.isDue(f.Clock.Now()) {
			err = f.refresh(ctx, record, feed)
			f.outlook.Store(new(record.Outlook))
		}
	}
	return err
}

// refresh calls one provider. The call goes on the record first, so that neither a crash
// nor a second leader can repeat it at once.
func (f *Forecaster) refresh(ctx context.Context, record *published.Record, feed feed) error {
	now := f.Clock.Now().UTC()
	feed.begin(now)
	if err := record.Store(ctx, f.ConfigMaps); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	answer, err := feed.provider.Forecast(limited, now)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("it did not answer within %s", f.Timeout)
	}
	wasFailing := feed.calls.Error != ""
	if err != nil {
		feed.fail(err, f.Clock.Now().UTC())
	} else {
		feed.accept(answer, now)
	}
	switch {
	case err != nil && !wasFailing:
		f.Notify(v1.EventTypeWarning, "GridForecastFailed", fmt.Sprintf("%s gave no forecast of %s: %v", feed.name, feed.quantity, err))
	case err == nil && wasFailing:
		f.Notify(v1.EventTypeNormal, "GridForecastRecovered", fmt.Sprintf("%s gives a forecast of %s again", feed.name, feed.quantity))
	}
	return record.Store(ctx, f.ConfigMaps)
}
