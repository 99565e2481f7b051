package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	nodesDesc = prometheus.NewDesc("wattpack_telemetry_nodes",
		"Nodes by the source of each signal. Without a sample, the source is requests for cpu and memory, and otherwise none.", []string{"signal", "source"}, nil)
	ageDesc = prometheus.NewDesc("wattpack_telemetry_age_seconds",
		"Time since the scrape of a signal's oldest sample in use.", []string{"signal"}, nil)
	errorsDesc = prometheus.NewDesc("wattpack_telemetry_errors_total",
		"Failed queries, by signal or metrics.k8s.io.", []string{"query"}, nil)
	pollDesc = prometheus.NewDesc("wattpack_telemetry_last_poll_timestamp_seconds",
		"When the latest poll began.", nil, nil)
)

func queryName(i int) string {
	if Signal(i) == Signals {
		return string(MetricsAPI)
	}
	return Signal(i).String()
}

func (m *Monitor) count(faults []Fault) {
	for _, f := range faults {
		for i := range m.errors {
			if queryName(i) == f.Query {
				m.errors[i].Add(1)
			}
		}
	}
}

// Describe implements prometheus.Collector.
func (*Monitor) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{nodesDesc, ageDesc, errorsDesc, pollDesc} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (m *Monitor) Collect(out chan<- prometheus.Metric) {
	for i := range m.errors {
		out <- prometheus.MustNewConstMetric(errorsDesc, prometheus.CounterValue, float64(m.errors[i].Load()), queryName(i))
	}
	snapshot := m.latest.Load()
	if snapshot == nil {
		return
	}
	out <- prometheus.MustNewConstMetric(pollDesc, prometheus.GaugeValue, float64(snapshot.Time.UnixMilli())/1000)
	for signal := range Signals {
		counts := map[Source]int{"": 0}
		var oldest time.Time
		for _, sample := range snapshot.Nodes {
			origin := sample.Origins[signal]
			counts[origin.Source]++
			if origin.Source == "" {
				continue
			}
			if oldest.IsZero() || origin.Time.Before(oldest) {
				oldest = origin.Time
			}
		}
		for source, n := range counts {
			out <- prometheus.MustNewConstMetric(nodesDesc, prometheus.GaugeValue, float64(n), signal.String(), sourceName(signal, source))
		}
		if !oldest.IsZero() {
			out <- prometheus.MustNewConstMetric(ageDesc, prometheus.GaugeValue, m.Clock.Since(oldest).Seconds(), signal.String())
		}
	}
}
