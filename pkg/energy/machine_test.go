package energy_test

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

type annotations = map[string]string

func eightCores(a annotations) energy.Machine {
	node := &v1.Node{Status: v1.NodeStatus{Allocatable: v1.ResourceList{v1.ResourceCPU: resource.MustParse("8")}}}
	node.Annotations = a
	return energy.ForNode(node)
}

func TestCurveOrder(t *testing.T) {
	for _, c := range []struct {
		annotations annotations
		source      energy.CurveSource
		curve       energy.Curve
	}{
		{annotations{apis.PowerCurveKey: "10,20", apis.LearnedPowerCurveKey: "30,40"}, energy.Annotated, energy.Curve{10, 20}},
		{annotations{apis.LearnedPowerCurveKey: "30,40"}, energy.Learned, energy.Curve{30, 40}},
		{annotations{apis.PowerCurveKey: "abc", apis.LearnedPowerCurveKey: "30,40"}, energy.Learned, energy.Curve{30, 40}},
		{nil, energy.Guessed, energy.Curve{50, 150}},                                     // 8·6.25, and 8·(6.25 + 12.5)
		{annotations{apis.ClockSpeedKey: "5.34"}, energy.Guessed, energy.Curve{50, 250}}, // 8·(6.25 + 12.5·2)
	} {
		if got := eightCores(c.annotations); got.Source != c.source || !slices.EqualFunc(got.Curve, c.curve, near) {
			t.Errorf("%v: got %s %v, want %s %v", c.annotations, got.Source, got.Curve, c.source, c.curve)
		}
	}
}

// Standby above idle would make the surcharge for waking a reward.
func TestStandbyIsAtMostIdle(t *testing.T) {
	for standby, want := range map[string]energy.Watts{"0": 0, "8": 8, "99": 10, "abc": 5} {
		if got := eightCores(annotations{apis.PowerCurveKey: "10,20", apis.StandbyWattsKey: standby}).Standby; got != want {
			t.Errorf("%s: got %v W, want %v W", standby, got, want)
		}
	}
}

func TestCarbonFactor(t *testing.T) {
	type settings = apis.NodeSettings
	known := apis.Known
	for name, c := range map[string]struct {
		settings    settings
		live, worst apis.Maybe
		want        float64
	}{
		"no data":                    {want: 1},
		"penalty over green factor":  {settings: settings{CarbonPenalty: known(3), GreenFactor: known(2)}, want: 1.5},
		"intensity outranks those":   {settings: settings{GridIntensity: known(100), CarbonPenalty: known(3)}, want: 100.0 / 400},
		"live outranks all":          {settings: settings{GridIntensity: known(100)}, live: known(600), want: 600.0 / 400},
		"a carbon-free grid":         {live: known(0), want: 0.05},
		"no penalty":                 {settings: settings{CarbonPenalty: known(0)}, want: 0.05},
		"a green factor of 0":        {settings: settings{GreenFactor: known(0)}, want: 1 / 0.01},
		"no data among live nodes":   {worst: known(800), want: 800.0 / 400},
		"annotated among live nodes": {settings: settings{GreenFactor: known(2)}, worst: known(800), want: 0.5},
	} {
		if got := energy.CarbonFactor(&c.settings, c.live, c.worst); !near(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
