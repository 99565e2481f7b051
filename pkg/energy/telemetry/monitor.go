package telemetry

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A Monitor polls in the background, publishes each snapshot, and tells when it falls back.
// A process has one. It is also the prometheus.Collector of telemetry's own metrics.
type Monitor struct {
	Clock       clock.Clock
	Connections Connections
	// Objects returns the cluster's nodes and pods, from memory.
	Objects func(context.Context) ([]*v1.Node, []*v1.Pod)
	Publish func(*Snapshot)
	// Notify records an Event.
	Notify func(eventType, reason, note string)

	reader atomic.Pointer[Reader]
	latest atomic.Pointer[Snapshot]
	// errors counts failed queries by Signal, then those of metrics.k8s.io.
	errors [Signals + 1]atomic.Int64
}

// Configure sets what the next poll uses. It must be called before Run.
func (m *Monitor) Configure(config apis.Telemetry) error {
	reader, err := NewReader(config, m.Connections)
	if err != nil {
		return err
	}
	if old := m.reader.Load(); old != nil {
		reader.podLog = old.podLog // safe to share, as only Run calls Read
		reader.gpuNodes = old.gpuNodes
	}
	m.reader.Store(reader)
	return nil
}

// Reader returns the reader of the configuration in force, for its History.
func (m *Monitor) Reader() *Reader { return m.reader.Load() }

// Run polls until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	var state string
	for {
		reader := m.reader.Load()
		start := m.Clock.Now()
		nodes, pods := m.Objects(ctx)
		snapshot := reader.Read(ctx, start, nodes, pods)
		if ctx.Err() != nil {
			return
		}
		m.latest.Store(snapshot)
		m.count(snapshot.Faults)
		m.Publish(snapshot)
		if next, note := degradation(snapshot, nodes, reader.prometheus != nil); next != state {
			state = next
			m.report(ctx, note)
		}
		select {
		case <-ctx.Done():
			return
		case <-m.Clock.After(reader.config.Interval.Duration - m.Clock.Since(start)):
		}
	}
}

func (m *Monitor) report(ctx context.Context, note string) {
	if note == "" {
		klog.FromContext(ctx).Info("Telemetry recovered")
		m.Notify(v1.EventTypeNormal, "TelemetryRecovered", "Every source answers, and no node's load is a fallback")
		return
	}
	klog.FromContext(ctx).Info("Telemetry degraded", "detail", note)
	m.Notify(v1.EventTypeWarning, "TelemetryDegraded", note)
}

// degradation describes a snapshot's fallbacks, or returns nothing if it has none. state
// changes only when the kind of trouble does, so that an outage makes one Event.
func degradation(s *Snapshot, nodes []*v1.Node, hasPrometheus bool) (state, note string) {
	var notes, failed []string
	for _, f := range s.Faults {
		failed = append(failed, f.Query)
	}
	if failed != nil {
		state = strings.Join(failed, ", ")
		notes = append(notes, fmt.Sprintf("Queries for %s failed: %v", state, s.Faults[0].Err))
	}
	for _, fallback := range []Source{MetricsAPI, ""} {
		var names []string
		for _, node := range nodes {
			origins := &s.Node(node.Name).Origins
			fellBack := origins[CPU].Source == fallback || origins[Memory].Source == fallback
			if hasPrometheus && apis.IsReady(node) && fellBack {
				names = append(names, node.Name)
			}
		}
		if names != nil {
			state += "/" + sourceName(CPU, fallback)
			notes = append(notes, fmt.Sprintf("The load of %d of %d nodes, such as %s, comes from %s", len(names), len(nodes), names[0], sourceName(CPU, fallback)))
		}
	}
	if causes := s.Distrusted(); causes != nil {
		state += "/sensors"
		notes = append(notes, "Some watts are not believed, such as those of "+causes[0])
	}
	if notes == nil {
		return "", ""
	}
	return state, strings.Join(append(notes, "wattpack doctor tells more"), ". ")
}

// sourceName returns a source's name or, if there is no source, that of what stands in for it.
func sourceName(signal Signal, source Source) string {
	switch {
	case source != "":
		return string(source)
	case signal == CPU || signal == Memory:
		return "requests"
	}
	return "none"
}
