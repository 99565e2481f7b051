package learn

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// A refit replaces a curve if their points differ by this share on average. Noise alone moves
// a fit by about 1%. A fit from under half as many samples, as after Prometheus has lost its
// history, has more to prove.
const (
	realChange      = 0.03
	sparseFitChange = 0.15
)

// Reasons for having no fit, beside those of energy.FitCurve.
const (
	noHistory   energy.RefusalReason = "NoHistory"
	estimated   energy.RefusalReason = "Estimated"
	notBelieved energy.RefusalReason = "NotBelieved"
)

// plan returns the annotations to set on a node, which are none unless something has really
// changed. It never removes a curve.
func plan(node *v1.Node, history telemetry.History, config apis.Learning) (map[string]string, error) {
	settings, _ := apis.ReadNode(node)
	before, _ := apis.ReadCurveInfo(node)
	var info apis.CurveInfo
	if settings.LearnedPowerCurve != nil {
		info = apis.CurveInfo{Source: before.Source, Samples: before.Samples, ErrorPercent: before.ErrorPercent, WithoutGPUs: before.WithoutGPUs}
	}
	// The GPUs are taken out of a curve only where their own model puts them back.
	changes, hasGPUs := planGPUs(&settings.GPUs, &history)
	hostOnly := hasGPUs && history.Source.WholeMachine() && history.GPUWatts != nil
	if hostOnly {
		history = withoutGPUs(history)
	}
	// A curve that measured something else is replaced, however close the new fit is.
	sourceChanged := info.Source != string(history.Source)
	gpusChanged := history.Source.WholeMachine() && info.WithoutGPUs != hostOnly
	remeasured := sourceChanged || gpusChanged
	fit, err := fitHistory(history, config)
	if refusal, ok := errors.AsType[*energy.Refusal](err); ok {
		info.Reason = string(refusal.Reason)
		info.Message = refusal.Message
		if info.Reason == before.Reason {
			info.Message = before.Message // its figures drift with every round
		}
	} else if remeasured || supersedes(fit, settings.LearnedPowerCurve, info.Samples) {
		info = apis.CurveInfo{Source: string(history.Source), Samples: fit.Samples, ErrorPercent: math.Round(1000*fit.Error) / 10, WithoutGPUs: hostOnly}
		changes[apis.LearnedPowerCurveKey] = format(fit.Curve)
	}
	if hasGPUs && info.Source != "" && !telemetry.Source(info.Source).WholeMachine() {
		info.WithoutGPUs = true // such a source never saw them
	}
	if info == before {
		return changes, nil
	}
	text, err := json.Marshal(info)
	changes[apis.LearnedCurveInfoKey] = string(text)
	return changes, err
}

// fitHistory fits a curve to a node's history. Its error is always an *energy.Refusal, which says why there is no
// curve.
func fitHistory(history telemetry.History, config apis.Learning) (energy.Fit, error) {
	unwantedEstimate := history.Source == telemetry.KeplerEstimate && !config.FromEstimates
	unusable := history.Source == "" || unwantedEstimate
	switch {
	case history.Rejected != "" && unusable:
		return energy.Fit{}, &energy.Refusal{Reason: notBelieved, Message: history.Rejected + "; check the sensor"}
	case history.Source == "":
		return energy.Fit{}, &energy.Refusal{Reason: noHistory,
			Message: "Prometheus holds no watts for this node; have it scrape ipmi_exporter or Kepler, or tie a smart plug to the node under telemetry.prometheus.meters"}
	case unwantedEstimate:
		return energy.Fit{}, &energy.Refusal{Reason: estimated,
			Message: "Kepler only estimates this node's watts; set telemetry.learning.fromEstimates to learn from them anyway"}
	}
	// The base is added after the fit, so that it cannot hide a meter's scatter.
	fit, err := energy.FitCurve(history.Load, history.Watts)
	if history.Source.Partial() {
		for i := range fit.Curve {
			fit.Curve[i] += energy.Watts(config.BaseWatts)
		}
	}
	return fit, err
}

// supersedes reports whether a fit should replace a curve that came from so many samples.
func supersedes(fit energy.Fit, curve []float64, samples int) bool {
	if len(curve) != len(fit.Curve) || fit.Samples >= 2*samples {
		return true
	}
	var change float64
	for i, watts := range curve {
		change += math.Abs(float64(fit.Curve[i])/watts-1) / float64(len(curve))
	}
	if 2*fit.Samples < samples {
		return change > sparseFitChange
	}
	return change > realChange
}

func format(curve energy.Curve) string {
	points := make([]string, len(curve))
	for i, watts := range curve {
		points[i] = strconv.FormatFloat(max(float64(watts), 0.01), 'g', 4, 64) // apis.ReadNode takes no less
	}
	return strings.Join(points, ",")
}
