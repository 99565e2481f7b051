package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/promtest"
)

const cpuErrors = `wattpack_telemetry_errors_total{query="cpu"}`

// liveNodes have 32 cores each. A node's group is its name up to the hyphen, and each
// scenario keeps to one group.
var liveNodes = []struct {
	name, curve string
	machine     promtest.Machine
}{
	{"reload-frugal", "50,82", promtest.Machine{CPU: 0.99}},
	{"reload-hungry", "50,370", promtest.Machine{}},
	{"busy-frugal", "50,82", promtest.Machine{CPU: 0.3}},
	{"busy-hungry", "50,370", promtest.Machine{CPU: 0.3}},
	{"recover-only", "50,82", promtest.Machine{CPU: 0.99}},
	{"preempt-only", "50,82", promtest.Machine{CPU: 0.99}},
	{"burst-frugal", "50,82", promtest.Machine{CPU: burstLoads["burst-frugal"]}},
	{"burst-middling", "50,210", promtest.Machine{CPU: burstLoads["burst-middling"]}},
	{"burst-hungry", "50,370", promtest.Machine{CPU: burstLoads["burst-hungry"]}},
	{"carbon-east", "50,82", onGrid("carbon-east", 50)},
	{"carbon-west", "50,82", onGrid("carbon-west", 400)},
}

// live is a scheduler that reads a real Prometheus through a gate.
type live struct {
	*cluster.Fixture
	scheduler  *cluster.Scheduler
	prometheus *promtest.Prometheus
	gate       *gate
	exporters  map[string]*promtest.Exporter
}

func TestSchedulingOnLiveMetrics(t *testing.T) {
	t.Parallel()
	l := startLive(t)
	run := func(name string, scenario func(live, *testing.T)) bool {
		return t.Run(name, func(t *testing.T) {
			l := l
			l.Fixture = l.In(t)
			scenario(l, t)
		})
	}
	if !run("wattpack.yaml reloads", live.testReload) {
		return // The rest need the Prometheus that it names.
	}
	run("a busy node is avoided", live.testBusyNode)
	run("a rejected pod is bound within two polls of recovery", live.testRecovery)
	run("a high-priority pod preempts", live.testPreemption)
	run("carbon intensity moves pods", live.testCarbon)
	run("a burst does not herd", live.testBurst)
	run("Prometheus restarts", live.testRestart)
}

func startLive(t *testing.T) live {
	all := releases()
	l := live{Fixture: startRelease(t, all[len(all)-1]).Use(t), exporters: map[string]*promtest.Exporter{}}
	var targets []promtest.Target
	for _, n := range liveNodes {
		group, _, _ := strings.Cut(n.name, "-")
		l.AddNodes(cluster.Node(n.name, "32", "128Gi", cluster.Label("group", group), cluster.Annotation("wattpack.io/power-curve", n.curve)))
		l.exporters[n.name] = promtest.NewExporter(t, n.name, n.machine)
		targets = append(targets, l.exporters[n.name].Target())
	}
	l.scheduler = l.RunScheduler(cluster.SchedulerOptions{WattpackConfig: cluster.TelemetryConfig("", time.Minute)})
	l.prometheus = promtest.Start(t, promtest.Options{Targets: targets})
	l.gate = newGate(t, l.prometheus.URL)
	return l
}

// groupPod is confined to the group that its name begins with.
func groupPod(name, cpu string, options ...cluster.Option) *v1.Pod {
	pod := cluster.Pod(name, "wattpack", cpu, "64Mi", options...)
	group, _, _ := strings.Cut(name, "-")
	pod.Spec.NodeSelector = map[string]string{"group": group}
	return pod
}

func (l live) wantPlaced(t *testing.T, pod, want string) {
	t.Helper()
	if got := l.Place(groupPod(pod, "100m")); got != want {
		t.Errorf("pod %s went to %s, want %s", pod, got, want)
	}
}

// setLoad returns once Prometheus shows the load over the scheduler's whole window.
func (l live) setLoad(node string, cpu, memory float64) {
	l.exporters[node].Set(promtest.Machine{CPU: cpu, Memory: memory})
	l.waitForLoad(node, cpu, memory)
}

func (l live) waitForLoad(node string, cpu, memory float64) {
	seconds := fmt.Sprintf(`rate(node_cpu_seconds_total{instance=%q,mode=~"user|system"}[3s])`, node)
	l.prometheus.WaitFor(fmt.Sprintf(`abs(avg(sum by (cpu) (%s)) - %g) < 0.002`, seconds, cpu))
	l.prometheus.WaitFor(fmt.Sprintf(`abs(1 - node_memory_MemAvailable_bytes{instance=%q} / node_memory_MemTotal_bytes - %g) < 0.002`, node, memory))
}

func (l live) waitForNodesFrom(source string) {
	l.WaitForMetric(l.scheduler, fmt.Sprintf(`wattpack_telemetry_nodes{signal="cpu",source=%q}`, source), float64(len(liveNodes)))
}

func (l live) testReload(t *testing.T) {
	const rejected = `wattpack_config_rejected{file="wattpack.yaml"}`
	l.waitForNodesFrom("requests")
	l.wantPlaced(t, "reload-blind", "reload-frugal")

	good := cluster.TelemetryConfig(l.gate.url, time.Minute)
	l.Must(l.scheduler.WriteWattpackConfig(good))
	l.waitForNodesFrom("node-exporter")
	l.wantPlaced(t, "reload-sighted", "reload-hungry")

	// Were any of this edit applied, the scheduler would be blind again.
	l.Must(l.scheduler.WriteWattpackConfig(cluster.TelemetryConfig("", -time.Second)))
	if why := l.WaitForEvent(cluster.SchedulerPod, "ConfigurationRejected").Message; !strings.Contains(why, "telemetry.timeout") {
		t.Errorf("the Event says %q, want the field named", why)
	}
	l.WaitForMetric(l.scheduler, rejected, 1)
	l.WaitForPoll(l.scheduler)
	l.wantPlaced(t, "reload-meanwhile", "reload-hungry")

	l.Must(l.scheduler.WriteWattpackConfig(good))
	l.WaitForMetric(l.scheduler, rejected, 0)
}

func onGrid(node string, intensity float64) promtest.Machine {
	return promtest.Machine{Grid: []promtest.Grid{{Node: node, Value: intensity}}}
}

func (l live) testCarbon(t *testing.T) {
	l.wantPlaced(t, "carbon-windy", "carbon-east")
	l.exporters["carbon-east"].Set(onGrid("carbon-east", 700))
	l.prometheus.WaitFor(`last_over_time(grid_intensity_carbon_average{node="carbon-east"}[1h]) == 700`)
	l.WaitForPoll(l.scheduler)
	l.wantPlaced(t, "carbon-still", "carbon-west")
}

func (l live) testRestart(t *testing.T) {
	l.prometheus.Stop()
	l.waitForNodesFrom("requests")
	l.wantPlaced(t, "reload-outage", "reload-frugal")
	l.prometheus.Restart()
	l.waitForNodesFrom("node-exporter")
	l.wantPlaced(t, "reload-restarted", "reload-hungry")
}
