package qpsregression

import (
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/qps"
)

// predict brings the node's readings up to date with the pods placed since, and asks the model.
func predict(p *qps.Predictor, node *fleet.Node, othersHaveLoad bool) qps.Prediction {
	busiest := p.CPU.Inputs[0].Max
	appetite := p.Appetite()
	before := qps.Readings{CPU: 100 * node.Cautious.CPU, Memory: 100 * node.Cautious.Memory, Temperature: node.Sample.Temperature}
	sampled := 100 * node.Sample.CPU.Value
	// A node must not look idle for want of data.
	if othersHaveLoad && !node.Sample.CPU.Known {
		sampled = busiest
		before.CPU = max(before.CPU, busiest)
	}
	if othersHaveLoad && !node.Sample.Memory.Known {
		before.Memory = max(before.Memory, p.Memory.Inputs[0].Max)
	}
	if node.NewInference > 0 {
		// Inference pods often request no CPU, so each is taken to be as hungry as this one.
		before.CPU = max(before.CPU, sampled+node.NewInference*appetite)
	}
	prediction := p.Predict(before)
	// The model is flat beyond the load that it was trained on, and a burst would pile onto
	// one device from there. Further pods can only share what the device has.
	if known := max(busiest, sampled); before.CPU > known {
		prediction.QPS *= (known + appetite) / (before.CPU + appetite)
	}
	return prediction
}

// minWatts keeps a flat curve from dividing.
const minWatts = 0.1

// addedWatts returns what the pod would add to the node's draw. It charges at least for the workload's
// appetite for CPU: on a saturated device the load cannot rise, which would make the work look free.
func addedWatts(p *qps.Predictor, prediction qps.Prediction, node *fleet.Node, othersHaveLoad bool) float64 {
	rise := max(prediction.During.CPU-prediction.Before.CPU, p.Appetite())
	watts := node.Machine.Draw(energy.Step{Load: (prediction.During.CPU - rise) / 100, Added: rise / 100})
	if othersHaveLoad && !node.Sample.CPU.Known {
		// Taking the node for busy must not win it the flat part of its curve.
		watts = max(watts, node.Machine.Draw(energy.Step{Added: rise / 100}))
	}
	return max(float64(watts), minWatts)
}
