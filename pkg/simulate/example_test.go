package simulate_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/simulate"
)

func TestTheLabExampleFollowsItsSeed(t *testing.T) {
	first := simulate.LabExample(1)
	if !reflect.DeepEqual(first, simulate.LabExample(1)) {
		t.Error("one seed gave two scenarios")
	}
	if reflect.DeepEqual(first.Pods, simulate.LabExample(2).Pods) {
		t.Error("two seeds gave the same pods")
	}
}

func TestTheLabExampleStartsWithEveryNodePinned(t *testing.T) {
	lab := simulate.LabExample(1)
	pinned := map[string]bool{}
	for _, pod := range lab.Pods {
		if pod.Fixed && pod.Arrival == 0 {
			pinned[pod.Node] = true
		}
	}
	for i, node := range lab.Nodes {
		if !pinned[node.Name] {
			t.Errorf("%s starts with no fixed pod", node.Name)
		}
		if maySleep := node.Labels[apis.MaySleepKey] == "true"; maySleep != (i > 0) {
			t.Errorf("%s may sleep: %t; want only the first node to stay on", node.Name, maySleep)
		}
	}
}

func TestTheLabExampleKeepsSeventyApplicationsRunning(t *testing.T) {
	lab := simulate.LabExample(1)
	for at := time.Duration(0); at < 28*24*time.Hour; at += time.Hour {
		running := 0
		for _, pod := range lab.Pods {
			isJob := !pod.Fixed && !pod.Single && !pod.Service
			if !isJob && pod.Arrival <= at && at < pod.Arrival+pod.Duration {
				running++
			}
		}
		if running != 70 {
			t.Fatalf("%d run after %s", running, at)
		}
	}
}
