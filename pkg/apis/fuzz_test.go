package apis_test

import (
	"math"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
)

// Whatever an annotation holds, what is read from it is finite and in range.
func FuzzAnnotations(f *testing.F) {
	for _, seed := range []string{
		`{"milliCPU":-1}`, "1", "NaN", "1e999", "47,156,272", "90s", "2031-01-01T00:00:00Z", "/var",
		`{"state":"Asleep","bootSeconds":30,"failures":1,"allocatable":{"cpu":"1"}}`, `{"milliCPU":1000,"memory":1,"wakeSeconds":35,"expires":"2030-01-01T00:02:00Z"}`,
	} {
		f.Add(seed, "10s")
	}
	f.Fuzz(func(t *testing.T, text, runtime string) {
		meta := metav1.ObjectMeta{CreationTimestamp: metav1.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Annotations: map[string]string{apis.ExpectedRuntimeKey: runtime}}
		for _, key := range []string{
			apis.GreenFactorKey, apis.CarbonPenaltyKey, apis.ClockSpeedKey, apis.PowerCurveKey, apis.LearnedCurveInfoKey, apis.StandbyWattsKey, apis.PowerCapKey,
			apis.GridIntensityKey, apis.StorageMountpointKey, apis.BootTimeKey, apis.PowerStatusKey, apis.ReserveKey, apis.CarbonIntensityKey, apis.DeadlineKey, "MEM_REQ",
		} {
			meta.Annotations[key] = text
		}
		meta.Labels = meta.Annotations
		node, pod := &v1.Node{ObjectMeta: meta}, &v1.Pod{ObjectMeta: meta}
		n, _ := apis.ReadNode(node)
		p, _ := apis.ReadPod(pod)
		status, reserve := apis.PowerStatusOf(node), apis.ReserveOf(node)
		apis.ReadCurveInfo(node)
		for i, v := range append(n.PowerCurve, n.GreenFactor.Value, n.CarbonPenalty.Value, n.ClockSpeed.Value, n.StandbyWatts.Value, n.PowerCap.Value, n.GridIntensity.Value,
			n.BootSeconds.Value, p.CarbonIntensity.Value, p.MemoryNeed, status.BootSeconds, reserve.WakeSeconds, float64(reserve.MilliCPU), float64(reserve.Memory)) {
			if !(v >= 0) || math.IsInf(v, 0) {
				t.Errorf("value %d is %v", i, v)
			}
		}
		if again := apis.PowerStatusOf(apis.WithPowerStatus(node, status)); again.String() != status.String() {
			t.Errorf("%v is read back as %v", status, again)
		}
		if apis.QueueTime(pod).Before(pod.CreationTimestamp.Time) || reserve.OpensTo(pod).After(pod.CreationTimestamp.Add(4*time.Hour)) {
			t.Error("the pod jumps the queue, or is kept out for ever")
		}
	})
}

func FuzzConfiguration(f *testing.F) {
	f.Add(manifests.WattpackConfig)
	f.Add([]byte(`{apiVersion: config.wattpack.io/v1alpha1, kind: WattpackConfiguration, autoscaling: {step: 1s, history: 1m, traffic: Traefik},
power: {windows: [{days: [Sat], start: "22:00", end: "06:00"}], nodes: [{name: a, powerOff: {agent: {}}, powerOn: {wakeOnLAN: {mac: "02:00:00:00:00:01", subnet: 10.0.0.0/24}}}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := apis.LoadConfiguration(data); err == nil {
			if c.Power.Windows.Allow(time.Time{}); c.Telemetry.Interval.Duration <= 0 || c.Autoscaling.Samples() < 30 {
				t.Errorf("accepted %+v", c)
			}
		}
	})
}
