package plugins_test

import (
	"testing"

	"github.com/wattpack/wattpack/pkg/plugins/plugintest"
)

// 100·(1 − ‖left‖/√d), where left = 1 − r − p.
func TestVectorBinPacking(t *testing.T) {
	half := ten.Holding("cpu=5 memory=5Gi")
	gpuPod := plugintest.Pod("cpu=2 memory=1Gi example.com/gpu=1 ephemeral-storage=1Gi")
	gpuNode := plugintest.NewNode("cpu=10 memory=10Gi example.com/gpu=4 ephemeral-storage=10Gi").
		Holding("cpu=5 memory=5Gi example.com/gpu=1 ephemeral-storage=8Gi")
	check(t, "VectorBinPacking", []worked{
		{name: "the tighter fit wins", want: scored{
			{half, 65}, // left (0.3, 0.4): 1 − 0.5/√2 = 0.646
			{ten, 15},  // left (0.8, 0.9): 1 − √(1.45/2) = 0.149
		}},
		{name: "an exact fit does not divide 0 by 0", want: scored{{ten.Holding("cpu=8 memory=9Gi"), 100}}},
		{name: "millicores are not mixed with MiB", pod: plugintest.Pod("cpu=1 memory=1Gi"), want: scored{
			// A tenth is left of one resource, be that 102,400 MiB or 1,000m: 1 − 0.1/√2 = 0.929.
			{plugintest.NewNode("cpu=10 memory=1000Gi").Holding("cpu=9 memory=899Gi"), 93},
			{ten.Holding("cpu=8 memory=9Gi"), 93},
		}},
		{name: "weights", args: "resources: [{name: cpu, weight: 3}]", want: scored{
			{half, 67}, // 1 − √((3·0.09 + 0.16)/4) = 0.672
		}},
		{name: "extended resources count only when listed", pod: gpuPod, want: scored{{gpuNode, 65}}},
		{name: "a resource that the node lacks drops out", args: "resources: [{name: example.com/gpu}]", pod: gpuPod, want: scored{
			{gpuNode, 59}, // left (0.3, 0.4, 0.5): 1 − √(0.5/3) = 0.592
			{half, 65},
			{plugintest.NewNode("cpu=10").Holding("cpu=5"), 70}, // left (0.3)
			{plugintest.NewNode(""), 0},
		}},
		{name: "ephemeral storage", args: "resources: [{name: ephemeral-storage}]", pod: gpuPod, want: scored{
			{gpuNode, 71}, // left (0.3, 0.4, 0.1): 1 − √(0.26/3) = 0.706
		}},
	})
}

// Where a pod takes the same share of both resources of an empty node, best fit is that share.
func TestRequestsAreCountedAsUpstreamDoes(t *testing.T) {
	const one = "cpu=1 memory=1Gi"
	small := plugintest.NewNode("cpu=500m memory=1000Mi")
	check(t, "VectorBinPacking", []worked{
		{name: "sidecar", pod: plugintest.Pod(one, sidecar("cpu=2 memory=2Gi")), want: scored{{ten, 30}}},              // 1 + 2
		{name: "init container", pod: plugintest.Pod(one, initContainer("cpu=4 memory=4Gi")), want: scored{{ten, 40}}}, // max(1, 4)
		{name: "overhead", pod: plugintest.Pod(one, overhead(one)), want: scored{{ten, 20}}},                           // 1 + 1
		{name: "pod level", pod: plugintest.Pod(one, podLevel("cpu=6 memory=6Gi")), want: scored{{ten, 60}}},           // 6 replaces 1
		{name: "no requests", pod: plugintest.Pod(""), want: scored{
			{small, 20},             // 100m/500m and 200Mi/1000Mi
			{small.Holding(""), 40}, // twice that
		}},
	})
}

// 75·(v·p)/Σp + 25·cos(v, p), with p = (0.2, 0.1), Σp = 0.3 and ‖p‖ = 0.2236.
func TestResourceVectorSimilarity(t *testing.T) {
	alike, unlike := ten.Holding("cpu=4 memory=2Gi"), ten.Holding("cpu=2 memory=4Gi")
	check(t, "ResourceVectorSimilarity", []worked{
		{name: "against what is requested", want: scored{
			{alike, 50},  // 75·0.1/0.3 + 25·1
			{unlike, 40}, // 75·0.08/0.3 + 25·0.08/(0.4472·0.2236)
			{ten, 0},     // a zero vector
		}},
		{name: "the dot product tells apart nodes of one direction", want: scored{
			{alike, 50},
			{ten.Holding("cpu=8 memory=4Gi"), 75}, // 75·0.2/0.3 + 25·1
		}},
		{name: "against what is available", args: "against: Available", want: scored{
			{alike, 72}, // v (0.6, 0.8): 75·0.2/0.3 + 25·0.2/(1·0.2236) = 72.4
			{ten, 99},   // v (1, 1): 75 + 25·0.3/(1.4142·0.2236) = 98.7
			{ten.Holding("cpu=10 memory=10Gi"), 0},
		}},
		{name: "a pod that requests 0", pod: plugintest.Pod("cpu=0 memory=0"), want: scored{{alike, 0}}},
		{name: "dot product alone", args: "cosineWeight: 0", want: scored{{unlike, 27}}},             // 0.08/0.3
		{name: "cosine alone", args: "dotWeight: 0", want: scored{{unlike, 80}}},                     // 0.08/0.1
		{name: "equal weights", args: "{dotWeight: 1, cosineWeight: 1}", want: scored{{unlike, 53}}}, // (0.267 + 0.8)/2
		{name: "resource weights", args: "resources: [{name: cpu, weight: 3}]", want: scored{
			{unlike, 38}, // as if CPU were three dimensions: 75·0.16/0.7 + 25·0.16/√(0.28·0.13) = 38.1
		}},
		{name: "extended resources", args: "resources: [{name: example.com/gpu}]", pod: plugintest.Pod("cpu=2 memory=1Gi example.com/gpu=1"), want: scored{
			// p (0.2, 0.1, 0.25), v (0.4, 0.2, 0): 75·0.1/0.55 + 25·0.1/(0.4472·0.3354) = 30.3
			{plugintest.NewNode("cpu=10 memory=10Gi example.com/gpu=4").Holding("cpu=4 memory=2Gi"), 30},
			{alike, 50},
		}},
	})
}
