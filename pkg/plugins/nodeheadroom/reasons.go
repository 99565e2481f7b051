package nodeheadroom

import (
	"cmp"
	"fmt"
	"math"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/fleet"
)

// overrides has, for each signal, what an operator changes to lift a refusal.
var overrides = [telemetry.Signals]string{
	telemetry.CPU:         Name + "'s maxCPUPercent",
	telemetry.Memory:      Name + "'s maxMemoryPercent",
	telemetry.Temperature: Name + "'s maxTemperature",
	telemetry.FreeDisk:    Name + "'s minFreeDisk, or the node's " + apis.StorageMountpointKey,
	telemetry.Watts:       "the node's " + apis.PowerCapKey,
}

// sourceOf names where a node's reading came from. It leaves out the node's own name, because
// the scheduler counts equal reasons as one.
func sourceOf(node *fleet.Node, signal telemetry.Signal) string {
	origin := &node.Sample.Origins[signal]
	return cmp.Or(origin.Series, string(origin.Source))
}

// hint ends a reason with the source of its figure, if it has one, and the setting that overrides it.
func hint(source, setting string) string {
	if source == "" {
		return "(see " + setting + ")"
	}
	return "(from " + source + "; see " + setting + ")"
}

func hintFor(node *fleet.Node, signal telemetry.Signal) string {
	return hint(sourceOf(node, signal), overrides[signal])
}

// overloaded rejects a node for its CPU or memory load. It gives whole percents, since each new
// reason is a write to the pod's status.
func overloaded(what string, load, measured, limit float64, hint string) *fwk.Status {
	var detail string
	if load-measured >= 1 {
		detail = fmt.Sprintf(" (%.0f%% measured, the rest just placed)", measured)
	}
	return reject(fwk.Unschedulable, "%s load is %.0f%%%s, over %g%% %s", what, math.Ceil(load-rounding), detail, limit, hint)
}

func reject(code fwk.Code, format string, args ...any) *fwk.Status {
	return fwk.NewStatus(code, fmt.Sprintf(format, args...))
}
