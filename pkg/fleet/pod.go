package fleet

import (
	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/internal/pinning"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// A Pod is all that plugins read of the pod being placed. Its exported fields are its signature,
// by which upstream batches like pods, so a field added here is covered by batching too.
type Pod struct {
	// Requests has upstream's non-zero defaults for what the pod leaves out.
	Requests telemetry.Requests
	// Storage is its request for ephemeral storage, in bytes.
	Storage int64
	// Extended are its requests for extended resources, such as GPUs.
	Extended map[v1.ResourceName]int64
	Settings apis.PodSettings
	// Stay is how it would hold a node that can sleep.
	Stay pinning.Stay

	pod      *v1.Pod
	exact    fwk.Resource
	problems apis.Problems
	revision uint64
}

// Problems returns the pod's annotations and labels that were ignored.
func (p *Pod) Problems() apis.Problems { return p.problems }

// Exact returns its requests without defaults, which upstream's own signature covers.
func (p *Pod) Exact() fwk.Resource { return p.exact }

// Sign returns the signature of any plugin that reads its pod through a Cycle.
func (f *Fleet) Sign(pod *v1.Pod) []fwk.SignFragment {
	return []fwk.SignFragment{{Key: "wattpack.io/pod", Value: f.pod(pod)}}
}

// pod parses a pod. It remembers the last one, because every plugin asks about the same pod in turn.
func (f *Fleet) pod(pod *v1.Pod) *Pod {
	published := f.telemetry.Load()
	if p := f.lastPod.Load(); p != nil && p.pod == pod && p.revision == published.revision {
		return p
	}
	resources := telemetry.PodResource(pod)
	p := &Pod{
		Requests: telemetry.Requests{CPU: float64(resources.Non0CPU) / 1000, Memory: float64(resources.Non0Mem)},
		Storage:  resources.Resource.GetEphemeralStorage(),
		Extended: resources.Resource.GetScalarResources(),
		Stay:     published.power.stayOf(pod),
		revision: published.revision,
		pod:      pod,
		exact:    resources.Resource,
	}
	p.Settings, p.problems = apis.ReadPod(pod)
	f.lastPod.Store(p)
	return p
}
