package rig

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// StartPrometheus starts Prometheus unless it is running, and waits until it answers.
func (r *Rig) StartPrometheus(ctx context.Context) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.prometheus.running() {
		return nil
	}
	if err := render(r.path("prometheus.yaml"), "prometheus.yaml", r.Nodes); err != nil {
		return err
	}
	r.prometheus, err = startDaemon(r.Dir, "prometheus", "prometheus",
		"--config.file=prometheus.yaml", "--storage.tsdb.path=prometheus", "--web.listen-address="+BridgeAddress+":9090")
	if err != nil {
		return err
	}
	return r.awaitSeries(ctx, "vector(1)")
}

// StopPrometheus ends Prometheus, and keeps its data.
func (r *Rig) StopPrometheus() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.prometheus.kill()
}

// Query asks Prometheus for an instant vector. A node's instance label is its address and port 9100.
func (r *Rig) Query(ctx context.Context, query string) (model.Vector, error) {
	client, err := api.NewClient(api.Config{Address: PrometheusURL})
	if err != nil {
		return nil, err
	}
	answer, _, err := promv1.NewAPI(client).Query(ctx, query, time.Time{})
	if err != nil {
		return nil, err
	}
	vector, ok := answer.(model.Vector)
	if !ok {
		return nil, fmt.Errorf("the answer to %s is not an instant vector", query)
	}
	return vector, nil
}

func (r *Rig) awaitSeries(ctx context.Context, query string) error {
	return r.prometheus.await(ctx, "Prometheus to answer "+query, func(ctx context.Context) bool {
		vector, err := r.Query(ctx, query)
		return err == nil && len(vector) > 0
	})
}

// exposePrometheus makes the Service that the shipped wattpack.yaml names.
func (r *Rig) exposePrometheus(ctx context.Context) error {
	manifest := r.path("observability.yaml")
	if err := render(manifest, "observability.yaml", BridgeAddress); err != nil {
		return err
	}
	// Schedulers and planners pass over a pod that has finished.
	status := fmt.Sprintf(`{"status": {"phase": "Succeeded", "podIP": %q, "podIPs": [{"ip": %[1]q}]}}`, BridgeAddress)
	for _, args := range [][]string{
		{"create", "--filename", manifest},
		{"patch", "--namespace=observability", "pod/prometheus-address", "--subresource=status", "--patch", status},
	} {
		if _, err := r.Kubectl(ctx, Input{}, args...); err != nil {
			return err
		}
	}
	return r.awaitSeries(ctx, fmt.Sprintf("count(count by (instance) (rate(node_cpu_seconds_total[10s]))) == %d", len(r.Nodes)))
}
