package plugins_test

import (
	"encoding/json"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/plugins"
	"github.com/wattpack/wattpack/pkg/plugins/plugintest"
)

// sign encodes a signature as the framework does.
func sign(t *testing.T, plugin fwk.SignPlugin, pod *v1.Pod) string {
	t.Helper()
	fragments, status := plugin.SignPod(t.Context(), pod)
	encoded, err := json.Marshal(fragments)
	if !status.IsSuccess() || err != nil {
		t.Fatalf("%s cannot sign: %v, %v", plugin.Name(), status, err)
	}
	return string(encoded)
}

func TestSignaturesDifferWithAnythingRead(t *testing.T) {
	const base = "cpu=1 memory=1Gi"
	pods := map[string]*v1.Pod{
		"base":           plugintest.Pod(base),
		"no requests":    plugintest.Pod(""),
		"requests of 0":  plugintest.Pod("cpu=0 memory=0"),
		"cpu":            plugintest.Pod("cpu=1001m memory=1Gi"),
		"memory":         plugintest.Pod("cpu=1 memory=1073741825"),
		"storage":        plugintest.Pod(base + " ephemeral-storage=1Gi"),
		"one GPU":        plugintest.Pod(base + " example.com/gpu=1"),
		"two GPUs":       plugintest.Pod(base + " example.com/gpu=2"),
		"another device": plugintest.Pod(base + " example.com/tpu=1"),
		"sidecar":        plugintest.Pod(base, sidecar(base)),
		"init container": plugintest.Pod(base, initContainer("cpu=3")),
		"overhead":       plugintest.Pod(base, overhead("cpu=3")),
		"pod level":      plugintest.Pod(base, podLevel("cpu=5")),
		"annotation":     plugintest.Pod(base, annotated("carbonIntensity=2")),
		"label":          plugintest.Pod(base, labelled("carbonIntensity=3")),
		"MEM_REQ":        plugintest.Pod(base, labelled("MEM_REQ=2")),
		"workload":       plugintest.Pod(base, labelled("wattpack.io/workload=bert")),
		"intensity of 0": plugintest.Pod(base, labelled("carbonIntensity=0")),
		// 1 is not the same as none, because an arg can change the default.
		"intensity of 1": plugintest.Pod(base, labelled("carbonIntensity=1")),
	}
	for _, s := range scorers {
		plugin := plugintest.New[fwk.SignPlugin](t, plugintest.Fleet(), s.name, s.args)
		seen := map[string]string{}
		for name, pod := range pods {
			signature := sign(t, plugin, pod)
			if other, taken := seen[signature]; taken {
				t.Errorf("%s signs %q and %q alike: %s", s.label, name, other, signature)
			}
			seen[signature] = name
		}
	}
}

// One plugin that cannot sign would turn batching off, so this covers the whole registry.
func TestReplicasShareASignature(t *testing.T) {
	replica := func(name string) *v1.Pod {
		pod := plugintest.Pod("cpu=1 example.com/gpu=1 example.com/tpu=1", annotated("carbonIntensity=NaN"), labelled("carbonIntensity=2 pod-name="+name))
		pod.Name, pod.UID = name, types.UID(name)
		return pod
	}
	for _, name := range plugins.Names() {
		plugin := plugintest.New[fwk.SignPlugin](t, plugintest.Fleet(), name, "")
		if a, b := sign(t, plugin, replica("web-0")), sign(t, plugin, replica("web-1")); a != b {
			t.Errorf("%s signs replicas as %s and %s", name, a, b)
		}
	}
}
