package rig

import (
	"encoding/json"
	"net"
	"os"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/atomicfile"
	"github.com/wattpack/wattpack/test/cluster"
)

// ScrapePods has Prometheus scrape a port of these pods every second, in place of any before, and
// label their series with namespace and pod. It takes up to ten seconds to begin. Debian's
// Prometheus is built without Kubernetes discovery, so call it again when the pods change.
func (r *Rig) ScrapePods(pods []v1.Pod, port int) error {
	groups := []map[string]any{}
	for _, pod := range pods {
		if pod.Status.PodIP != "" {
			groups = append(groups, map[string]any{
				"targets": []string{net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(port))},
				"labels":  map[string]string{"namespace": pod.Namespace, "pod": pod.Name},
			})
		}
	}
	return r.setTargets("pods", groups)
}

// ScrapeWattpack has Prometheus scrape the scheduler's and the controller's pods, under the jobs
// that the monitoring component gives them. Call it again when the pods change.
func (f *Fixture) ScrapeWattpack() {
	f.t.Helper()
	r := f.Rig
	if _, err := os.Stat(r.path("metrics.token")); err != nil {
		f.Kubectl("create", "clusterrolebinding", "prometheus", "--clusterrole=system:monitoring", "--serviceaccount=observability:default")
		f.Must(write(r.path("metrics.token"), strings.TrimSpace(f.Kubectl("-n", "observability", "create", "token", "default", "--duration=24h"))))
	}
	pods, err := f.Client.CoreV1().Pods(cluster.Namespace).List(f.t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Running"})
	f.Must(err)
	var groups []map[string]any
	for _, pod := range pods.Items {
		job, scheme, port := pod.Labels["app.kubernetes.io/name"], "http", "8080"
		if job == "wattpack-scheduler" {
			scheme, port = "https", "10259"
		}
		groups = append(groups, map[string]any{
			"targets": []string{net.JoinHostPort(pod.Status.PodIP, port)}, "labels": map[string]string{"job": job, "pod": pod.Name, "__scheme__": scheme},
		})
	}
	f.Must(r.setTargets("wattpack", groups))
}

// setTargets replaces a job's targets in one step.
func (r *Rig) setTargets(job string, groups []map[string]any) error {
	text, err := json.Marshal(groups)
	if err != nil {
		return err
	}
	return atomicfile.Write(r.path(job+".json"), text, 0o600)
}
