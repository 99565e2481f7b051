package deploy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/estimate"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/rig"
)

const (
	// shop is the namespace that is adopted, and sleeper the worker that has power drivers.
	shop    = "shop"
	sleeper = "node-3"
	// workloads are all those of the shop.
	workloads = "deployments,statefulsets"
	testdata  = "test/e2e/deploy/testdata/"
)

// An owner has stock workloads, and edits none of their manifests.
func TestAdoptingStockWorkloads(t *testing.T) {
	u := newUser(t)
	hypervisor := u.ActAsHypervisor(sleeper)
	var promised estimate.Outcome
	u.inStages(t,
		stage{"the stock scheduler spreads the shop", (*user).openShop},
		stage{"estimate names the worker before the install", func(u *user) { promised = u.estimateShop() }},
		stage{"install", func(u *user) { u.installWithPower(hypervisor) }},
		stage{"adopting it lets a worker sleep", (*user).adoptShop},
		stage{"the estimate was right", func(u *user) { u.wantAsEstimated(promised) }},
		stage{"it sleeps after a Job and a rollout", (*user).rollOutWhileAwake},
		stage{"it sleeps beside a frequent CronJob", (*user).pingWhileAwake},
		stage{"pods run without our scheduler", (*user).loseScheduler},
		stage{"pods run after uninstall", (*user).uninstallAdopted},
	)
}

func (u *user) installWithPower(hypervisor string) {
	// The addon cannot take the agent's powers over this machine, so this test is the one that installs by kustomize.
	u.Follow("docs/reference/install.md", "With kustomize")
	rendered := u.Kubectl("kustomize", "--load-restrictor=LoadRestrictionsNone", testdata+"power")
	if strings.Contains(rendered, "--power-off-by-systemd") || strings.Contains(rendered, "--cpufreq-dir") {
		u.t.Fatal("the overlay leaves the agent its real powers")
	}
	u.KubectlWith(rig.Input{Stdin: rendered}, "apply", "-f", "-")
	settings, err := os.ReadFile(filepath.Join(u.Root, testdata, "power/wattpack.yaml"))
	u.Must(err)
	patch, err := json.Marshal(v1.ConfigMap{Data: map[string]string{"wattpack.yaml": strings.ReplaceAll(string(settings), "HYPERVISOR", hypervisor)}})
	u.Must(err)
	u.Kubectl("-n", apis.Namespace, "patch", "configmap", apis.ConfigMapName, "-p", string(patch))
	u.Kubectl("-n", apis.Namespace, "rollout", "status", "deployment", "--timeout=3m")
	u.Kubectl("-n", apis.AgentNamespace, "rollout", "status", "daemonset", "--timeout=3m")
	u.Kubectl("annotate", "--overwrite", "nodes", "--all", apis.PowerCurveKey+"="+shopCurve)
	u.Kubectl("annotate", "node", sleeper, apis.BootTimeKey+"=20s")
	u.Eventually("status to say what would free the node", func() bool {
		return strings.Contains(u.Type("wattpack status"), "wattpack adopt "+shop)
	})
}

// openShop makes sure that the chart's pod is among those that must move.
func (u *user) openShop() {
	u.Kubectl("create", "namespace", shop)
	u.Kubectl("cordon", "node-1", "node-2")
	u.helm("install")
	u.Kubectl("uncordon", "node-1", "node-2")
	u.Kubectl("-n", shop, "apply", "-f", testdata+"shop.yaml")
	u.awaitShop()
	if len(u.shopPodsOn(sleeper)) < 2 || len(u.shopPodsOn("node-2")) == 0 {
		u.t.Fatal("the pods are not spread")
	}
	u.Kubectl("label", "node", sleeper, apis.MaySleepKey+"=true")
}

func (u *user) adoptShop() {
	specs := func() string {
		return u.Kubectl("-n", shop, "get", workloads, "-o", "jsonpath={.items[*].metadata.generation}")
	}
	before := specs()
	stopCalling := u.callThroughout("http://" + u.Kubectl("-n", shop, "get", "service", "wiki", "-o", "jsonpath={.spec.clusterIP}"))
	u.WantMention("adopt", u.Type("yes | wattpack adopt "+shop+" 2>&1"), "wiki", "dashboards", "reconciler")
	u.AwaitSleep(sleeper)
	stopCalling()
	u.awaitShop()
	if after := specs(); after != before {
		u.t.Errorf("the workloads' generations went from %s to %s", before, after)
	}
	if left := u.pods(shop, apis.MovingKey); len(left) > 0 {
		u.t.Errorf("%s is still moving", left[0].Name)
	}
	u.WantMention("doctor", u.Type("wattpack doctor"), "0 failures")
}

// The rollout comes while the node is up and nearly empty, where the stock scheduler would put the new pods.
func (u *user) rollOutWhileAwake() {
	u.whileAJobRuns(func() {
		u.helm("upgrade --set page=second")
		u.Kubectl("-n", shop, "rollout", "restart", workloads)
		u.awaitShop()
		for _, pod := range u.shopPodsOn("") {
			if pod.Spec.SchedulerName != "wattpack" {
				u.t.Errorf("%s names %s", pod.Name, pod.Spec.SchedulerName)
			}
		}
	})
	u.AwaitSleep(sleeper)
}

// One CronJob is adopted, and the other is left to the stock scheduler.
func (u *user) pingWhileAwake() {
	namespaces := []string{shop, metav1.NamespaceDefault}
	u.whileAJobRuns(func() {
		for _, namespace := range namespaces {
			u.Kubectl("-n", namespace, "apply", "-f", testdata+"ping.yaml")
		}
		u.Eventually("both CronJobs to run", func() bool {
			pings := u.pods(metav1.NamespaceAll, "app=ping")
			return len(pings) >= len(namespaces) && !slices.ContainsFunc(pings, func(p v1.Pod) bool { return p.Spec.NodeName == "" })
		})
	})
	u.AwaitSleep(sleeper)
	for _, pod := range u.pods(metav1.NamespaceAll, "app=ping") {
		if pod.Spec.NodeName == sleeper {
			u.t.Errorf("%s/%s ran on %s", pod.Namespace, pod.Name, sleeper)
		}
	}
	for _, namespace := range namespaces {
		u.Kubectl("-n", namespace, "delete", "-f", testdata+"ping.yaml")
	}
}

func (u *user) loseScheduler() {
	u.Kubectl("-n", apis.Namespace, "scale", "deployment/"+cluster.SchedulerName, "--replicas=0")
	u.Eventually("the scheduler to end", func() bool { return len(u.pods(apis.Namespace, schedulers)) == 0 })
	u.Kubectl("-n", shop, "rollout", "restart", "deployment/frontend")
	u.awaitShop()
	u.Kubectl("-n", apis.Namespace, "scale", "deployment/"+cluster.SchedulerName, "--replicas=1")
	u.Eventually("pods to be adopted again", func() bool {
		return u.Kubectl("-n", shop, "run", "probe", "--image", rig.Busybox, "--dry-run=server", "-o", "jsonpath={.spec.schedulerName}") == "wattpack"
	})
}

func (u *user) uninstallAdopted() {
	u.Type("wattpack uninstall --yes --save -")
	u.Kubectl("-n", shop, "rollout", "restart", workloads)
	u.awaitShop()
	if taints := u.Kubectl("get", "nodes", "-o", "jsonpath={.items[*].spec.taints}"); strings.Contains(taints, "wattpack") {
		u.t.Errorf("the nodes keep %s", taints)
	}
	// What the owner added is theirs to remove.
	u.Kubectl("delete", "namespace", shop)
	u.Kubectl("label", "node", sleeper, apis.MaySleepKey+"-")
	u.Kubectl("annotate", "nodes", "--all", apis.PowerCurveKey+"-", apis.BootTimeKey+"-")
}

func (u *user) helm(command string) {
	u.t.Helper()
	u.Type("helm " + command + ` wiki "$REPOSITORY/` + testdata + `wiki" -n ` + shop + ` --kubeconfig "$RIG_KUBECONFIG" --wait --timeout 3m`)
}

// whileAJobRuns has a Job wake the sleeper, and hold it until do returns.
func (u *user) whileAJobRuns(do func()) {
	u.Kubectl("-n", shop, "apply", "-f", testdata+"render.yaml")
	u.Kubectl("-n", shop, "wait", "job/render", "--for=jsonpath={.status.ready}=1", "--timeout=3m")
	do()
	_, _ = u.TryKubectl(rig.Input{}, "-n", shop, "exec", "job/render", "--", "touch", "/tmp/done") // the container may end first
	u.Kubectl("-n", shop, "wait", "job/render", "--for=condition=Complete", "--timeout=2m")
	u.Kubectl("-n", shop, "delete", "job/render")
}

func (u *user) awaitShop() {
	u.t.Helper()
	u.Kubectl("-n", shop, "rollout", "status", workloads, "--timeout=3m")
}

// shopPodsOn returns the workloads' pods on a node, or with "" on any.
func (u *user) shopPodsOn(node string) []v1.Pod {
	return slices.DeleteFunc(u.pods(shop, "!job-name"), func(pod v1.Pod) bool {
		return pod.DeletionTimestamp != nil || (node != "" && pod.Spec.NodeName != node)
	})
}
