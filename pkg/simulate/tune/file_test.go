package tune

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wattpack/wattpack/manifests"
)

const header = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nprofiles:\n"

func mustLoad(t *testing.T, data, profile string) *file {
	t.Helper()
	f, err := load([]byte(data), profile)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestOnlyTheDigitsOfWeightsChange(t *testing.T) {
	const flow = header + "\n# é\n- {schedulerName: wattpack, plugins: {multiPoint: {enabled: [{name: EnergyAwareEATSVM, weight: 12}, {name: DensePackingDPM, weight: 1}]}}} # end\r\n"
	for _, before := range []string{string(manifests.SchedulerConfig), flow} {
		got, err := mustLoad(t, before, "wattpack").with(Weights{"EnergyAwareEATSVM": 7, "DensePackingDPM": 23})
		if err != nil {
			t.Fatal(err)
		}
		want := strings.NewReplacer("weight: 12", "weight: 7", "DPM, weight: 1", "DPM, weight: 23",
			"DPM\n            weight: 1\n", "DPM\n            weight: 23\n").Replace(before)
		if string(got.data) != want {
			t.Errorf("got\n%s\nwant\n%s", got.data, want)
		}
	}
}

func TestMissingWeightsAreAddedAndCommentsKept(t *testing.T) {
	const before = header + "- schedulerName: p # mine\n  plugins:\n    multiPoint:\n      enabled:\n      # why\n      - name: DensePackingDPM\n"
	got, err := mustLoad(t, before, "p").with(Weights{"DensePackingDPM": 4, "NodeAffinity": 100})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"# mine", "# why", "weight: 4", "name: NodeAffinity", "weight: 100"} {
		if !strings.Contains(string(got.data), want) {
			t.Errorf("no %q in\n%s", want, got.data)
		}
	}
}

func TestWeightsSharedWithAnotherProfileAreRefused(t *testing.T) {
	const shared = header + "- {schedulerName: a, plugins: &p {score: {enabled: [{name: DensePackingDPM, weight: 1}]}}}\n- {schedulerName: b, plugins: *p}\n"
	for _, profile := range []string{"a", "b"} {
		if _, err := mustLoad(t, shared, profile).with(Weights{"DensePackingDPM": 4}); err == nil || !strings.Contains(err.Error(), "aliases") {
			t.Errorf("profile %s: the error is %v", profile, err)
		}
	}
}

func TestPreferencesOutweighAllEnergyWeightsEverywhereInTheSpace(t *testing.T) {
	shipped, random := string(manifests.SchedulerConfig), rand.New(rand.NewPCG(1, 1))
	for _, f := range []*file{
		mustLoad(t, shipped, "wattpack"), mustLoad(t, shipped, "wattpack-classic"),
		mustLoad(t, strings.Replace(shipped, "weight: 12", "weight: 500", 1), "wattpack"),
		mustLoad(t, strings.Replace(shipped, "weight: 100", "weight: 22", 1), "wattpack"),
	} {
		s, err := newSpace(f.config, f.profile)
		if err != nil {
			t.Fatal(err)
		}
		for i := range 1000 {
			x := s.origin()
			for j := range x {
				x[j] += random.NormFloat64() * float64(i)
			}
			weights, sum := s.at(x), int32(0)
			for _, name := range s.plugins {
				if sum += weights[name]; weights[name] < 1 {
					t.Fatalf("%s is off in %v", name, weights)
				}
			}
			for _, name := range preferencePlugins {
				if weight, on := weights[name]; on && weight <= sum {
					t.Fatalf("%s is outweighed in %v", name, weights)
				}
			}
		}
	}
}
