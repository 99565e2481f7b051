package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/test/cluster"
)

// tornPod shows which weights are in force. As shipped, its preference takes it to "hungry".
// With NodeAffinity at 1, energy takes it to "frugal".
func tornPod(name string) *v1.Pod {
	return cluster.Pod(name, "wattpack", "10m", "8Mi", preferNode("hungry"))
}

// withAffinityWeight returns the shipped file with the wattpack profile's NodeAffinity weight
// changed, and that field's path.
func withAffinityWeight(t *testing.T, weight int32) (content []byte, path string) {
	t.Helper()
	content, err := cluster.EditedConfig(func(config *configv1.KubeSchedulerConfiguration) {
		enabled := config.Profiles[0].Plugins.Score.Enabled
		i := slices.IndexFunc(enabled, func(plugin configv1.Plugin) bool { return plugin.Name == "NodeAffinity" })
		if i < 0 {
			t.Fatal("the first shipped profile does not list NodeAffinity under score")
		}
		enabled[i].Weight = &weight
		path = fmt.Sprintf("profiles[0].plugins.score.enabled[%d].weight", i)
	})
	if err != nil {
		t.Fatal(err)
	}
	return content, path
}

func waitForRejectedMetric(t *testing.T, f *cluster.Fixture, scheduler *cluster.Scheduler, value int) {
	t.Helper()
	sample := fmt.Sprintf(`wattpack_config_rejected{file="scheduler.yaml"} %d`, value)
	f.Eventually(sample, func() bool {
		metrics, err := scheduler.Get(t.Context(), "/metrics")
		return err == nil && slices.Contains(strings.Split(metrics, "\n"), sample)
	})
}

func TestAWeightEditTakesEffectAndLosesNoPod(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(unequalFleet()...)
	scheduler := f.RunScheduler(cluster.SchedulerOptions{Config: manifests.SchedulerConfig})
	f.WaitForEvent(cluster.SchedulerPod, "ConfigurationLoaded")
	wantPlaced(t, f, tornPod("before"), "hungry")

	edited, _ := withAffinityWeight(t, 1)
	f.Must(scheduler.WriteConfig(edited))
	created := 1
	f.Eventually("a stream of pods to reach the frugal node", func() bool {
		f.Create(tornPod(fmt.Sprint("stream-", created)))
		created++
		return f.PodsPerNode()["frugal"] > 0
	})
	f.Eventually("every pod to be bound", func() bool { return f.PodsPerNode()[""] == 0 })

	if got := f.PodsPerNode(); got["hungry"]+got["frugal"] != created {
		t.Errorf("pods per node = %v, want all %d on hungry or frugal", got, created)
	}
	wantPlaced(t, f, tornPod("after"), "frugal")
	if loads := scheduler.LogLines(schedulerLoaded); len(loads) != 2 {
		t.Errorf("the configuration was loaded %d times, want twice", len(loads))
	}
}

func TestABadEditChangesNothingAndSaysWhy(t *testing.T) {
	f := controlPlane.Use(t)
	f.AddNodes(unequalFleet()...)
	// Starting from a tuned file tells "nothing changed" from "the defaults came back".
	tuned, _ := withAffinityWeight(t, 1)
	scheduler := f.RunScheduler(cluster.SchedulerOptions{Config: tuned})
	waitForRejectedMetric(t, f, scheduler, 0)

	bad, path := withAffinityWeight(t, -5)
	f.Must(scheduler.WriteConfig(bad))
	wantMention(t, "the Event", f.WaitForEvent(cluster.SchedulerPod, "ConfigurationRejected").Message, path)
	waitForRejectedMetric(t, f, scheduler, 1)
	wantMention(t, "the log", scheduler.Log(), "Configuration rejected", path)
	wantPlaced(t, f, tornPod("during"), "frugal")
	if loads := scheduler.LogLines(schedulerLoaded); len(loads) != 1 {
		t.Errorf("the configuration was loaded %d times, want once", len(loads))
	}

	f.Must(scheduler.WriteConfig(tuned))
	waitForRejectedMetric(t, f, scheduler, 0)
	wantPlaced(t, f, tornPod("mended"), "frugal")
}

func TestARestartOnABadFileUsesTheLastGoodCopy(t *testing.T) {
	state := t.TempDir()
	f := controlPlane.Use(t)
	f.AddNodes(unequalFleet()...)
	tuned, _ := withAffinityWeight(t, 1)
	first := f.RunScheduler(cluster.SchedulerOptions{Config: tuned, StateDir: state})
	wantPlaced(t, f, tornPod("first"), "frugal")
	first.Stop()

	bad, path := withAffinityWeight(t, 0)
	scheduler := f.RunScheduler(cluster.SchedulerOptions{Config: bad, StateDir: state})
	wantPlaced(t, f, tornPod("restarted"), "frugal")
	wantMention(t, "the Event", f.WaitForEvent(cluster.SchedulerPod, "ConfigurationRejected").Message, path)
	waitForRejectedMetric(t, f, scheduler, 1)
}

const schedulerLoaded = `"Configuration loaded" file="scheduler.yaml"`
