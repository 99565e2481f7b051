package telemetry

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/wattpack/wattpack/pkg/apis"
)

func TestMetricsAPIStandsInAndBridgesAGap(t *testing.T) {
	now := time.Now()
	var down atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(w, `{"items": [{"metadata": {"name": "a"}, "timestamp": %q, "usage": {"cpu": "1500m", "memory": "1Gi"}},
			{"metadata": {"name": "stale"}, "timestamp": %q, "usage": {"cpu": "1"}}]}`,
			now.Add(time.Minute).Format(time.RFC3339), now.Add(-time.Hour).Format(time.RFC3339))
	}))
	defer server.Close()
	reader, err := NewReader(apis.DefaultConfiguration().Telemetry,
		Connections{Cluster: discovery.NewDiscoveryClientForConfigOrDie(&rest.Config{Host: server.URL}).RESTClient()})
	if err != nil {
		t.Fatal(err)
	}
	var nodes []*v1.Node
	for _, name := range []string{"a", "stale"} {
		n := &v1.Node{Status: v1.NodeStatus{Capacity: v1.ResourceList{"cpu": resource.MustParse("2"), "memory": resource.MustParse("4Gi")}}}
		n.Name, nodes = name, append(nodes, n)
	}
	s := reader.Read(t.Context(), now, nodes, nil)
	if a := s.Node("a"); a.CPU.Value != 0.75 || a.Memory.Value != 0.25 || a.Origins[CPU].Time.After(now) || s.Node("stale").CPU.Known {
		t.Errorf("got %+v and %+v", a, s.Node("stale"))
	}
	down.Store(true)
	for poll, want := range []bool{true, true, false} {
		if s := reader.Read(t.Context(), now, nodes, nil); s.Node("a").CPU.Known != want || len(s.Faults) != 1 {
			t.Errorf("failed poll %d: got %+v with faults %v", poll+1, s.Node("a").CPU, s.Faults)
		}
	}
}

func TestTLSIsVerifiedAndSecretsComeFromFiles(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"status": "success", "data": {"resultType": "vector", "result": []}}`)
	}))
	defer server.Close()
	ca, token := filepath.Join(t.TempDir(), "ca"), filepath.Join(t.TempDir(), "token")
	for path, data := range map[string][]byte{token: []byte("sesame\n"), ca: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})} {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for settings, want := range map[string]string{
		`{}`: "certificate",
		fmt.Sprintf(`{"tls_config": {"ca_file": %q}}`, ca):                                                   "telemetry.prometheus.http",
		fmt.Sprintf(`{"tls_config": {"ca_file": %q}, "authorization": {"credentials_file": %q}}`, ca, token): "[]",
	} {
		config := apis.DefaultConfiguration().Telemetry
		config.Prometheus = apis.Prometheus{URL: server.URL, HTTP: []byte(settings)}
		reader, err := NewReader(config, Connections{})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(reader.Read(t.Context(), time.Now(), nil, nil).Faults); !strings.Contains(got, want) {
			t.Errorf("%s: faults %s, want %s", settings, got, want)
		}
	}
}
