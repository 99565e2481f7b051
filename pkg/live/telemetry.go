package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wattpack/wattpack/internal/grid/published"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// A Poll is how one reading of telemetry went.
type Poll struct {
	// URL is Prometheus's as configured, or empty.
	URL string
	// Proxied says that URL names a Service, which is reached through the API server.
	Proxied bool
	// Unreachable is why Prometheus could not be asked at all.
	Unreachable error
	// Faults are Prometheus's failed queries, a line for each cause.
	Faults []string
	// MetricsAPI is the failure of metrics.k8s.io, if that was needed.
	MetricsAPI error
}

// Measure gives s one snapshot of telemetry, and notes what failed.
func (c *Cluster) Measure(ctx context.Context, s *State, config apis.Telemetry, now time.Time) (Poll, error) {
	poll := Poll{URL: config.Prometheus.URL}
	connections := telemetry.Connections{Cluster: c.Client.Discovery().RESTClient()}
	if path := proxyPath(poll.URL); path != "" {
		limited, cancel := context.WithTimeout(ctx, config.Timeout.Duration)
		defer cancel()
		poll.Proxied = true
		config.Prometheus.URL, connections.Transport, poll.Unreachable = c.proxy(limited, path)
	}
	reader, err := telemetry.NewReader(config, connections)
	if err != nil {
		return poll, fmt.Errorf("%w; correct wattpack.yaml", err)
	}
	defer reader.Close()
	s.Telemetry = reader.Read(ctx, now, s.Nodes, s.Pods)
	// Scores assume the provider's intensity of a node without its own. 'wattpack doctor' reports a forecast that cannot be read.
	if outlook, err := published.Read(ctx, c.Client); err == nil {
		s.Telemetry = s.Telemetry.WithForecastIntensity(outlook.IntensityAt(now))
	}
	poll.sort(s.Telemetry.Faults)
	if poll.Unreachable != nil {
		s.Notef("Prometheus is out of reach: %v. 'wattpack doctor' says what to do.", poll.Unreachable)
	}
	for _, fault := range poll.Faults {
		s.Notef("Prometheus failed on %s. 'wattpack doctor' says what to do.", fault)
	}
	if poll.MetricsAPI != nil {
		s.Notef("%s failed: %v. Requests stand in for load that is not measured.", telemetry.MetricsAPI, poll.MetricsAPI)
	}
	if causes := s.Telemetry.Distrusted(); causes != nil {
		const shown = 5
		for _, cause := range causes[:min(len(causes), shown)] {
			s.Notef("A sensor is not believed on %s.", cause)
		}
		if len(causes) > shown {
			s.Notef("%d more sensors are not believed.", len(causes)-shown)
		}
	}
	return poll, nil
}

// sort gathers faults by cause, because a Prometheus that is down fails every query alike.
func (p *Poll) sort(faults []telemetry.Fault) {
	queries := map[string][]string{}
	for _, fault := range faults {
		if fault.Query == string(telemetry.MetricsAPI) {
			p.MetricsAPI = fault.Err
		} else {
			queries[fault.Err.Error()] = append(queries[fault.Err.Error()], fault.Query)
		}
	}
	for cause, names := range queries {
		which := strings.Join(names, ", ")
		if len(names) > int(telemetry.Signals) { // the GPUs have a query too
			which = "every query"
		}
		p.Faults = append(p.Faults, which+": "+cause)
	}
	slices.Sort(p.Faults)
}
