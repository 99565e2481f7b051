// Package helm holds the chart to the manifests, and takes it from install to uninstall on real nodes.
package helm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/ledger"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/e2e/standin"
	"github.com/wattpack/wattpack/test/rig"
)

// sleeper is the one node that has power drivers.
const sleeper = "node-3"

func TestMain(m *testing.M) { rig.Main(m) }

// A site is the rig, and a chart that is safe to install on it.
type site struct {
	*rig.Fixture
	t     *testing.T
	chart string
	// unplug makes the sleeper deaf to its magic packet.
	unplug func()
}

// Each stage starts from what the last one left.
func TestInstallSleepAndUninstall(t *testing.T) {
	tool(t, "helm", "helm")
	s := site{Fixture: rig.Use(t), t: t}
	standin.ImportImageWithBusybox(s.Fixture)
	s.chart = s.disarmedChart()
	s.unplug = standin.ActAsHardware(t, s.Fixture, sleeper, &atomic.Int64{})
	for _, stage := range []struct {
		name string
		run  func(site)
	}{
		{"the chart installs, and pods are scheduled", site.install},
		{"an upgrade keeps what others wrote", site.upgrade},
		{"a node sleeps, and doctor passes", site.sleep},
		{"uninstall fails while it stays down", site.failToUninstall},
		{"uninstall wakes it, and keeps the user's data", site.uninstall},
		{"a new install takes up what was kept", site.reinstall},
		{"a failed uninstall can be undone, or forced", site.undoAndForce},
		{"the chart takes over from kustomize", site.takeOver},
		{"wattpack uninstall removes the release", site.removeAll},
	} {
		if !t.Run(stage.name, func(t *testing.T) { stage.run(site{s.In(t), t, s.chart, s.unplug}) }) {
			t.Fatal(s.Kubectl("get", "pods", "-A", "-o", "wide"), s.Kubectl("-n", apis.Namespace, "logs", "--tail=40", "-l", "app.kubernetes.io/part-of=wattpack"))
		}
	}
}

// disarmedChart copies the chart with an agent that is safe to run on the rig.
func (s site) disarmedChart() string {
	dir := filepath.Join(s.t.TempDir(), "wattpack")
	run(s.t, "cp", "-rL", chart, dir)
	standin.DisarmAgent(s.Fixture, dir+"/manifests")
	if standin.IsArmed(helm(s.t, "template", dir, "--values=testdata/values.yaml")) {
		s.t.Fatal("the copy leaves the agent its real powers")
	}
	return dir
}

func (s site) node() *v1.Node {
	node, err := s.Client.CoreV1().Nodes().Get(s.t.Context(), sleeper, metav1.GetOptions{})
	s.Must(err)
	return node
}

func (s site) ours(args ...string) string {
	s.t.Helper()
	return s.Kubectl(append([]string{"-n", apis.Namespace}, args...)...)
}

func (s site) caBundle() string {
	return s.Kubectl("get", "mutatingwebhookconfiguration", "wattpack-adoption", "-o", "jsonpath={.webhooks[0].clientConfig.caBundle}")
}

func (s site) schedule(name string) {
	s.Kubectl("run", name, "--image="+rig.Busybox, "--restart=Never", `--overrides={"spec":{"schedulerName":"wattpack"}}`, "--", "true")
	s.Kubectl("wait", "--for=jsonpath={.status.phase}=Succeeded", "pod/"+name, "--timeout=1m")
	s.Kubectl("delete", "pod", name)
}

func (s site) install() {
	notes := helm(s.t, "install", s.chart, "--create-namespace", "--values=testdata/values.yaml", "--wait")
	wantMention(s.t, notes, "pod-security.kubernetes.io/enforce=restricted", "wattpack uninstall --nodes-only")
	s.Kubectl("apply", "-f", "manifests/base/namespace.yaml")
	s.schedule("first")
	s.Kubectl("apply", "-f", "examples/forecast-scaler.yaml")
}

func (s site) upgrade() {
	s.Eventually("the webhook's certificate", func() bool { return s.caBundle() != "" })
	before := s.caBundle()
	s.ours("scale", "deployment/wattpack-scheduler", "--replicas=0")
	helm(s.t, "upgrade", s.chart, "--values=testdata/values.yaml", "--set=config.power.minOffTime=6s")
	if replicas := s.ours("get", "deployment/wattpack-scheduler", "-o", "jsonpath={.spec.replicas}"); replicas != "0" || s.caBundle() != before {
		s.t.Errorf("the scheduler has %s replicas, want 0; the certificate was kept: %t", replicas, s.caBundle() == before)
	}
	wantMention(s.t, s.ours("get", "configmap", apis.ConfigMapName, "-o", "yaml"), "minOffTime: 6s")
	s.ours("scale", "deployment/wattpack-scheduler", "--replicas=1")
}

func (s site) sleep() {
	s.Kubectl("annotate", "node", sleeper, apis.PowerCurveKey+"=200,300", apis.BootTimeKey+"=20s")
	s.Kubectl("label", "node", sleeper, apis.MaySleepKey+"=true")
	s.Eventually("the trial wake", func() bool { return apis.PowerStatusOf(s.node()).Proven })
	s.Eventually(sleeper+" to sleep", func() bool {
		return apis.PowerStatusOf(s.node()).State == apis.Asleep && !s.Node(sleeper).Running()
	})
	run(s.t, s.Program("wattpack"), "doctor")
}

func (s site) failToUninstall() {
	s.unplug()
	if _, err := tryHelm(s.t, "uninstall"); err == nil {
		s.t.Fatal("Helm went on with a node down")
	}
	wantMention(s.t, s.ours("logs", "job/wattpack-uninstall"), sleeper+": it was not back within", "--no-hooks")
	s.Kubectl("-n", apis.AgentNamespace, "get", "daemonset", apis.AgentName)
	s.schedule("meanwhile")
}

func (s site) uninstall() {
	s.ours("create", "configmap", apis.ModelConfigMapName)
	s.unplug() // which frees the port, also where -run skips the stage before
	standin.ActAsHardware(s.t, s.Fixture, sleeper, &atomic.Int64{})
	helm(s.t, "uninstall")
	if node := s.node(); !apis.IsReady(node) || !s.Node(sleeper).Running() || node.Annotations[apis.PowerStatusKey] != "" {
		s.t.Errorf("%s is not back: %v", sleeper, node.Annotations)
	}
	if taints := s.Kubectl("get", "nodes", "-o", "jsonpath={.items[*].spec.taints}"); strings.Contains(taints, "wattpack") {
		s.t.Errorf("taints are left: %s", taints)
	}
	s.Eventually("the release's objects to go", func() bool {
		kinds := "deployments,daemonsets,jobs,pods,serviceaccounts,roles,clusterroles,clusterrolebindings,mutatingwebhookconfigurations,namespaces"
		left := s.Kubectl("get", kinds, "-A", "-o", "name", "-l", "app.kubernetes.io/part-of=wattpack")
		return strings.TrimSpace(strings.ReplaceAll(left, "namespace/"+apis.Namespace, "")) == ""
	})
	s.wantKept()
	_, err := try(s.t, s.Program("wattpack"), "doctor")
	wantMention(s.t, fmt.Sprint(err), "Wattpack is not installed", "helm")
}

func (s site) wantKept() {
	s.ours("get", "configmap", ledger.ConfigMapName, apis.ModelConfigMapName, apis.ConfigMapName)
	s.Kubectl("get", "forecastscaler", "web")
}

func (s site) reinstall() {
	helm(s.t, "install", chart, "--set=components.autoscaling=true")
	configuration := s.ours("get", "configmap", apis.ConfigMapName, "-o", "jsonpath={.data}")
	// The ConfigMap leaves the release, and must stay.
	helm(s.t, "upgrade", chart, "--set=wakeTimeout=3s,existingConfigMap="+apis.ConfigMapName)
	s.wantKept()
	if s.ours("get", "configmap", apis.ConfigMapName, "-o", "jsonpath={.data}") != configuration {
		s.t.Error("the configuration changed")
	}
}

// undoAndForce has a node with no machine behind it, which nothing can wake.
func (s site) undoAndForce() {
	s.ours("scale", "deployment/wattpack-controller", "--replicas=0")
	dead := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "dead", Annotations: map[string]string{apis.LearnedPowerCurveKey: "40,90"}}}
	_, err := s.Client.CoreV1().Nodes().Create(s.t.Context(), apis.WithPowerStatus(dead, apis.PowerStatus{State: apis.Asleep}), metav1.CreateOptions{})
	s.Must(err)
	_, err = tryHelm(s.t, "upgrade", chart, "--reuse-values")
	wantMention(s.t, fmt.Sprint(err), "node dead sleeps")
	if _, err := tryHelm(s.t, "uninstall"); err == nil {
		s.t.Fatal("Helm went on with a node down")
	}
	helm(s.t, "rollback", "2")
	s.Kubectl("get", "mutatingwebhookconfiguration", "wattpack-adoption")

	helm(s.t, "uninstall", "--no-hooks")
	_, err = try(s.t, s.Program("wattpack"), "doctor")
	wantMention(s.t, fmt.Sprint(err), "untaint dead")
	run(s.t, s.Program("wattpack"), "uninstall", "--nodes-only", "--force", "--yes", "--timeout=3s")
	dead, err = s.Client.CoreV1().Nodes().Get(s.t.Context(), dead.Name, metav1.GetOptions{})
	s.Must(err)
	if apis.HasSleepTaint(dead) || dead.Annotations[apis.LearnedPowerCurveKey] == "" {
		s.t.Errorf("want no taint, and the learned curve; the node has %v and %v", dead.Spec.Taints, dead.Annotations)
	}
	s.Kubectl("delete", "node", dead.Name)
	s.wantKept()
}

// takeOver types the steps in the docs.
func (s site) takeOver() {
	s.Kubectl("apply", "-k", kustomization(s.t, "autoscaling"))
	podTemplates := func() string {
		return s.ours("get", "deployments", "-o", "jsonpath={.items[*].spec.template}")
	}
	before := podTemplates()

	page, err := os.ReadFile(root + "/docs/reference/install.md")
	s.Must(err)
	_, section, _ := strings.Cut(string(page), "## From kustomize to Helm")
	_, section, _ = strings.Cut(section, "```yaml\n")
	values, section, _ := strings.Cut(section, "```")
	_, steps, _ := strings.Cut(section, "\n    ")
	program := tool(s.t, "helm", "helm")
	if !strings.HasPrefix(run(s.t, program, "version", "--short"), "v3") {
		steps = strings.TrimSpace(steps) + " --server-side=false"
	}
	desk := s.t.TempDir()
	run(s.t, "cp", "-rL", root+"/charts", desk)
	s.Must(os.WriteFile(desk+"/values.yaml", []byte(values), 0o600))
	run(s.t, "sh", "-ec", `cd "$1"; PATH=$2:$PATH; `+steps, "sh", desk, filepath.Dir(program))
	if after := podTemplates(); after != before {
		s.t.Errorf("the pods were changed from\n%s\nto\n%s", before, after)
	}

	helm(s.t, "upgrade", chart, "--set=existingConfigMap="+apis.ConfigMapName)
	if strings.Contains(podTemplates(), "--autoscale") {
		s.t.Error("an upgrade cannot change what kubectl wrote")
	}
	s.wantKept()
}

func (s site) removeAll() {
	report := run(s.t, s.Program("wattpack"), "uninstall", "--yes", "--save", filepath.Join(s.t.TempDir(), "backup.yaml"))
	wantMention(s.t, report, "Helm's release wattpack")
	_, err := tryHelm(s.t, "status")
	wantMention(s.t, fmt.Sprint(err), "not found")
}
