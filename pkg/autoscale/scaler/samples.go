package scaler

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
	"github.com/wattpack/wattpack/pkg/autoscale"
)

// A source is what a history was read from. A change of it starts the history afresh.
type source struct {
	prometheus string
	queries    [3]string
	step       time.Duration
	samples    int
}

func sourceOf(object *v1alpha1.ForecastScaler, config *apis.Configuration) (s source, err error) {
	target, service := object.Spec.ScaleTargetRef, cmp.Or(object.Spec.Service, object.Spec.ScaleTargetRef.Name)
	fields := apis.QueryFields{
		Namespace: strconv.Quote(object.Namespace), Name: strconv.Quote(target.Name), Service: strconv.Quote(service),
		Pods:            strconv.Quote(podPattern(target)),
		TraefikServices: strconv.Quote(regexp.QuoteMeta(object.Namespace+"-"+service) + `-([0-9]+|https?|web)@kubernetes.*`),
		Window:          model.Duration(config.Telemetry.Window.Duration).String(),
	}
	s = source{prometheus: config.Telemetry.Prometheus.URL, step: config.Autoscaling.Step.Duration, samples: config.Autoscaling.Samples()}
	for i, template := range config.Autoscaling.Templates() {
		if s.queries[i], err = fields.Expand(template); err != nil {
			break
		}
	}
	return s, err
}

// podPattern matches by name, because history is of pods that are gone, and their labels with
// them. Generated suffixes have no vowels, which tells web's pods from web-api's.
func podPattern(target v1alpha1.Target) string {
	const generated = "[bcdfghjklmnpqrstvwxz2456789]"
	// A hash is all but never shorter, and the db in the name of a Job web-db must not pass for one.
	const hash = generated + "{5,10}-"
	name := regexp.QuoteMeta(target.Name)
	switch target.Kind {
	case "StatefulSet":
		return name + "-[0-9]+"
	case "Deployment":
		// A long name is cut, with the hash, to leave room for the last five characters.
		const longestPrefix = 58
		if len(target.Name)+len("-0123456789-") > longestPrefix {
			return regexp.QuoteMeta((target.Name + "-")[:min(len(target.Name)+1, longestPrefix)]) + generated + "*-?" + generated + "{5}"
		}
		return name + "-" + hash + generated + "{5}"
	}
	return name + "-((" + hash + ")?" + generated + "{5}|[0-9]+)"
}

// read returns the samples up to now. It asks Prometheus only for the steps that it lacks.
// The timeout is for the present alone: hours of history may take longer, and would then never be read.
func (r *Reconciler) read(ctx context.Context, m *memory, from source, now time.Time, timeout time.Duration) ([]autoscale.Sample, error) {
	if m.source != from {
		m.source, m.history, m.scaler = from, autoscale.History{}, autoscale.Scaler{}
	}
	brief, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	present, err := r.query(brief, from, now, 1)
	if err != nil {
		return nil, err
	}
	end := now.Truncate(from.step)
	if missing := int(min(end.Sub(m.history.End)/from.step, time.Duration(from.samples))); missing > 0 {
		samples, err := r.query(ctx, from, end, missing)
		if err != nil {
			return nil, err
		}
		m.history.Add(end, samples, from.samples)
	}
	return m.history.Until(now, present[0]), nil
}

func (r *Reconciler) query(ctx context.Context, from source, end time.Time, times int) ([]autoscale.Sample, error) {
	values, err := r.Series(ctx, from.queries[:], end, from.step, times)
	if err != nil {
		return nil, err
	}
	samples := make([]autoscale.Sample, times)
	for i := range samples {
		samples[i] = autoscale.Sample{CPU: values[0][i], Response: values[1][i], Rate: values[2][i]}
	}
	return samples, nil
}
