package sleep

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/test/rig"
)

// queryDashboard wants data for every panel, and for every metric that an alert reads.
func (s *site) queryDashboard() {
	// The rig has no Prometheus Operator, so only the dashboard is applied, for uninstall to find.
	rendered := s.Kubectl("kustomize", "--load-restrictor=LoadRestrictionsNone", "test/e2e/sleep/testdata/dashboard")
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		if strings.Contains(document, "grafana_dashboard") {
			s.KubectlWith(rig.Input{Stdin: document}, "apply", "-f", "-")
		}
	}
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	s.Must(json.Unmarshal([]byte(s.Kubectl("-n", "observability", "get", "configmap/wattpack-dashboard", "-o", `jsonpath={.data.wattpack\.json}`)), &dashboard))
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}

	var alerts struct {
		Spec struct {
			Groups []struct{ Rules []struct{ Expr string } }
		}
	}
	text, err := os.ReadFile("../../../manifests/components/dashboard/alerts.yaml")
	s.Must(err)
	s.Must(yaml.Unmarshal(text, &alerts))
	for _, rule := range alerts.Spec.Groups[0].Rules {
		_, err := s.Rig.Query(s.t.Context(), rule.Expr)
		s.Must(err)
		queries = append(queries, regexp.MustCompile(`(wattpack_\w+|(scheduler_\w+|up)\{.*?\})`).FindAllString(rule.Expr, -1)...)
	}
	for _, query := range queries {
		s.Eventually("data for "+query, func() bool {
			vector, err := s.Rig.Query(s.t.Context(), query)
			s.Must(err)
			return len(vector) > 0
		})
	}
	s.t.Logf("%d queries have data", len(queries))
}

// applyExamples has the API server check the docs' manifests, and runs the Job.
func (s *site) applyExamples() {
	s.Kubectl("apply", "--dry-run=server", "-f", "examples")
	s.Kubectl("apply", "-f", "examples/deadline-job.yaml")
	s.Kubectl("wait", "--for=condition=Complete", "--timeout=2m", "job/thumbnails")
	s.Kubectl("delete", "job/thumbnails")
}
