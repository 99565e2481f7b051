// Package placement answers "where would this pod go?" by running the real scheduling
// framework, upstream's filters included, on a cluster held in memory. It binds nothing.
// Layer: placement.
package placement

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/shortlist"
	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// A Placer holds a cluster and a scheduler's profiles. It is for one goroutine at a time,
// and the same calls in the same order give the same answers.
type Placer struct {
	// Fleet takes the telemetry that plugins see.
	Fleet *fleet.Fleet

	scheduler *scheduler.Scheduler
	snapshot  *cache.Snapshot
	// shortlist is for Explain. The scheduler has its own.
	shortlist *shortlist.Shortlist
	nodes     map[string]*v1.Node
	logger    klog.Logger
}

// New returns a Placer without nodes or pods, which lasts until ctx ends. others are the
// further objects that plugins consult: volumes, claims, namespaces, ReplicaSets and so on.
func New(ctx context.Context, config *profiles.Config, clock clock.PassiveClock, others ...runtime.Object) (*Placer, error) {
	// Upstream's plugins read other objects only through informers. A fake clientset is the
	// in-memory store that informers can list and watch.
	client := fake.NewSimpleClientset(others...)
	return build(ctx, config, clock, client, scheduler.NewInformerFactory(client, 0, nil), len(others) > 0)
}

// build makes a Placer. With start, it also starts the informers and waits for them.
func build(ctx context.Context, config *profiles.Config, clock clock.PassiveClock, client kubernetes.Interface, factory informers.SharedInformerFactory, start bool) (*Placer, error) {
	p := &Placer{Fleet: fleet.New(passive{clock}), snapshot: cache.NewEmptySnapshot(), nodes: map[string]*v1.Node{}}
	ctx = klog.NewContext(ctx, p.logger)
	var err error
	p.scheduler, err = config.Build(ctx, client, factory, p.Fleet,
		scheduler.WithNodeInfoSnapshot(p.snapshot), scheduler.WithParallelism(1),
		scheduler.WithExtenders()) // they are servers inside the cluster
	if err != nil {
		return nil, err
	}
	p.shortlist = shortlist.New(config.KubeSchedulerConfiguration, p.scheduler.Profiles, p.Fleet)
	if start {
		factory.Start(ctx.Done())
		factory.WaitForCacheSync(ctx.Done())
		err = p.scheduler.WaitForHandlersSync(ctx)
	}
	return p, err
}

// SetNode adds a node, or replaces the one of its name and keeps its pods. Ties between
// nodes follow the order in which they were added.
func (p *Placer) SetNode(node *v1.Node) {
	if before := p.nodes[node.Name]; before != nil {
		p.scheduler.Cache.UpdateNode(p.logger, before, node)
	} else {
		p.scheduler.Cache.AddNode(p.logger, node)
	}
	p.nodes[node.Name] = node
	p.Fleet.NoteReserve(node)
}

// RemoveNode removes a node that was added. Its pods are to be removed apart.
func (p *Placer) RemoveNode(name string) error {
	defer delete(p.nodes, name)
	return p.scheduler.Cache.RemoveNode(p.logger, p.nodes[name])
}

// AddPod adds a pod to the node that its spec names. It needs a UID.
func (p *Placer) AddPod(pod *v1.Pod) error { return p.scheduler.Cache.AddPod(p.logger, pod) }

// RemovePod removes a pod that was added.
func (p *Placer) RemovePod(pod *v1.Pod) error { return p.scheduler.Cache.RemovePod(p.logger, pod) }

// Place returns the node that the profile would pick for an unbound pod, or "" if it fits none.
func (p *Placer) Place(ctx context.Context, profile string, pod *v1.Pod) (string, error) {
	f, err := p.prepare(profile)
	if err != nil {
		return "", err
	}
	return p.schedule(ctx, f, pod)
}

// schedule runs one cycle of upstream's algorithm. A pod that fits no node is no error.
func (p *Placer) schedule(ctx context.Context, f framework.Framework, pod *v1.Pod) (string, error) {
	// Without a signature there is no batching, which reads the wall clock.
	queued := &framework.QueuedPodInfo{PodInfo: &framework.PodInfo{Pod: pod}}
	result, err := p.scheduler.SchedulePod(klog.NewContext(ctx, p.logger), f, framework.NewCycleState(), queued)
	var unfit *framework.FitError
	if errors.As(err, &unfit) || errors.Is(err, scheduler.ErrNoNodesAvailable) {
		return "", nil
	}
	return result.SuggestedHost, err
}

// Before reports whether the profile's queue takes pod a before pod b, when neither has been tried.
func (p *Placer) Before(profile string, a, b *v1.Pod) bool {
	queued := func(pod *v1.Pod) *framework.QueuedPodInfo {
		return &framework.QueuedPodInfo{PodInfo: &framework.PodInfo{Pod: pod}, QueueingParams: framework.QueueingParams{Timestamp: pod.CreationTimestamp.Time}}
	}
	f, ok := p.scheduler.Profiles[profile]
	return ok && f.QueueSortFunc()(queued(a), queued(b))
}

// prepare returns a profile's framework, with the snapshot brought up to date for a cycle.
func (p *Placer) prepare(profile string) (framework.Framework, error) {
	f, ok := p.scheduler.Profiles[profile]
	if !ok {
		return nil, fmt.Errorf("no profile %q; the configuration has %s", profile, strings.Join(slices.Sorted(maps.Keys(p.scheduler.Profiles)), ", "))
	}
	return f, p.scheduler.Cache.UpdateSnapshot(p.logger, p.snapshot)
}

// passive hides a clock's timers: a Placer has no queue for plugins to retry pods in.
type passive struct{ clock.PassiveClock }
