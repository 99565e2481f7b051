package operator

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/wattpack/wattpack/pkg/apis"
)

// Metrics are those of power management. Only the leader has the gauges.
type Metrics struct {
	state, savedKWh, savedKg *prometheus.GaugeVec
	transitions, deadlines   *prometheus.CounterVec
	evictions                prometheus.Counter
	// states is each node's as last published.
	states map[string]apis.PowerState
}

// NewMetrics registers them.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	with := promauto.With(registry)
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		state:    gauge("wattpack_node_power_state", "1 for the power state that a node is in.", "node", "state"),
		savedKWh: gauge("wattpack_energy_saved_kwh", "Modelled energy that sleeping has saved, or in mode Observe would have.", "mode"),
		savedKg:  gauge("wattpack_co2e_saved_kg", "Modelled CO2e that sleeping has saved, on nodes of known carbon intensity."),
		transitions: with.NewCounterVec(prometheus.CounterOpts{
			Name: "wattpack_power_transitions_total", Help: "Changes of power state, by the state entered.",
		}, []string{"state"}),
		deadlines: with.NewCounterVec(prometheus.CounterOpts{
			Name: "wattpack_deadlines_total", Help: "Pods whose deadline was at_risk, met or missed.",
		}, []string{"outcome"}),
		evictions: with.NewCounter(prometheus.CounterOpts{Name: "wattpack_evictions_total", Help: "Pods evicted to empty a node."}),
	}
	for _, outcome := range []string{outcomeAtRisk, outcomeMet, outcomeMissed} {
		m.deadlines.WithLabelValues(outcome) // increase() would not see a series' first count
	}
	return m
}

func (m *Metrics) publish(s *survey, report *apis.PowerReport) {
	states := make(map[string]apis.PowerState, len(s.Nodes))
	for _, n := range s.Nodes {
		states[n.Object.Name] = n.State
		m.state.WithLabelValues(n.Object.Name, string(n.State)).Set(1)
	}
	for name, was := range m.states {
		if states[name] != was {
			m.state.DeleteLabelValues(name, string(was))
		}
	}
	m.states = states
	m.savedKWh.WithLabelValues(string(apis.Active)).Set(report.SavedKWh)
	m.savedKWh.WithLabelValues(string(apis.Observe)).Set(report.WouldSaveKWh)
	m.savedKg.WithLabelValues().Set(report.SavedCO2eKg)
}

func (m *Metrics) reset() {
	m.state.Reset()
	m.savedKWh.Reset()
	m.savedKg.Reset()
}
