// Package densepackingdpm prefers nodes that are full and have long been up, so that
// the others can be powered down.
package densepackingdpm

import (
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// Name is the plugin's name in a profile.
const Name = "DensePackingDPM"

const longestUptime = 100_000 * time.Hour

type args struct {
	metav1.TypeMeta `json:",inline"`
	// Load is the CPU load to go by: `Requested`, the share that pods have requested, or `Measured`, the share in use. Where
	// that is unknown, requests stand in.
	Load fleet.Basis `json:"load"`
	// LoadWeight weighs the node's load, from 0 to 100. Only its ratio to `uptimeWeight` counts.
	LoadWeight float64 `json:"loadWeight"`
	// UptimeWeight weighs how long the node has been Ready, from 0 to 100.
	UptimeWeight float64 `json:"uptimeWeight"`
	// MinUptime is the uptime at which that term starts to rise from 0.
	MinUptime apis.Duration `json:"minUptime"`
	// MaxUptime is the uptime at which it reaches 1.
	MaxUptime apis.Duration `json:"maxUptime"`
}

type scorer struct {
	plugin.Base
	args
}

var _ fwk.ScorePlugin = (*scorer)(nil)

// New makes the plugin.
func New(setup plugin.Setup) (fwk.Plugin, field.ErrorList) {
	a := args{
		Load: fleet.Requested, LoadWeight: 50, UptimeWeight: 50,
		MinUptime: apis.For(time.Hour), MaxUptime: apis.For(15 * 24 * time.Hour),
	}
	errs := setup.Decode(&a)
	return &scorer{setup.Base(), a}, slices.Concat(errs,
		a.MinUptime.Within(setup.Path.Child("minUptime"), 0, longestUptime),
		a.MaxUptime.Within(setup.Path.Child("maxUptime"), a.MinUptime.Duration+time.Second, longestUptime),
		setup.Load(a.Load), setup.Weights("loadWeight", a.LoadWeight, "uptimeWeight", a.UptimeWeight))
}

// Score is the weighted mean of the node's load after the pod and of its uptime.
func (s *scorer) Score(_ context.Context, state fwk.CycleState, pod *v1.Pod, info fwk.NodeInfo) (int64, *fwk.Status) {
	cycle := s.Fleet.Cycle(state, pod)
	node := cycle.Node(info)
	load := cycle.LoadAfter(node, s.Load)
	sum := s.LoadWeight * (load.CPU + load.Memory) / 2
	if s.UptimeWeight > 0 && !node.ReadySince.IsZero() {
		sum += s.UptimeWeight * s.uptime(cycle.Now.Sub(node.ReadySince))
	}
	return plugin.Score(sum / (s.LoadWeight + s.UptimeWeight)), nil
}

// uptime rises linearly from 0 at MinUptime to 1 at MaxUptime.
func (a *args) uptime(ready time.Duration) float64 {
	return energy.Clamp((ready.Seconds()-a.MinUptime.Seconds())/(a.MaxUptime.Seconds()-a.MinUptime.Seconds()), 0, 1)
}
