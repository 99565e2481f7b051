package doctor

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
)

// leftovers returns what stays of a Helm release that was in use: the configuration, with the given
// annotations, the controller's last report, and the label on an adopted namespace.
func leftovers(t *testing.T, configAnnotations map[string]string) []runtime.Object {
	t.Helper()
	const settings = `{apiVersion: config.wattpack.io/v1alpha1, kind: WattpackConfiguration,
  telemetry: {metricsAPI: false}, grid: {intensity: {provider: GreatBritain}}}`
	report, err := json.Marshal(apis.PowerReport{Updated: time.Now().Add(-time.Hour)})
	if err != nil {
		t.Fatal(err)
	}
	return []runtime.Object{
		&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{apis.AdoptKey: "true"}}},
		&v1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: apis.Namespace, Name: apis.ConfigMapName, Annotations: configAnnotations},
			Data:       map[string]string{apis.SchedulerFile: string(manifests.SchedulerConfig), apis.WattpackFile: settings},
		},
		&v1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: apis.Namespace, Name: apis.PowerReportName},
			Data:       map[string]string{apis.PowerReportFile: string(report)},
		},
	}
}

func examineObjects(t *testing.T, objects ...runtime.Object) *Report {
	t.Helper()
	cluster := &live.Cluster{Client: fake.NewClientset(objects...)}
	files, err := cluster.Files(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return Examine(t.Context(), Patient{Cluster: cluster, Files: files, Clock: clock.RealClock{}})
}

func TestWhatARemovalLeavesIsNotABrokenInstall(t *testing.T) {
	for name, c := range map[string]struct {
		configAnnotations map[string]string
		wantFix           string
	}{
		"microk8s disable":                      {nil, "microk8s enable wattpack"},
		"helm uninstall with existingConfigMap": {nil, "helm install"},
		"helm uninstall":                        {map[string]string{"meta.helm.sh/release-name": "wattpack"}, "helm install"},
	} {
		t.Run(name, func(t *testing.T) {
			report := examineObjects(t, leftovers(t, c.configAnnotations)...)
			if report.Failures != 1 {
				t.Errorf("there are %d failures, want 1", report.Failures)
			}
			for _, f := range report.Findings {
				saysHowToInstall := f.Message == "Wattpack is not installed" && strings.Contains(f.Fix, c.wantFix)
				if f.Result == Failure && !saysHowToInstall {
					t.Errorf("%s: %s; %s", f.Check, f.Message, f.Fix)
				}
				if strings.Contains(f.Fix, "wattpack-controller") {
					t.Errorf("%s points to a controller that is gone: %s", f.Check, f.Fix)
				}
			}
		})
	}
}

func TestAnInstallThatLostItsDeploymentsIsBroken(t *testing.T) {
	account := &v1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: apis.Namespace, Name: schedulerName}}
	report := examineObjects(t, append(leftovers(t, nil), account)...)
	for _, f := range report.Findings {
		if f.Message == "Deployment "+schedulerName+" is missing" && f.Fix == applyBase {
			return
		}
	}
	t.Errorf("no finding names the missing Deployment: %+v", report.Findings)
}
