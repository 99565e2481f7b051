package integration

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	"github.com/wattpack/wattpack/test/cluster"
)

func wantRefusal(t *testing.T, options cluster.SchedulerOptions, mentions ...string) {
	t.Helper()
	f := controlPlane.Use(t)
	scheduler := f.StartScheduler(options)
	code, err := scheduler.ExitCode(t.Context())
	f.Must(err)
	if code <= 0 {
		t.Errorf("exit code = %d, want a failure", code)
	}
	wantMention(t, "the output", scheduler.Log(), mentions...)
}

func TestABadFileIsRefusedWithItsFieldPath(t *testing.T) {
	const (
		header  = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
		noLease = "leaderElection: {leaderElect: false}\n"
		ours    = "profiles: [{schedulerName: ours}]"
	)
	score := func(set string) string {
		return noLease + "profiles: [{schedulerName: ours, plugins: {score: " + set + "}}]"
	}
	args := func(name, args string) string {
		return noLease + "profiles: [{schedulerName: ours, plugins: {score: {enabled: [{name: EnergyAwareEATSVM}, {name: DensePackingDPM}]}}," +
			" pluginConfig: [{name: " + name + ", args: " + args + "}]}]"
	}
	for _, test := range []struct {
		name, body string
		mentions   []string
	}{
		{"misspelt plugin", score("{enabled: [{name: VectorBinPackin}]}"), []string{"profiles[0].plugins.score.enabled[0].name", "VectorBinPackin"}},
		{"misspelt disabled plugin", score("{disabled: [{name: ImageLocalty}]}"), []string{"profiles[0].plugins.score.disabled[0].name"}},
		{"misspelt plugin with args", args("EnergyAwareEATSVN", "{}"), []string{"profiles[0].pluginConfig[0].name"}},
		{"misspelt arg", args("EnergyAwareEATSVM", "{objectiv: AddedPower}"), []string{"profiles[0].pluginConfig[0].args", "objectiv"}},
		{"unknown choice", args("EnergyAwareEATSVM", "{objective: Cheapest}"), []string{"profiles[0].pluginConfig[0].args.objective"}},
		{"value out of range", args("DensePackingDPM", "{uptimeWeight: -1}"), []string{"profiles[0].pluginConfig[0].args.uptimeWeight"}},
		{"weight 0", score("{enabled: [{name: VectorBinPacking}, {name: DensePackingDPM, weight: 0}]}"), []string{"profiles[0].plugins.score.enabled[1].weight"}},
		{"negative weight", score("{enabled: [{name: VectorBinPacking, weight: -1}]}"), []string{"profiles[0].plugins.score.enabled[0].weight"}},
		{"the cluster scheduler's name", noLease + "profiles: [{schedulerName: default-scheduler}]", []string{"profiles[0].schedulerName"}},
		{"no name", noLease + "profiles: [{}]", []string{"profiles[0].schedulerName"}},
		{"the cluster scheduler's Lease", "leaderElection: {resourceNamespace: kube-system, resourceName: kube-scheduler}\n" + ours, []string{"leaderElection.resourceName"}},
		{"no Lease name", ours, []string{"leaderElection.resourceName"}},
		{"two mistakes", "profiles: [{}]", []string{"profiles[0].schedulerName", "leaderElection.resourceName"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantRefusal(t, cluster.SchedulerOptions{Config: []byte(header + test.body)}, test.mentions...)
		})
	}
}

func TestAnOlderServerIsRefused(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(version.Info{Major: "1", Minor: "31", GitVersion: "v1.31.9"}); err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := cluster.WriteKubeconfig(kubeconfig, &rest.Config{Host: server.URL}); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, cluster.SchedulerOptions{Kubeconfig: kubeconfig}, "1.31", "1.32")
}

func TestTheSchedulerHoldsItsOwnLeaseUntilStopped(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(unequalFleet()...)
	scheduler := f.RunScheduler(cluster.SchedulerOptions{})
	f.Place(smallPod("proof-of-leadership"))

	held := func() bool {
		lease, err := f.Client.CoordinationV1().Leases(cluster.Namespace).Get(t.Context(), "wattpack-scheduler", metav1.GetOptions{})
		f.Must(err)
		return lease.Spec.HolderIdentity != nil && *lease.Spec.HolderIdentity != ""
	}
	if !held() {
		t.Error("the Lease has no holder while the scheduler runs")
	}
	scheduler.Stop()
	if held() {
		t.Error("the Lease is still held after SIGTERM, so a successor must wait for it to expire")
	}
	if _, err := scheduler.Get(t.Context(), "/readyz"); err == nil {
		t.Error("the scheduler still serves after SIGTERM")
	}
}
