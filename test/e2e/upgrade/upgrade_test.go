// Package upgrade takes the last release, built from history, to this tree on real nodes, by typing the steps of docs/guides/upgrade.md.
package upgrade

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/e2e/owner"
	"github.com/wattpack/wattpack/test/e2e/standin"
)

const (
	guide = "docs/guides/upgrade.md"
	// sleeper is the node that the deploy package's settings give drivers, and that its Job needs.
	sleeper  = "node-3"
	settings = "test/e2e/deploy/testdata/power/wattpack.yaml"
	job      = "test/e2e/deploy/testdata/render.yaml"
)

type site struct {
	*owner.Owner
	t *testing.T
}

func TestUpgradingTheLastReleaseWhileANodeSleeps(t *testing.T) {
	s := &site{Owner: owner.New(t), t: t}
	s.installRelease()
	s.useRelease()
	s.AwaitSleep(sleeper)
	belongings := s.belongings()
	oldImages := s.runningImages()

	s.upgrade()

	s.Eventually("every program to run the new image", func() bool {
		return !slices.ContainsFunc(s.runningImages(), func(id string) bool { return slices.Contains(oldImages, id) })
	})
	now := s.belongings()
	for _, what := range slices.Sorted(maps.Keys(belongings)) {
		if now[what] != belongings[what] {
			t.Errorf("%s went from\n%s\nto\n%s", what, belongings[what], now[what])
		}
	}
	s.WantMention("doctor", s.Type("wattpack doctor"), "0 failures")
	s.WantMention("explain", s.Type("wattpack explain -f resnet.yaml"), "QPS", "resnet")

	s.AwaitSleep(sleeper)
	s.Kubectl("apply", "-f", job)
	s.Kubectl("wait", "job/render", "--for=jsonpath={.status.ready}=1", "--timeout=3m")
}

func (s *site) installRelease() {
	s.Type("cp -R '" + release + "/manifests' released-manifests")
	s.chooseComponents("released-manifests")
	s.Type("microk8s images import < '" + release + "'/dist/wattpack-*-image.tar")
	s.Type("microk8s kubectl apply -k released-manifests")
	s.Kubectl("-n", apis.Namespace, "rollout", "status", "deployment", "--timeout=3m")
	s.Kubectl("-n", apis.AgentNamespace, "rollout", "status", "daemonset", "--timeout=3m")
	s.Type("microk8s config > kubeconfig && export KUBECONFIG=$PWD/kubeconfig")
}

// chooseComponents edits a copy of the manifests as their owner would, and takes the agent's powers over this machine.
func (s *site) chooseComponents(manifests string) {
	kustomization := manifests + "/base/kustomization.yaml"
	s.Type(`sed -i -E 's,# (- ../components/(power|autoscaling)),\1,' ` + kustomization)
	s.Type(`cat "$REPOSITORY/test/e2e/upgrade/testdata/harmless-agent.yaml" >> ` + kustomization)
	rendered := s.Kubectl("kustomize", filepath.Join(s.Home, manifests))
	if standin.IsArmed(rendered) {
		s.t.Fatal("the patch leaves the agent its real powers")
	}
}

// useRelease leaves all that an owner could lose, with the release's own command.
func (s *site) useRelease() {
	s.Kubectl("annotate", "nodes", "--all", apis.PowerCurveKey+"=100,120,140")
	s.Kubectl("annotate", "node", sleeper, apis.BootTimeKey+"=20s")
	s.Kubectl("label", "nodes", "--all", v1.LabelInstanceTypeStable+"=frugal") // a device of the samples
	s.Type(filepath.Join(release, "dist/linux", runtime.GOARCH, "wattpack") +
		` qps train --samples "$REPOSITORY/pkg/cli/testdata/samples.csv" --out model.json --apply`)
	s.Type("sed 's/workload: dense/workload: resnet/' examples/inference-job.yaml > resnet.yaml")

	// No pod starts on a cordoned node, so the upgrade is all that could move these.
	s.Kubectl("cordon", sleeper)
	s.Type("sed 's/amd64/" + runtime.GOARCH + "/' examples/web.yaml | microk8s kubectl apply -f - -f examples/forecast-scaler.yaml")
	s.Kubectl("rollout", "status", "deployment/web", "--timeout=2m")
	s.Kubectl("uncordon", sleeper)

	text, err := os.ReadFile(filepath.Join(s.Root, settings))
	s.Must(err)
	patch, err := json.Marshal(v1.ConfigMap{Data: map[string]string{
		apis.WattpackFile: strings.ReplaceAll(string(text), "HYPERVISOR", s.ActAsHypervisor(sleeper)),
	}})
	s.Must(err)
	s.Kubectl("-n", apis.Namespace, "patch", "configmap", apis.ConfigMapName, "-p", string(patch))
	s.Edit(`/- name: VectorBinPacking$/{n;s/weight: 1$/weight: 7/}`)
	s.Kubectl("label", "node", sleeper, apis.MaySleepKey+"=true")
}

func (s *site) upgrade() {
	s.chooseComponents("manifests")
	s.EditWith(`s/mode: Active/mode: Observe/`)
	s.Follow(guide, "From the first release")
	s.Follow(guide, "1. Give every node the image")
	s.Follow(guide, "Replace a kustomize install")
	s.Follow(guide, "3. Restart and check")
	s.Edit(`s/mode: Observe/mode: Active/`)
	s.Follow(guide, "4. Let nodes sleep again")
}

// belongings describes each thing that an upgrade must leave as it is.
func (s *site) belongings() map[string]string {
	node, err := s.Client.CoreV1().Nodes().Get(s.t.Context(), sleeper, metav1.GetOptions{})
	s.Must(err)
	if !apis.PowerStatusOf(node).Proven {
		s.t.Errorf("%s is not known to wake", sleeper)
	}
	belongings := s.Configuration()
	belongings["the model"] = s.Kubectl("-n", apis.Namespace, "get", "configmap", apis.ModelConfigMapName, "-o", "jsonpath={.data}")
	belongings["the ForecastScaler"] = s.Kubectl("get", "forecastscaler", "web", "-o", "jsonpath={.metadata.uid} {.spec}")
	belongings["the workload's pods"] = s.Kubectl("get", "pods", "-l", "app=web", "-o", "jsonpath={.items[*].metadata.uid}")
	belongings["the curve"] = node.Annotations[apis.PowerCurveKey]
	for what, description := range belongings {
		if description == "" {
			s.t.Errorf("%s is missing", what)
		}
	}
	return belongings
}

// runningImages returns the ID of each of our containers' images. The two versions may share a tag.
func (s *site) runningImages() []string {
	return strings.Fields(s.Kubectl("get", "pods", "-A", "-l", "app.kubernetes.io/part-of=wattpack",
		"-o", "jsonpath={.items[*].status.containerStatuses[*].imageID}"))
}
