package telemetry

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A Reader makes snapshots, with nine requests at most whatever the number of nodes.
// Read is for one goroutine at a time.
type Reader struct {
	config     apis.Telemetry
	prometheus promv1.API
	cluster    rest.Interface
	withPods   bool
	podLog     podLog
	previous   *Snapshot
	plateaus   map[sensorKey]plateau
	// gpuNodes tells when each node's GPUs were last measured.
	gpuNodes map[string]time.Time
	// client is nil unless the Reader made its own.
	client *http.Client
}

// Connections are how a Reader reaches its sources.
type Connections struct {
	// Cluster is any REST client of the API server, or nil to do without metrics.k8s.io.
	Cluster rest.Interface
	// Transport, if set, reaches Prometheus in place of telemetry.prometheus.http.
	Transport http.RoundTripper
	// PodMemory also asks Prometheus for Snapshot.PodMemory, which only the power planner needs.
	PodMemory bool
}

// NewReader returns a Reader. It makes no request.
func NewReader(config apis.Telemetry, connections Connections) (*Reader, error) {
	r := &Reader{config: config, cluster: connections.Cluster, withPods: connections.PodMemory, podLog: podLog{}, previous: Empty(), gpuNodes: map[string]time.Time{}}
	var err error
	if config.Prometheus.URL != "" {
		r.prometheus, r.client, err = newAPI(&config.Prometheus, connections.Transport)
	}
	return r, err
}

// Close ends the connections that the Reader keeps open between polls. Prometheus allows only so many.
func (r *Reader) Close() {
	if r.client != nil {
		r.client.CloseIdleConnections()
	}
}

// Read polls the sources. It always returns a snapshot: what failed is in its Faults, and
// is unknown in its samples.
func (r *Reader) Read(ctx context.Context, now time.Time, nodes []*v1.Node, pods []*v1.Pod) *Snapshot {
	samples := make(map[string]*Sample, len(nodes))
	for _, node := range nodes {
		has := node.Status.Allocatable
		samples[node.Name] = &Sample{Allocatable: Requests{has.Cpu().AsApproximateFloat64(), has.Memory().AsApproximateFloat64()}}
	}
	index := newIndex(nodes)
	var faults []Fault
	var unmatched [Signals][]string
	var watts map[string][]reading
	if r.prometheus != nil {
		unmatched, watts, faults = r.fillFromPrometheus(ctx, samples, index, now)
	}
	if r.config.MetricsAPI && r.cluster != nil && lackLoad(samples) {
		if err := r.fillFromMetricsAPI(ctx, samples, index, now); err != nil {
			faults = append(faults, Fault{string(MetricsAPI), explain(err)})
		}
	}
	rejected := r.fillWatts(samples, index, watts, now)
	r.bridge(samples, now)
	r.podLog.update(pods, now, now.Add(-r.config.MaxAge.Duration-r.config.Window.Duration))
	r.podLog.cover(samples, r.config.Window.Duration)
	snapshot := NewSnapshot(now, samples)
	// A Prometheus that gave no node's load is not waited for a second time.
	loadFailed := slices.ContainsFunc(faults, func(f Fault) bool { return f.Query == CPU.String() })
	if r.withPods && r.prometheus != nil && !loadFailed {
		var err error
		snapshot.PodMemory, err = r.podMemory(ctx, pods)
		if err != nil {
			faults = append(faults, Fault{"podMemory", err})
		}
	}
	snapshot.Faults = faults
	snapshot.Unmatched = unmatched
	snapshot.Rejected = rejected
	r.previous = snapshot
	return snapshot
}

// fillFromPrometheus asks for every signal at once, and fills in the samples. Watts are returned
// instead, to be judged once each node's load is known.
func (r *Reader) fillFromPrometheus(ctx context.Context, samples map[string]*Sample, nodes *index, now time.Time) (unmatched [Signals][]string, watts map[string][]reading, faults []Fault) {
	ctx, cancel := context.WithTimeout(ctx, r.config.Timeout.Duration)
	defer cancel()
	var results [Signals]result
	var errs [Signals]error
	var queries sync.WaitGroup
	for signal := range Signals {
		queries.Go(func() { results[signal], errs[signal] = r.query(ctx, signal, nodes, now) })
	}
	gpus, gpuErr := r.queryGPUs(ctx, nodes)
	queries.Wait()
	for signal := range Signals {
		if errs[signal] != nil {
			faults = append(faults, Fault{signal.String(), errs[signal]})
		}
		unmatched[signal] = results[signal].unmatched
		for name, reading := range results[signal].readings {
			samples[name].set(signal, apis.Known(reading.value), reading.origin)
		}
	}
	if gpuErr != nil {
		faults = append(faults, Fault{gpusQuery, gpuErr})
	}
	r.fillGPUs(samples, nodes, gpus, gpuErr != nil, now)
	return unmatched, results[Watts].candidates, faults
}

// bridgedPolls spans one of MicroK8s's scrapes. A saturated node is the likeliest to miss
// one, and must not look free meanwhile.
const bridgedPolls = 2

// bridge keeps a reading that has just gone missing for a few polls more.
func (r *Reader) bridge(samples map[string]*Sample, now time.Time) {
	for name, sample := range samples {
		old := r.previous.Node(name)
		for signal := range Signals {
			origin := old.Origins[signal]
			wentMissing := !sample.Value(signal).Known && old.Value(signal).Known
			isRecent := origin.bridged < bridgedPolls && now.Sub(origin.Time) <= r.config.MaxAge.Duration
			if wentMissing && isRecent {
				origin.bridged++
				sample.set(signal, old.Value(signal), origin)
			}
		}
	}
}

func lackLoad(samples map[string]*Sample) bool {
	for _, s := range samples {
		if !s.CPU.Known || !s.Memory.Known {
			return true
		}
	}
	return false
}
