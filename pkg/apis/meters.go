package apis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Meter ties a series of watts that does not name its node, such as a smart plug's, to that
// node. Several meters of one node, one for each power supply, are added up.
type Meter struct {
	// Node is the Node whose watts it measures.
	Node string `json:"node"`
	// Metric is the name of the series, which must be in watts.
	Metric string `json:"metric"`
	// Labels pick the series by their exact values.
	Labels map[string]string `json:"labels"`
}

// maxMeters bounds the query for watts, which has a term for each meter.
const maxMeters = 500

// Selector returns the PromQL for the meter's series. Values are quoted, and so is the
// metric's name, which could otherwise be read as a keyword.
func (m Meter) Selector() string {
	matchers := []string{fmt.Sprintf("__name__=%q", m.Metric)}
	for _, name := range slices.Sorted(maps.Keys(m.Labels)) {
		matchers = append(matchers, fmt.Sprintf("%s=%q", name, m.Labels[name]))
	}
	return "{" + strings.Join(matchers, ", ") + "}"
}

func validateMeters(path *field.Path, meters []Meter) field.ErrorList {
	if len(meters) > maxMeters {
		return field.ErrorList{field.TooMany(path, len(meters), maxMeters)}
	}
	var errs field.ErrorList
	owners := map[string]string{}
	for i, meter := range meters {
		errs = append(errs, meter.validate(path.Index(i))...)
		if owner, taken := owners[meter.Selector()]; taken {
			errs = append(errs, field.Forbidden(path.Index(i), fmt.Sprintf("this series is already tied to %q; a meter measures one node", owner)))
		}
		owners[meter.Selector()] = meter.Node
	}
	return errs
}

func (m Meter) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if len(validation.IsDNS1123Subdomain(m.Node)) > 0 {
		errs = append(errs, field.Invalid(path.Child("node"), m.Node, "must be a node's name, as 'kubectl get nodes' shows it"))
	}
	if !model.LegacyValidation.IsValidMetricName(m.Metric) {
		errs = append(errs, field.Invalid(path.Child("metric"), m.Metric, "must be a metric's name alone, such as tasmota_power_watts; its labels go under labels"))
	}
	if len(m.Labels) == 0 {
		errs = append(errs, field.Required(path.Child("labels"), "give a label that tells this meter from others, such as instance"))
	}
	return append(errs, validateLabels(path.Child("labels"), m.Labels)...)
}

// validateLabels checks labels that are to be matched exactly. Their names go into PromQL unquoted.
func validateLabels(path *field.Path, labels map[string]string) field.ErrorList {
	var errs field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		switch {
		case !model.LegacyValidation.IsValidLabelName(name) || name == model.MetricNameLabel:
			errs = append(errs, field.Invalid(path, name, "must be a label's name, such as instance"))
		case labels[name] == "":
			errs = append(errs, field.Required(path.Key(name), "an empty value would match every series without this label"))
		}
	}
	return errs
}
