// Package plugintest runs Wattpack's plugins on hand-made nodes and pods, for tests.
package plugintest

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/plugins"
)

// T is what the testing and rapid packages have in common.
type T interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

// Now is the time on the clock of a Fleet.
var Now = time.Date(2025, time.June, 1, 12, 0, 0, 0, time.UTC)

// Fleet returns a fleet whose clock stands at Now.
func Fleet() *fleet.Fleet { return fleet.New(clocktesting.NewFakePassiveClock(Now)) }

// New makes a plugin through the registry. args is YAML, or empty for none.
func New[P fwk.Plugin](t T, f *fleet.Fleet, name, args string) P {
	t.Helper()
	var object runtime.Object
	if args != "" {
		raw, err := yaml.YAMLToJSON([]byte(args))
		if err != nil {
			t.Fatalf("args %s: %v", args, err)
		}
		object = &runtime.Unknown{Raw: raw}
	}
	plugin, err := plugins.Registry(f)[name](t.Context(), object, nil)
	if err != nil {
		t.Fatalf("making %s: %v", name, err)
	}
	return plugin.(P)
}

// Infos returns nodes as the scheduler sees them, named node-0, node-1 and so on.
func Infos(nodes ...Node) []fwk.NodeInfo {
	infos := make([]fwk.NodeInfo, len(nodes))
	for i, n := range nodes {
		node := n.DeepCopy()
		node.Name = fmt.Sprintf("node-%d", i)
		infos[i] = framework.NewNodeInfo(n.Pods...)
		infos[i].SetNode(node)
	}
	return infos
}

// Scores runs one cycle without PreScore, and returns each node's normalised score.
func Scores(t T, plugin fwk.ScorePlugin, pod *v1.Pod, infos []fwk.NodeInfo) []int64 {
	t.Helper()
	state := framework.NewCycleState()
	list := make(fwk.NodeScoreList, len(infos))
	for i, info := range infos {
		score, status := plugin.Score(t.Context(), state, pod, info)
		if !status.IsSuccess() {
			t.Fatalf("%s.Score: %v", plugin.Name(), status)
		}
		list[i] = fwk.NodeScore{Name: info.Node().Name, Score: score}
	}
	if extensions := plugin.ScoreExtensions(); extensions != nil {
		if status := extensions.NormalizeScore(t.Context(), state, pod, list); !status.IsSuccess() {
			t.Fatalf("%s.NormalizeScore: %v", plugin.Name(), status)
		}
	}
	scores := make([]int64, len(list))
	for i, s := range list {
		scores[i] = s.Score
	}
	return scores
}
