package integration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/doctor"
	"github.com/wattpack/wattpack/test/cluster"
)

const doctorController = "wattpack-controller"

// doctorsPatient adds nodes and, in place of a kubelet, a Ready pod for each program. The
// named Leases are held for an hour.
func doctorsPatient(t *testing.T, leases ...string) *cluster.Fixture {
	f := controlPlane.Use(t)
	for _, node := range append(unequalFleet(), cluster.Node("plain", "4", "8Gi")) {
		node.Status.Images = []v1.ContainerImage{{Names: []string{"localhost/wattpack:" + manifests.Version()}}}
		f.AddNodes(node)
	}
	for _, name := range []string{cluster.SchedulerName, doctorController} {
		deployment, err := f.Client.AppsV1().Deployments(cluster.Namespace).Get(t.Context(), name, metav1.GetOptions{})
		f.Must(err)
		pod := &v1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
		pod.Name, pod.Namespace, pod.Spec.NodeName = name, cluster.Namespace, "frugal"
		pod = f.Create(pod)
		pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionTrue}}
		_, err = f.Client.CoreV1().Pods(cluster.Namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
		f.Must(err)
	}
	for _, name := range leases {
		_, err := f.Client.CoordinationV1().Leases(cluster.Namespace).Create(t.Context(), &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &name, LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro())},
		}, metav1.CreateOptions{})
		f.Must(err)
	}
	return f
}

// wantFinding waits for a finding, since the authorizer learns of an edit a little later.
func wantFinding(t *testing.T, f *cluster.Fixture, check string, result doctor.Result, mention string) {
	t.Helper()
	var report doctor.Report
	var status int
	err := cluster.Wait(t.Context(), fmt.Sprintf("%s of %s with %q", result, check, mention), func(context.Context) (bool, error) {
		report, status = decodeCLI[doctor.Report](t, f, "doctor")
		return slices.ContainsFunc(report.Findings, func(got doctor.Finding) bool {
			return got.Check == check && got.Result == result && strings.Contains(fmt.Sprint(got), mention)
		}) && (report.Failures > 0) == (result == doctor.Failure), nil
	})
	if err != nil || (status == 1) != (result == doctor.Failure) {
		t.Fatalf("%v; exit status %d: %+v", err, status, report)
	}
	for _, got := range report.Findings {
		if got.Result != doctor.OK && got.Fix == "" {
			t.Errorf("no fix for %+v", got)
		}
	}
}

func TestDoctorPassesAHealthyInstallWithWarnings(t *testing.T) {
	f := doctorsPatient(t, doctorController)
	wantFinding(t, f, "leases", doctor.Failure, "nothing holds Lease wattpack-scheduler")
	f.RunScheduler(cluster.SchedulerOptions{})
	wantFinding(t, f, "leases", doctor.OK, "wattpack-scheduler is held")

	output, _ := runCLI(t, f, "doctor")
	t.Log("\n" + output)
	wantMention(t, "doctor", output, "generic power curve stands in on plain", "0 failures, 4 warnings.")
}

// A doctorFault is a merge patch that breaks an install, and one that mends it.
type doctorFault struct {
	check      string
	result     doctor.Result
	mention    string
	path       string
	harm, mend string
}

func doctorFaults() []doctorFault {
	const ours = "/namespaces/" + cluster.Namespace
	const configMap = "/api/v1" + ours + "/configmaps/wattpack-config"
	file := func(name, content string) string { return fmt.Sprintf(`{"data": {%q: %q}}`, name, content) }
	renewed := func(ago time.Duration) string {
		return fmt.Sprintf(`{"spec": {"renewTime": %q}}`, time.Now().Add(-ago).UTC().Format(metav1.RFC3339Micro))
	}
	scheduler, settings := string(manifests.SchedulerConfig), string(manifests.WattpackConfig)
	return []doctorFault{
		{"rbac", doctor.Failure, "create pods/binding", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/wattpack-scheduler",
			`{"subjects": []}`, `{"subjects": [{"kind": "ServiceAccount", "name": "wattpack-scheduler", "namespace": "wattpack-system"}]}`},
		{"leases", doctor.Failure, "last renewed", "/apis/coordination.k8s.io/v1" + ours + "/leases/wattpack-controller", renewed(2 * time.Hour), renewed(0)},
		{"install", doctor.Failure, "microk8s images import", "/api/v1" + ours + "/pods/wattpack-scheduler/status",
			`{"status": {"conditions": [], "containerStatuses": [{"name": "scheduler", "state": {"waiting": {"reason": "ErrImagePull"}}}]}}`,
			`{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`},
		{"configuration", doctor.Failure, "no such plugin", configMap,
			file("scheduler.yaml", strings.Replace(scheduler, "VectorBinPacking", "VectorPacking", 1)), file("scheduler.yaml", scheduler)},
		{"prometheus", doctor.Failure, "not found", configMap,
			file("wattpack.yaml", strings.Replace(settings, ".observability.svc", ".default.svc", 1)), file("wattpack.yaml", settings)},
		{"annotations", doctor.Failure, "NaN", "/api/v1/nodes/plain",
			`{"metadata": {"annotations": {"greenFactor": "NaN"}}}`, `{"metadata": {"annotations": null}}`},
		{"architectures", doctor.Warning, "Pod default/web", "/api/v1/nodes/plain",
			`{"metadata": {"labels": {"kubernetes.io/arch": "arm64"}}}`, `{"metadata": {"labels": {"kubernetes.io/arch": "amd64"}}}`},
		{"images", doctor.Warning, "is not on plain", "/api/v1/nodes/plain/status",
			`{"status": {"images": [{"names": ["busybox"]}]}}`, `{"status": {"images": [{"names": ["localhost/wattpack:` + manifests.Version() + `"]}]}}`},
	}
}

func TestDoctorFindsEachFaultAndPassesOnceItIsMended(t *testing.T) {
	f := doctorsPatient(t, cluster.SchedulerName, doctorController)
	f.Create(smallPod("web"))
	patch := func(path, body string) {
		f.Must(f.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath(path).Body([]byte(body)).Do(context.Background()).Error())
	}
	for _, fault := range doctorFaults() {
		t.Run(fault.check, func(t *testing.T) {
			patch(fault.path, fault.harm)
			defer patch(fault.path, fault.mend)
			wantFinding(t, f, fault.check, fault.result, fault.mention)
		})
		wantFinding(t, f, "cluster", doctor.OK, "supported")
	}
	f.Create(cluster.Pod("typo", "watpack", "1", "1Gi"))
	wantFinding(t, f, "profiles", doctor.Failure, `default/typo names "watpack"`)
}
