package apis

import (
	"cmp"
	"slices"
	"strings"
	"text/template"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Autoscaling governs every ForecastScaler.
type Autoscaling struct {
	// Interval is the time between decisions.
	Interval Duration `json:"interval"`
	// Step is the time between the samples that a forecast is fitted to.
	Step Duration `json:"step"`
	// History is how far back those samples reach, from 30 to 5,000 steps.
	History Duration `json:"history"`
	// MaxLag is the most steps that a forecast looks back, from 1 to 20.
	MaxLag int `json:"maxLag"`
	// Traffic names the built-in queries for response time and request rate: `None`, `Traefik` or `IngressNginx`.
	Traffic string `json:"traffic"`
	// Queries replace the built-in queries with PromQL templates of your own.
	Queries WorkloadQueries `json:"queries"`
}

// WorkloadQueries are templates over QueryFields. Each gives one series, or is empty.
type WorkloadQueries struct {
	// CPU gives the cores that a workload's pods use together. If empty, cAdvisor's series are read.
	CPU string `json:"cpu,omitempty"`
	// ResponseTime gives its response time, in seconds.
	ResponseTime string `json:"responseTime,omitempty"`
	// RequestRate gives its requests a second.
	RequestRate string `json:"requestRate,omitempty"`
}

// QueryFields are PromQL literals, quotes included, so that no name can be more than text.
type QueryFields struct {
	Namespace, Name, Service string
	// Pods and TraefikServices are regular expressions.
	Pods, TraefikServices string
	// Window is telemetry.window.
	Window string
}

func defaultAutoscaling() Autoscaling {
	return Autoscaling{Interval: For(15 * time.Second), Step: For(time.Minute), History: For(6 * time.Hour), MaxLag: 3, Traffic: "None"}
}

// Samples returns how many History holds.
func (a *Autoscaling) Samples() int { return int(a.History.Duration / a.Step.Duration) }

// trafficPresets has each ingress controller's histogram of response times, and the labels that pick a Service's series.
var trafficPresets = map[string]struct{ histogram, labelSets string }{
	"Traefik":      {"traefik_service_request_duration_seconds", `exported_service=~{{.TraefikServices}} or service=~{{.TraefikServices}}`},
	"IngressNginx": {"nginx_ingress_controller_request_duration_seconds", `exported_namespace={{.Namespace}},exported_service={{.Service}} or exported_namespace={{.Namespace}},service={{.Service}} or namespace={{.Namespace}},service={{.Service}}`},
}

// Templates returns the query templates in force for CPU, response time and request rate, in that order.
func (a *Autoscaling) Templates() [3]string {
	// The max counts once a container that two jobs scrape.
	const cadvisor = `sum(max by (pod, container) (rate(container_cpu_usage_seconds_total{namespace={{.Namespace}},pod=~{{.Pods}},container!="",container!="POD"}[{{.Window}}])))`
	var response, requests string
	if preset, ok := trafficPresets[a.Traffic]; ok {
		requests = sumOfRates(preset.histogram+"_count", preset.labelSets)
		response = sumOfRates(preset.histogram+"_sum", preset.labelSets) + " / " + requests
	}
	return [3]string{cmp.Or(a.Queries.CPU, cadvisor), cmp.Or(a.Queries.ResponseTime, response), cmp.Or(a.Queries.RequestRate, requests)}
}

// sumOfRates tries each set of labels in turn, because a scrape renames those that clash with its own.
func sumOfRates(metric, labelSets string) string {
	var terms []string
	for labels := range strings.SplitSeq(labelSets, " or ") {
		terms = append(terms, "sum(rate("+metric+"{"+labels+"}[{{.Window}}]))")
	}
	return "(" + strings.Join(terms, " or ") + ")"
}

// Expand fills in a template.
func (f QueryFields) Expand(text string) (string, error) {
	var query strings.Builder
	t, err := template.New("query").Parse(text)
	if err == nil {
		err = t.Execute(&query, f)
	}
	return query.String(), err
}

func (a *Autoscaling) validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		a.Interval.Within(path.Child("interval"), 100*time.Millisecond, 10*time.Minute),
		a.Step.Within(path.Child("step"), time.Second, time.Hour),
		a.History.Within(path.Child("history"), 30*a.Step.Duration, 5000*a.Step.Duration),
		Within(path.Child("maxLag"), float64(a.MaxLag), 1, 20),
		OneOf(path.Child("traffic"), a.Traffic, "None", "Traefik", "IngressNginx"))
	for i, text := range a.Templates() {
		if _, err := (QueryFields{}).Expand(text); err != nil {
			errs = append(errs, field.Invalid(path.Child("queries", [...]string{"cpu", "responseTime", "requestRate"}[i]), field.OmitValueType{}, err.Error()))
		}
	}
	return errs
}
