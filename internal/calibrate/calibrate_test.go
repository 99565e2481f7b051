package calibrate

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/nodejob"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// wantCurve runs a calibration, whose annotation must be within 5% of the truth on average.
func (b *bench) wantCurve(truth energy.Curve) Result {
	b.t.Helper()
	result, err := b.Run(b.t.Context())
	b.must(err)
	settings, problems := apis.ReadNode(b.annotated())
	if len(problems) > 0 || len(settings.PowerCurve) != 11 {
		b.t.Fatalf("curve %s: %v", result.Curve, problems)
	}
	var off float64
	for i, watts := range settings.PowerCurve {
		off += math.Abs(watts/float64(truth.At(float64(i)/10))-1) / 11
	}
	b.t.Logf("%s is %.1f%% off, after %v", result.Curve, 100*off, b.clock.Since(time.Unix(0, 0)))
	if off > 0.05 {
		b.t.Error("want under 5%")
	}
	b.wantNothingLeft()
	return result
}

func TestCurvesAreRecovered(t *testing.T) {
	miniPC := energy.Curve{6, 14, 20, 24, 27, 29}
	for name, c := range map[string]struct {
		truth   energy.Curve
		change  func(*bench)
		longest time.Duration
	}{
		"a server":                 {server, func(*bench) {}, 5 * time.Minute},
		"a mini PC":                {miniPC, func(b *bench) { b.meter = func(load float64) float64 { return float64(miniPC.At(load)) } }, 5 * time.Minute},
		"scrapes 30 s apart":       {server, func(b *bench) { b.scrape = 30 * time.Second }, 8 * time.Minute},
		"scrapes a minute apart":   {server, func(b *bench) { b.scrape = time.Minute }, 15 * time.Minute},
		"a load of its own":        {server, func(b *bench) { b.ownLoad = 0.08 }, 5 * time.Minute},
		"less load than was asked": {server, func(b *bench) { b.mostLoad = 0.7 }, 5 * time.Minute},
		"a pod that arrives": {server, func(b *bench) {
			b.onRead = func() {
				if len(b.pods()) > 1 {
					b.ownLoad = 0.1
				}
			}
		}, 5 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			c.change(b)
			if result := b.wantCurve(c.truth); result.Previous != "1,2" || !result.Written {
				t.Errorf("got %+v", result)
			}
			if took := b.clock.Since(time.Unix(0, 0)); took > c.longest {
				t.Errorf("took %v, want at most %v", took, c.longest)
			}
			if said := strings.Join(b.said, "\n"); !strings.Contains(said, "Step 7 of 7") {
				t.Errorf("no progress in %s", said)
			}
			if warned := strings.Contains(strings.Join(b.said, ""), "extrapolated"); warned != (b.mostLoad < 1) {
				t.Errorf("with a load of at most %v, it said %q", b.mostLoad, b.said)
			}
		})
	}
}

func TestWattsAreAskedForWithoutAWholeMachineSource(t *testing.T) {
	for _, source := range []telemetry.Source{"", telemetry.KeplerRAPL, telemetry.KeplerHwmon, telemetry.KeplerEstimate, telemetry.Custom} {
		b := newBench(t)
		b.meterSource = source
		b.Typed = source == telemetry.Custom
		asked := 0
		b.Ask = func(context.Context, string) (string, error) {
			if asked++; asked == 2 {
				return "lots", nil
			}
			return strings.Replace(fmt.Sprintf("%.1f W", server.At(b.load())), ".", ",", 1), nil
		}
		if result := b.wantCurve(server); result.Source != "typed" || asked != len(levels)+1 {
			t.Errorf("with source %q, asked %d times and got %+v", source, asked, result)
		}
	}
}

func TestRefusals(t *testing.T) {
	underLoad := func(b *bench, do func()) {
		b.onRead = func() {
			if len(b.pods()) > 1 {
				do()
			}
		}
	}
	for name, c := range map[string]struct {
		change func(*bench)
		want   string
	}{
		"busy":      {func(b *bench) { b.ownLoad = 0.4 }, "too busy"},
		"not Ready": {func(b *bench) { b.Node.Status.Conditions = nil }, "not Ready"},
		"asleep": {func(b *bench) {
			b.Node.Spec.Taints = []v1.Taint{{Key: "wattpack.io/asleep", Effect: v1.TaintEffectNoSchedule}}
		}, "wattpack wake rack"},
		"in kube-system":    {func(b *bench) { b.Jobs.Namespace = "kube-system" }, "--namespace"},
		"no load measured":  {func(b *bench) { b.scrape = time.Hour }, "not measured"},
		"a capped load":     {func(b *bench) { b.mostLoad = 0.2 }, "LimitRange"},
		"another's meter":   {func(b *bench) { noisy := b.meter; b.meter = func(float64) float64 { return noisy(0.3) } }, "does not follow"},
		"a meter that dips": {func(b *bench) { b.meter = func(load float64) float64 { return 50 + 200*math.Abs(load-0.25) } }, "does not follow"},
		"a meter that goes": {func(b *bench) { underLoad(b, func() { b.meterSource = telemetry.KeplerRAPL }) }, "no new watts"},
		"a meter that averages": {func(b *bench) {
			mean := float64(server.At(b.ownLoad))
			b.meter = func(load float64) float64 {
				mean += (float64(server.At(load)) - mean) / 60
				return mean
			}
		}, "does not follow"},
		"nothing typed":  {func(b *bench) { b.Typed = true }, "input ended"},
		"several series": {func(b *bench) { b.WattsQuery = "plugs"; b.meter = func(float64) float64 { return 3 } }, "gives 3"},
		"a deleted pod": {func(b *bench) {
			underLoad(b, func() {
				b.must(b.client.CoreV1().Pods("default").Delete(b.t.Context(), b.pods()[0].Name, metav1.DeleteOptions{}))
			})
		}, "was deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			c.change(b)
			b.wantRefusal(t.Context(), c.want)
			if said := strings.Join(b.said, "\n"); strings.Contains(said, "extrapolated") {
				t.Errorf("it spoke of a curve that it refused to make:\n%s", said)
			}
		})
	}
}

func TestAnInterruptionLeavesNothing(t *testing.T) {
	for _, after := range []int{1, 2, 20, 70} {
		b := newBench(t)
		ctx, cancel := context.WithCancel(t.Context())
		reads := 0
		b.onRead = func() {
			if reads++; reads == after {
				cancel()
			}
		}
		b.wantRefusal(ctx, "interrupted")
		cancel()
	}
}

func TestASecondRunLeavesTheFirstAlone(t *testing.T) {
	b := newBench(t)
	_, err := b.hold(t.Context())
	b.must(err)
	if _, err := b.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "another calibration") || len(b.pods()) != 1 {
		t.Errorf("got error %v, and %d pods", err, len(b.pods()))
	}
}

func TestNoWriteOnlyMeasures(t *testing.T) {
	b := newBench(t)
	b.NoWrite = true
	result, err := b.Run(t.Context())
	if err != nil || result.Written || result.Curve == "" || b.annotated().Annotations[apis.PowerCurveKey] != "1,2" {
		t.Errorf("got %+v, %v", result, err)
	}
}

// Whenever the command is killed, its Jobs end within minutes. Until then they have the node.
func TestTheNodeIsHeldByJobsThatExpire(t *testing.T) {
	b := newBench(t)
	checked := 0
	b.onRead = func() {
		for _, job := range b.jobs() {
			checked++
			left := time.Duration(*job.Spec.ActiveDeadlineSeconds)*time.Second - b.clock.Since(job.CreationTimestamp.Time)
			if left <= 0 || left > 6*time.Minute || job.Spec.TTLSecondsAfterFinished == nil {
				t.Fatalf("%s has %v left, and TTL %v", job.Name, left, job.Spec.TTLSecondsAfterFinished)
			}
			pod := job.Spec.Template
			want := map[string]int64{roleHold: 4000, nodejob.RoleLoad: 0}[job.Labels[nodejob.RoleKey]]
			if got := pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue(); got != want || pod.Annotations[apis.DoNotDisruptKey] != "true" {
				t.Fatalf("%s requests %dm, want %dm, and has annotations %v", job.Name, got, want, pod.Annotations)
			}
		}
	}
	b.wantCurve(server)
	if checked == 0 {
		t.Error("no Job ran")
	}
}

func TestParseWatts(t *testing.T) {
	for text, want := range map[string]float64{
		"47": 47, "47 W": 47, "47w": 47, "47,5": 47.5, " 47.5 watts\r": 47.5, "47.": 47, "1200": 1200, "0,25 kW": 250, "1.250kW": 1250,
		"": 0, "-47": 0, "0": 0, "0.047": 0, "1,200": 0, "1.200": 0, "230 V": 0, "47 Wh": 0, "4 7": 0, "NaN": 0, "1e3": 0, "9999999": 0,
	} {
		if got, err := parseWatts(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestDeclaredGPUsAreLeftOutOfTheCurve(t *testing.T) {
	b := newBench(t)
	b.Node.Annotations[apis.GPUWattsKey] = "30,300"
	b.Node.Annotations[apis.LearnedGPUCountKey] = "2"
	b.meter = func(load float64) float64 { return float64(server.At(load)) + 60 }
	b.wantCurve(server)
}

func TestABusyGPUIsRefused(t *testing.T) {
	b := newBench(t)
	b.Read = func(ctx context.Context, config apis.Telemetry) (*telemetry.Sample, []string, error) {
		sample, notes, err := b.read(ctx, config)
		sample.GPUs.Active = apis.Known(1)
		return sample, notes, err
	}
	b.wantRefusal(t.Context(), "a GPU of node rack is busy")
}
