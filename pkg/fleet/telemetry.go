package fleet

import (
	"context"
	"time"

	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// published is the inputs that a cycle reads at its start. It is replaced whole, and never edited.
type published struct {
	snapshot *telemetry.Snapshot
	power    powerFacts
	// revision goes up with each change to the snapshot or the power facts.
	revision uint64
}

// SetTelemetry publishes a snapshot to the cycles that start from now on.
func (f *Fleet) SetTelemetry(s *telemetry.Snapshot) {
	f.mu.Lock()
	last := f.telemetry.Load()
	f.telemetry.Store(&published{snapshot: s, power: last.power, revision: last.revision + 1})
	subscribers := f.subscribers
	f.mu.Unlock()
	for _, notify := range subscribers {
		notify()
	}
}

// OnTelemetry has notify called after each snapshot is published.
func (f *Fleet) OnTelemetry(notify func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subscribers = append(f.subscribers, notify)
}

// ExpectTelemetry makes AwaitTelemetry wait for the first snapshot, so that the pods queued
// during a restart are not placed blind. It must be called before scheduling starts. The
// returned function starts a countdown after which scheduling goes ahead regardless.
func (f *Fleet) ExpectTelemetry() (giveUpAfter func(time.Duration)) {
	arrived, arrive := context.WithCancel(context.Background())
	f.firstTelemetry = arrived.Done()
	f.OnTelemetry(arrive)
	return func(patience time.Duration) { time.AfterFunc(patience, arrive) }
}

// AwaitTelemetry returns at once, except as ExpectTelemetry says.
func (f *Fleet) AwaitTelemetry(ctx context.Context) {
	if f.firstTelemetry == nil {
		return
	}
	select {
	case <-f.firstTelemetry:
	case <-ctx.Done():
	}
}
