// Package doctor checks an install of Wattpack, and says how to fix what is wrong. It
// changes nothing.
// Layer: tools.
package doctor

import (
	"context"
	"errors"
	"strings"

	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/power/sleepers"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// A Patient is what Examine checks: a cluster, and the configuration files that apply to it.
type Patient struct {
	// Cluster is of no use if Unreachable is set. Local files are then still checked.
	Cluster     *live.Cluster
	Unreachable error
	Files       live.Files
	// PrometheusURL, if not nil, replaces the configured one.
	PrometheusURL *string
	Clock         clock.PassiveClock
}

// Examine runs every check that it can. One that fails does not stop the others.
func Examine(ctx context.Context, p Patient) *Report {
	r := &Report{Nodes: []Node{}}
	r.add("cluster", checkServer(p))
	var in *install
	var err error
	if p.Unreachable == nil {
		in, err = readInstall(ctx, p.Cluster.Client)
	}
	config, settings := r.checkFiles(ctx, p.Files, profiles.Options{AllowDefaultScheduler: in.replacesDefaultScheduler()})
	if p.Unreachable != nil {
		return r
	}
	if in != nil && in.byHelm {
		defer r.giveHelmFixes()
	}
	if err != nil {
		r.add("install", unchecked("the install", err))
	} else {
		r.checkInstall(ctx, p, in, config)
	}
	state, err := p.Cluster.State(ctx)
	if err != nil {
		r.add("nodes", unchecked("nodes and pods", err))
		return r
	}
	// After an uninstall, the webhook is meant to be gone and the controller's last records are old.
	removed := in != nil && in.removed

	r.add("images", checkImages(in.images(), state.Nodes)...)
	r.add("images", checkAgentImages(state.Pods)...)
	r.add("power", checkStranded(p.Cluster.Stranded(ctx, state.Nodes))...)
	r.add("annotations", checkAnnotations(state, config))
	if config != nil {
		r.add("profiles", checkProfiles(state.Pods, config))
		if removed {
			r.add("adoption", checkWaiting(state.Pods, nil, p.Clock.Now())...)
		} else {
			r.add("adoption", checkAdoption(ctx, p, state.Pods, config)...)
		}
	}
	r.add("architectures", checkArchitectures(state, config))
	r.add("model", checkModel(ctx, p.Cluster, state, config, settings)...)
	if settings != nil {
		r.checkSettings(ctx, p, state, settings, removed)
	}
	if config != nil {
		r.add("headroom", checkHeadroom(ctx, state, config, p.Clock))
	}
	return r
}

// checkSettings runs the checks that need a valid wattpack.yaml. Where Wattpack was removed, it
// leaves out the controller's report and forecasts.
func (r *Report) checkSettings(ctx context.Context, p Patient, state *live.State, settings *apis.Configuration, removed bool) {
	configMaps := p.Cluster.Client.CoreV1().ConfigMaps(apis.Namespace)
	record, err := sleepers.Read(ctx, configMaps)
	if err != nil {
		r.add("power", unchecked("the record of sleeping nodes", err))
	}
	exam := powerExam{config: &settings.Power, record: record, nodes: state.Nodes, now: p.Clock.Now()}
	if !removed {
		exam.report = p.Cluster.PowerReport(ctx)
	}
	r.add("power", checkPower(exam)...)
	r.checkTelemetry(ctx, p, state, settings.Telemetry)
	if !removed {
		r.add("grid", checkGrid(ctx, configMaps, settings, p.Clock.Now())...)
	}
	r.add("grid", checkFixedIntensity(state.Nodes, settings.Grid.Intensity.Provider)...)
}

func checkServer(p Patient) Finding {
	if p.Unreachable == nil {
		return okf("Kubernetes %s is supported", p.Cluster.Version.GitVersion)
	}
	// Errors of package live end in their fix.
	cause := p.Unreachable.Error()
	fix := "use a cluster of Kubernetes 1.32 or later"
	if i := strings.LastIndex(cause, "; "); i >= 0 {
		fix = cause[i+2:]
		cause = cause[:i]
	}
	hasLocalFile := p.Files.Scheduler.Origin == live.Local || p.Files.Wattpack.Origin == live.Local
	if errors.Is(p.Unreachable, live.ErrNoCluster) && hasLocalFile {
		return warning(cause+", so only files are checked", fix)
	}
	return failure(cause, fix)
}
