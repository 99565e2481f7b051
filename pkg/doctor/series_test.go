package doctor

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/live"
)

func measuredBy(source telemetry.Source) []Node {
	return []Node{{Name: "a", Ready: true, Signals: map[string]telemetry.Source{"watts": source}}, {Name: "asleep"}}
}

func TestSeriesOfNoNodeAreShownWithTheirLabels(t *testing.T) {
	snapshot := telemetry.Empty()
	if got := checkSeries(measuredBy(""), snapshot); got != nil {
		t.Errorf("without such series, got %+v", got)
	}
	plug := []string{`tasmota_power_watts{instance="192.0.2.21"}`}
	snapshot.Unmatched[telemetry.Watts] = plug
	for source, want := range map[telemetry.Source]Result{"": Warning, telemetry.KeplerHwmon: Warning, telemetry.IPMI: OK} {
		got := checkSeries(measuredBy(source), snapshot)
		if len(got) != 1 || got[0].Result != want || !slices.Equal(got[0].Details, plug) {
			t.Errorf("with watts from %q, got %+v, want %s with the labels", source, got, want)
		}
	}
}

func TestMetersThatMeasureNothingAreNamed(t *testing.T) {
	meters := []apis.Meter{{Node: "a", Metric: "w"}, {Node: "asleep", Metric: "w"}}
	if got := checkMeters(measuredBy(telemetry.Meter), meters); got != nil {
		t.Errorf("with working meters, got %+v", got)
	}
	got := fmt.Sprint(checkMeters(measuredBy(telemetry.ACPI), append(meters, apis.Meter{Node: "typo"})))
	if !strings.Contains(got, "a: no fresh reading") || !strings.Contains(got, "typo: there is no such node") {
		t.Errorf("got %s", got)
	}
}

// Kubernetes goes on calling a node Ready for most of a minute after it has gone off.
func TestNoLoadIsExpectedOfANodeThatHasJustGoneToSleep(t *testing.T) {
	node := &v1.Node{}
	node.Annotations = map[string]string{apis.PowerStatusKey: apis.PowerStatus{State: apis.Asleep}.String()}
	node.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}}
	if finding := checkLoad([]Node{describeNode(node, &telemetry.Sample{})}, live.Poll{}); finding.Result == Warning {
		t.Errorf("got %+v", finding)
	}
}
