package operator

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/wattpack/wattpack/internal/accounting"
	"github.com/wattpack/wattpack/internal/deadlines"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// Metrics are those of power management. Only the leader has the gauges.
type Metrics struct {
	state, lastRound, problems *prometheus.GaugeVec
	transitions, deadlines     *prometheus.CounterVec
	evictions                  prometheus.Counter
	savings                    accounting.Gauges
	// states is each node's as last published.
	states map[string]apis.PowerState
}

// NewMetrics registers the metrics of power management.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	with := promauto.With(registry)
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	return &Metrics{
		state:     gauge("wattpack_node_power_state", "1 for the power state that a node is in.", "node", "state"),
		lastRound: gauge("wattpack_power_last_round_timestamp_seconds", "When the leader last ended a round in which it could have woken a node."),
		problems:  gauge("wattpack_power_problems", "The faults of the controller's own in its last round."),
		transitions: with.NewCounterVec(prometheus.CounterOpts{
			Name: "wattpack_power_transitions_total", Help: "Changes of power state, by the state entered.",
		}, []string{"state"}),
		evictions: with.NewCounter(prometheus.CounterOpts{Name: "wattpack_evictions_total", Help: "Pods evicted to empty a node."}),
		deadlines: deadlines.NewCounter(registry),
		savings:   accounting.NewGauges(registry),
	}
}

func (m *Metrics) endRound(now time.Time) { m.lastRound.WithLabelValues().Set(float64(now.Unix())) }

func (m *Metrics) publish(nodes []*power.Node) {
	states := make(map[string]apis.PowerState, len(nodes))
	for _, n := range nodes {
		states[n.Object.Name] = n.State
		m.state.WithLabelValues(n.Object.Name, string(n.State)).Set(1)
	}
	for name, was := range m.states {
		if states[name] != was {
			m.state.DeleteLabelValues(name, string(was))
		}
	}
	m.states = states
}

func (m *Metrics) reset() {
	m.state.Reset()
	m.lastRound.Reset()
	m.problems.Reset()
	m.savings.Reset()
}
