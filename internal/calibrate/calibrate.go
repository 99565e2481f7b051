// Package calibrate measures a node's power curve, by holding the node at graded CPU loads and
// reading its watts at each.
// Layer: tools.
package calibrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/internal/nodejob"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// levels are the loads aimed at. They are closer at the bottom, where a curve bends most.
var levels = []float64{0, 0.1, 0.25, 0.5, 0.75, 1}

// fullLoad is the least that counts as having reached the top of the curve.
const fullLoad = 0.85

// maxOwnLoad is the most that a node may do by itself. Above it, the idle draw would be a guess.
const maxOwnLoad = 0.25

// Options are the flags of `wattpack calibrate`.
type Options struct {
	Image string
	// Step is the least time for which each load is held.
	Step time.Duration
	// WattsQuery gives one series, which is taken for the node's whatever its labels say.
	WattsQuery string
	// Typed asks for the watts even where a source has them.
	Typed bool
	// NoWrite measures, and leaves the annotation alone.
	NoWrite   bool
	Telemetry apis.Telemetry
}

// A Calibrator measures one node, once.
type Calibrator struct {
	Options
	Node *v1.Node
	Jobs *nodejob.Runner
	// Read returns the node's present sample under some settings, and what failed in reading it.
	Read func(ctx context.Context, config apis.Telemetry) (sample *telemetry.Sample, notes []string, err error)
	// Ask puts a question and returns the line typed, or io.EOF.
	Ask func(ctx context.Context, question string) (string, error)
	// Say shows a line of progress.
	Say func(line string)

	// source is where the watts come from, and loadSource the CPU load.
	source, loadSource telemetry.Source
}

// A Reading is the node's draw at a measured load, from 0 to 1.
type Reading struct {
	Load  float64 `json:"load"`
	Watts float64 `json:"watts"`
}

// A Result is a finished calibration.
type Result struct {
	Node     string    `json:"node"`
	Source   string    `json:"source"`
	Readings []Reading `json:"readings"`
	// Curve and Previous are values of the annotation.
	Curve    string `json:"curve"`
	Previous string `json:"previous,omitempty"`
	Written  bool   `json:"written"`
}

// Run measures the curve and writes it on the node. However it ends, it first removes its Jobs.
func (c *Calibrator) Run(ctx context.Context) (Result, error) {
	result := Result{Node: c.Node.Name, Previous: c.Node.Annotations[apis.PowerCurveKey]}
	if err := c.check(ctx); err != nil {
		return result, err
	}
	if err := c.chooseSource(ctx); err != nil {
		return result, err
	}
	result.Source = string(c.source)
	c.sayf("Calibrating %s in up to %d steps of %v or more. Source of watts: %s.", c.Node.Name, len(c.steps()), c.Step, c.source)

	readings, err := c.measureLevels(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted; the node's curve is unchanged")
	}
	if err := errors.Join(err, c.Jobs.Sweep(ctx, c.Node.Name)); err != nil {
		return result, err
	}
	result.Readings = readings
	readings, err = c.withoutGPUs(readings)
	if err != nil {
		return result, err
	}
	result.Curve, err = curveThrough(readings)
	if err != nil {
		return result, err
	}
	if busiest := slices.MaxFunc(readings, byLoad); busiest.Load < fullLoad {
		c.sayf("The load reached only %.0f%%, so the curve above that is extrapolated.", 100*busiest.Load)
	}
	if c.NoWrite {
		return result, nil
	}
	if err := c.annotate(ctx, result.Curve); err != nil {
		return result, fmt.Errorf("%w; run 'kubectl annotate node %s --overwrite %s=%s'", err, c.Node.Name, apis.PowerCurveKey, result.Curve)
	}
	result.Written = true
	return result, nil
}

// withoutGPUs takes the GPUs' idle watts out of the readings, where the node declares them and so adds them to its curve.
func (c *Calibrator) withoutGPUs(readings []Reading) ([]Reading, error) {
	gpus := energy.ForNode(c.Node).GPUs
	if gpus.Source != energy.Annotated {
		return readings, nil
	}
	idle := float64(gpus.IdleWatts())
	var host []Reading
	for _, r := range readings {
		if r.Watts <= idle {
			return nil, fmt.Errorf("the whole machine drew %.1f W, but %s gives its idle GPUs %.1f W; correct that annotation", r.Watts, apis.GPUWattsKey, idle)
		}
		host = append(host, Reading{Load: r.Load, Watts: r.Watts - idle})
	}
	c.sayf("The curve leaves out the %.0f W that %s gives the idle GPUs.", idle, apis.GPUWattsKey)
	return host, nil
}

// check refuses at once what would otherwise fail, or mislead, minutes later.
func (c *Calibrator) check(ctx context.Context) error {
	name := c.Node.Name
	namespace := c.Jobs.Namespace
	switch {
	case apis.HasSleepTaint(c.Node):
		return fmt.Errorf("node %s is asleep, or about to be; run 'wattpack wake %[1]s' first", name)
	case !apis.IsReady(c.Node):
		return fmt.Errorf("node %s is not Ready", name)
	case namespace == metav1.NamespaceSystem || namespace == apis.Namespace:
		return fmt.Errorf("pods in %s do not keep the agent from slowing the CPU; give another --namespace", namespace)
	}
	pods, err := c.Jobs.PodsOn(ctx, name)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if pod.Labels[nodejob.RoleKey] != "" {
			return fmt.Errorf("pod %s of another calibration or recording is on %s; if that was killed, run 'kubectl delete jobs -n %s -l %s'",
				pod.Name, name, pod.Namespace, nodejob.RoleKey)
		}
	}
	return nil
}

func (c *Calibrator) annotate(ctx context.Context, curve string) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{apis.PowerCurveKey: curve}}})
	if err != nil {
		return err
	}
	_, err = c.Jobs.Client.CoreV1().Nodes().Patch(ctx, c.Node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func (c *Calibrator) sayf(format string, args ...any) { c.Say(fmt.Sprintf(format, args...)) }
