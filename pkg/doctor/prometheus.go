package doctor

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

const setURL = "set telemetry.prometheus.url in wattpack.yaml with '" + live.EditConfig + "'"

func (r *Report) checkTelemetry(ctx context.Context, p Patient, state *live.State, config apis.Telemetry) {
	if p.PrometheusURL != nil {
		config.Prometheus.URL = *p.PrometheusURL
	}
	poll, err := p.Cluster.Measure(ctx, state, config, p.Clock.Now())
	if err != nil {
		r.add("prometheus", failure("cannot set up the connection", "correct telemetry.prometheus.http in "+p.Files.Wattpack.String(), err.Error()))
		return
	}
	r.add("prometheus", checkPrometheus(poll, p.Files.Wattpack))
	for _, node := range state.Nodes {
		r.Nodes = append(r.Nodes, describeNode(node, state.Telemetry.Node(node.Name)))
	}
	if len(r.Nodes) == 0 {
		r.add("nodes", warning("the cluster has no nodes", "join one to it"))
		return
	}
	r.add("load", checkLoad(r.Nodes, poll))
	r.add("watts", checkWatts(r.Nodes))
	r.add("watts", checkSensors(state.Telemetry)...)
	if poll.URL != "" && poll.Unreachable == nil && len(poll.Faults) == 0 {
		r.add("watts", checkMeters(r.Nodes, config.Prometheus.Meters)...)
		r.add("series", checkLabels(r.Nodes, config.Prometheus.Labels)...)
	}
	r.add("series", checkSeries(r.Nodes, state.Telemetry)...)
	r.add("curves", checkCurves(r.Nodes))
	r.add("gpus", checkGPUs(state.Nodes, state.Telemetry)...)
}

func checkPrometheus(poll live.Poll, file live.File) Finding {
	const elsewhere = "reach it another way, such as 'kubectl port-forward', and pass --prometheus-url"
	const addon = "run 'microk8s enable observability', or " + setURL
	// Credentials are not sent through the service proxy, nor read from an installed file's paths.
	httpIgnored := poll.Proxied || file.Origin == live.Installed
	switch {
	case poll.URL == "":
		return warning("no Prometheus is configured", addon)
	case apierrors.IsForbidden(poll.Unreachable):
		return warning("could not check Prometheus: you may not use the API server's service proxy", elsewhere, poll.Unreachable.Error())
	case apierrors.IsNotFound(poll.Unreachable) && poll.URL == prometheusOf(live.ShippedFiles().Wattpack).URL:
		// Nobody chose this address, and Wattpack schedules without it.
		return warning("there is no Prometheus at the default address", addon, poll.Unreachable.Error())
	case poll.Unreachable != nil:
		return failure("cannot reach "+poll.URL, "start Prometheus, or "+setURL, poll.Unreachable.Error())
	case len(poll.Faults) == 0:
		return okf("%s answers every query", poll.URL)
	case len(prometheusOf(file).HTTP) > 0 && httpIgnored:
		return warning("could not check "+poll.URL+": telemetry.prometheus.http was not applied from here",
			"pass --wattpack-config with credentials on this machine; for a Service, also "+elsewhere, poll.Faults...)
	}
	return failure("queries to "+poll.URL+" fail", "check that Prometheus is up, and telemetry.prometheus in "+file.String()+
		"; if only the cluster can reach it, "+elsewhere, poll.Faults...)
}

func prometheusOf(file live.File) apis.Prometheus {
	config, err := apis.LoadConfiguration(file.Data)
	if err != nil {
		return apis.Prometheus{}
	}
	return config.Telemetry.Prometheus
}
