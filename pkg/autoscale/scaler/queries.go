package scaler

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
)

// A source is what a history was read from. A change of it starts the history afresh.
type source struct {
	// prometheus is its address, and the labels that pick this cluster there.
	prometheus string
	// templates are for CPU, response time and request rate.
	templates [3]string
	fields    apis.QueryFields
	// cadvisor says that CPU is read by the built-in query.
	cadvisor     bool
	step, window time.Duration
	samples      int
}

func sourceOf(object *v1alpha1.ForecastScaler, config *apis.Configuration) source {
	target := object.Spec.ScaleTargetRef
	service := cmp.Or(object.Spec.Service, target.Name)
	window := config.Telemetry.Window.Duration
	return source{
		prometheus: fmt.Sprint(config.Telemetry.Prometheus.URL, config.Telemetry.Prometheus.Labels),
		templates:  config.Autoscaling.Templates(),
		fields: apis.QueryFields{
			Namespace: strconv.Quote(object.Namespace), Name: strconv.Quote(target.Name), Service: strconv.Quote(service),
			Pods:            strconv.Quote(podPattern(target)),
			TraefikServices: strconv.Quote(traefikPattern(object.Namespace, service)),
			Window:          model.Duration(window).String(),
		},
		cadvisor: config.Autoscaling.Queries.CPU == "",
		step:     config.Autoscaling.Step.Duration,
		window:   window,
		samples:  config.Autoscaling.Samples(),
	}
}

// queries returns the templates, filled in for all of the target's pods.
func (s source) queries() ([]string, error) {
	var queries []string
	for _, template := range s.templates {
		query, err := s.fields.Expand(template)
		if err != nil {
			return nil, err
		}
		queries = append(queries, query)
	}
	return queries, nil
}

// cpuOf returns the query for the cores that some of the pods use.
func (s source) cpuOf(pods string) (string, error) {
	s.fields.Pods = strconv.Quote(pods)
	return s.fields.Expand(s.templates[0])
}

// containers selects cAdvisor's CPU counters, for a quoted pattern of pods.
func (s source) containers(pods string) string {
	return fmt.Sprintf(`container_cpu_usage_seconds_total{namespace=%s,pod=~%s,container!="",container!="POD"}`, s.fields.Namespace, pods)
}

// countOf returns the query for how many of some pods have a CPU rate.
func (s source) countOf(pods string) string {
	return fmt.Sprintf("count(count by (pod) (rate(%s[%s])))", s.containers(strconv.Quote(pods)), s.fields.Window)
}

// pastDemand returns the query for CPU demand at times of which only Prometheus knows the pods.
// That is their total use, but no more than a settled pod's mean use for each pod that served.
// A pod serves once its containers are startUp old, unless kube-state-metrics says that it is not
// Ready. It has settled a window later.
func (s source) pastDemand(startUp time.Duration) string {
	counters := s.containers(s.fields.Pods)
	window := s.fields.Window
	use := fmt.Sprintf("sum by (pod) (max by (pod, container) (rate(%s[%s])))", counters, window)
	ready := fmt.Sprintf(`kube_pod_status_ready{namespace=%s,pod=~%s,condition="true"}`, s.fields.Namespace, s.fields.Pods)
	// A restarted container is a new series, or a reset where the scrape drops its id.
	startedWithin := func(age time.Duration) string {
		return fmt.Sprintf("((rate(%[1]s[%[2]s]) unless count_over_time(%[1]s[%[2]s] offset %[3]s)) or resets(%[1]s[%[3]s]) > 0)", counters, window, model.Duration(age))
	}
	serving := fmt.Sprintf("%s unless on (pod) %s unless on (pod) %s == 0", use, startedWithin(startUp), ready)
	settled := fmt.Sprintf("%s unless on (pod) %s unless on (pod) min_over_time(%s[%s]) == 0", use, startedWithin(startUp+s.window), ready, window)
	most := fmt.Sprintf("avg(%s) * avg_over_time(count(%s)[%s:%s])", settled, serving, window, model.Duration(s.window/4))
	return fmt.Sprintf("(sum(%s) < %[2]s) or %[2]s", use, most)
}

// traefikPattern matches the names that Traefik's providers give a Service.
func traefikPattern(namespace, service string) string {
	const port = "-([0-9]+|https?|web)"
	namespace = regexp.QuoteMeta(namespace)
	service = regexp.QuoteMeta(service)
	ingress := namespace + "-" + service + port + "@kubernetes.*"
	gateway := namespace + "-" + service + "-(http|grpc)-[0-9]+@kubernetesgateway"
	// The Ingress's name comes first here. Charts name it as they do the Service.
	nginx := namespace + "-" + service + "(-ingress)?-" + service + port + "@kubernetesingressnginx"
	// An IngressRoute with one Service lends it its own name, and a hash of the rule.
	route := namespace + "-" + service + "-[0-9a-f]{20}@kubernetescrd"
	return ingress + "|" + gateway + "|" + nginx + "|" + route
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
