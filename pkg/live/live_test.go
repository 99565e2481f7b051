package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/test/cluster"
)

const proxied = "/api/v1/namespaces/obs/services/http:prom:9090/proxy"

func TestOnlyServiceAddressesAreProxied(t *testing.T) {
	for address, want := range map[string]string{
		"http://prom.obs.svc:9090":                    proxied,
		"http://prom.obs.svc.cluster.local:9090/sub/": proxied + "/sub",
		"http://prom.obs.svc:9090/../../../secrets":   proxied + "/secrets",
		"https://prom.obs.svc":                        "/api/v1/namespaces/obs/services/https:prom:443/proxy",
		"http://prom.obs.svcs.example":                "",
		"http://prom.example:9090":                    "",
		"":                                            "",
	} {
		if got := proxyPath(address); got != want {
			t.Errorf("%q: got %q, want %q", address, got, want)
		}
	}
}

// measureThrough polls a Service behind a stand-in for the API server, whose real proxy
// refuses endpoints on loopback.
func measureThrough(t *testing.T, service http.HandlerFunc) (*State, Poll) {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"major": "1", "minor": "37"}`) })
	mux.Handle(proxied+"/api/v1/query", service)
	server := httptest.NewServer(mux)
	defer server.Close()
	c, err := Connect(t.Context(), &rest.Config{Host: server.URL, BearerToken: "token"})
	if err != nil {
		t.Fatal(err)
	}
	config := apis.DefaultConfiguration().Telemetry
	config.Prometheus.URL, config.MetricsAPI, config.Timeout = "http://prom.obs.svc:9090", false, apis.For(time.Minute)
	state := newState(nil, nil)
	poll, err := c.Measure(t.Context(), state, config, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return state, poll
}

func TestQueriesGoThroughTheAPIServerWithItsCredentials(t *testing.T) {
	state, poll := measureThrough(t, func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer token" {
			t.Errorf("Authorization is %q", got)
		}
		fmt.Fprint(w, `{"status": "success", "data": {"resultType": "vector", "result": []}}`)
	})
	if !poll.Proxied || len(state.Notes) > 0 {
		t.Errorf("got %+v, %q", poll, state.Notes)
	}
}

func TestARedirectIsNotFollowedAndIsNotedOnce(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	state, _ := measureThrough(t, http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP)
	if len(state.Notes) != 1 || !strings.Contains(state.Notes[0], "every query") {
		t.Errorf("got %q", state.Notes)
	}
}

func TestOnlyALocalFileMayNameThisMachinesFiles(t *testing.T) {
	data := []byte("apiVersion: config.wattpack.io/v1alpha1\nkind: WattpackConfiguration\n" +
		"telemetry: {prometheus: {http: {authorization: {credentials_file: token}}}}")
	for origin, want := range map[Origin]bool{Installed: false, Local: true} {
		settings, err := Files{Wattpack: File{Origin: origin, Data: data}}.Settings()
		if err != nil || (settings.Telemetry.Prometheus.HTTP != nil) != want {
			t.Errorf("origin %d: got %+v, %v", origin, settings, err)
		}
	}
}

func TestStatusPrefersAReadingThenMeasuredLoadThenRequests(t *testing.T) {
	node := func(name string) *v1.Node {
		return cluster.Node(name, "4", "8Gi", cluster.Annotation(apis.PowerCurveKey, "100,200"))
	}
	off := node("d-off")
	off.Status.Conditions = nil
	pod := cluster.Pod("p", "wattpack", "1", "1Gi", cluster.Spec(func(s *v1.PodSpec) { s.NodeName = "c-blind" }))
	state := newState([]*v1.Node{off, node("a-metered"), node("b-loaded"), node("c-blind")}, []*v1.Pod{pod})
	state.Telemetry = telemetry.NewSnapshot(time.Time{}, map[string]*telemetry.Sample{
		"a-metered": {CPU: apis.Known(0.5), Watts: apis.Known(42)},
		"b-loaded":  {CPU: apis.Known(0.5)},
	})
	status := state.Status()
	for i, want := range []apis.Maybe{apis.Known(42), apis.Known(100 + 50), apis.Known(100 + 25), {}} {
		if got := status.Nodes[i]; got.Watts != want {
			t.Errorf("%s draws %v, want %v", got.Name, got.Watts, want)
		}
	}
	if status.Watts != 42+150+125 {
		t.Errorf("the total is %v", status.Watts)
	}
}
