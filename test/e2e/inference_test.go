package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/qps/qpstest"
	"github.com/wattpack/wattpack/test/cluster"
	"github.com/wattpack/wattpack/test/promtest"
)

// inference has two 4 GB boards. The nano is the more frugal, so without a model it wins.
// By qpstest's law a board serves 100 − cpu − memory/4 − (temperature − 40)/2 percent of its peak.
type inference struct{ live }

func TestInference(t *testing.T) {
	t.Parallel()
	all := releases()
	n := inference{live{Fixture: startRelease(t, all[len(all)-1]).Use(t), exporters: map[string]*promtest.Exporter{}}}
	var targets []promtest.Target
	for name, curve := range map[string]string{"nano": "2,10", "xavier": "2,30"} {
		n.AddNodes(cluster.Node(name+"-0", "4", "4Gi", cluster.Label(v1.LabelInstanceTypeStable, name), cluster.Annotation(apis.PowerCurveKey, curve)))
		n.exporters[name+"-0"] = promtest.NewExporter(t, name+"-0", promtest.Machine{})
		targets = append(targets, n.exporters[name+"-0"].Target())
	}
	n.prometheus = promtest.Start(t, promtest.Options{Targets: targets})
	n.scheduler = n.RunScheduler(cluster.SchedulerOptions{
		WattpackConfig: cluster.TelemetryConfig(n.prometheus.URL, time.Minute),
		QPSModel:       qpstest.JSON(t, boardModel(t, 100, 110)),
	})
	n.setBoard("nano-0", 0, 40)
	run := func(name string, scenario func(inference, *testing.T)) {
		t.Run(name, func(t *testing.T) {
			n := n
			n.Fixture = n.In(t)
			n.Must(n.DeletePods(t.Context()))
			n.setBoard("xavier-0", 0, 40)
			scenario(n, t)
		})
	}
	run("load and temperature flip the choice", inference.testChoice)
	run("a burst is shared", inference.testSharing)
	run("MEM_REQ does not overrun a board", inference.testMemoryNeed)
	run("the model reloads", inference.testModelReload)
}

func boardModel(t *testing.T, nanoPeak, xavierPeak float64) *qps.Model {
	return qpstest.Model(t, qpstest.Samples("resnet", 1, "nano", nanoPeak), qpstest.Samples("resnet", 1, "xavier", xavierPeak))
}

// setBoard returns once the scheduler has the readings. A fifth of the memory is in use.
func (n inference) setBoard(node string, cpu, celsius float64) {
	n.exporters[node].Set(promtest.Machine{CPU: cpu, Memory: 0.2, ThermalZones: map[string]float64{"CPU-therm": celsius, "PMIC-Die": 100}})
	n.waitForLoad(node, cpu, 0.2)
	n.prometheus.WaitFor(fmt.Sprintf(`node_thermal_zone_temp{instance=%q,type="CPU-therm"} == %g`, node, celsius))
	n.WaitForPoll(n.scheduler)
}

// inferencePod requests nothing.
func inferencePod(name, key, value string) *v1.Pod {
	return cluster.Pod(name, apis.InferenceProfile, "0", "0", cluster.Label(key, value),
		cluster.Spec(func(spec *v1.PodSpec) { spec.Containers[0].Resources = v1.ResourceRequirements{} }))
}

// wantChosen places a pod, and removes it so that it does not weigh on the next.
func (n inference) wantChosen(t *testing.T, pod, want string) {
	t.Helper()
	if got := n.Place(inferencePod(pod, apis.WorkloadKey, "resnet")); got != want {
		t.Errorf("pod %s went to %s, want %s", pod, got, want)
	}
	n.Must(n.DeletePods(t.Context()))
}

// The nano serves 95 QPS throughout.
func (n inference) testChoice(t *testing.T) {
	n.wantChosen(t, "idle", "xavier-0") // 1.1·95
	n.setBoard("xavier-0", 0, 70)
	n.wantChosen(t, "hot", "nano-0") // 1.1·80
	n.setBoard("xavier-0", 0, 40)
	n.wantChosen(t, "cooled", "xavier-0")
	n.setBoard("xavier-0", 0.4, 40)
	n.wantChosen(t, "loaded", "nano-0") // 1.1·55
}

// The samples never show the burst, as if it all fell between two scrapes.
func (n inference) testSharing(t *testing.T) {
	const pods = 10
	for i := range pods {
		n.Create(inferencePod(fmt.Sprint("burst-", i), apis.WorkloadKey, "resnet"))
	}
	n.Eventually("the burst to be bound", func() bool { return n.PodsPerNode()[""] == 0 })
	counts := n.PodsPerNode()
	t.Log(counts)
	if counts["nano-0"] < 4 || counts["xavier-0"] < 5 {
		t.Error("want the faster board to take five or six of the ten")
	}
}

// Each board has 3.2 GB free, which holds two pods of 1.1 and leaves it under the threshold.
func (n inference) testMemoryNeed(t *testing.T) {
	var last *v1.Pod
	for i := range 6 {
		last = n.Create(inferencePod(fmt.Sprint("needy-", i), apis.MemoryNeedKey, "1.1"))
	}
	if why := n.WhyPending(last); !strings.Contains(why, "1.0 GB of memory is free, under the pod's MEM_REQ of 1.1") {
		t.Errorf("the last pod is pending because %q", why)
	}
	n.Eventually("four pods to be bound", func() bool { return n.PodsPerNode()[""] <= 2 })
	n.WaitForPoll(n.scheduler) // which retries the rest
	if counts := n.PodsPerNode(); counts["nano-0"] != 2 || counts["xavier-0"] != 2 {
		t.Errorf("got %v, want two on each board", counts)
	}
}

func (n inference) testModelReload(t *testing.T) {
	inForce := func(file []byte) {
		n.WaitForMetric(n.scheduler, fmt.Sprintf(`wattpack_config_info{file="model.json",sha256="%.6x"}`, sha256.Sum256(file)), 1)
	}
	install := func(model *qps.Model) {
		file := qpstest.JSON(t, model)
		n.Must(n.scheduler.WriteQPSModel(file))
		inForce(file)
	}
	n.Must(os.Remove(n.scheduler.QPSModelFile))
	inForce(nil)
	n.wantChosen(t, "no-model", "nano-0")

	install(boardModel(t, 100, 200))
	n.wantChosen(t, "new-model", "xavier-0")

	n.Must(n.scheduler.WriteQPSModel([]byte(`{"version": 99}`)))
	if why := n.WaitForEvent(cluster.SchedulerPod, "ConfigurationRejected").Message; !strings.Contains(why, "model.json") || !strings.Contains(why, "version 99") {
		t.Errorf("the Event says %q, want the file and its version named", why)
	}
	n.wantChosen(t, "broken-model", "xavier-0")

	other := boardModel(t, 200, 100)
	other.Recording = &qps.Recording{Window: "2m0s"}
	install(other)
	n.wantChosen(t, "mended-model", "nano-0")
	n.WaitForEvent(cluster.SchedulerPod, "ModelTelemetryDiffers")
}
