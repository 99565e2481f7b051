package main

import (
	"context"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
)

// A cluster stands in for the API server and Prometheus. It shares its objects with the
// scheduler, since copies would pad every side's memory and so flatter their ratio.
type cluster struct {
	nodes []v1.Node
	pods  []*v1.Pod
	// residents are the pods that the burst finds running. The first few have departed.
	residents []v1.Pod
	departed  int
	owners    []runtime.Object
	arrivals  chan watch.Event
	done      chan struct{}

	mu sync.Mutex
	// unbound is by pod name, and requested by node name.
	unbound, requested map[string]telemetry.Requests
	// placed is the part of requested that the burst brought.
	placed map[string]telemetry.Requests
}

func newCluster(b *burst) *cluster {
	c := &cluster{
		nodes: unlikeNodes(b.Nodes), arrivals: make(chan watch.Event, 2*b.Pods), done: make(chan struct{}),
		unbound: map[string]telemetry.Requests{}, requested: map[string]telemetry.Requests{}, placed: map[string]telemetry.Requests{},
	}
	if b.Cluster == fullCluster {
		c.residents = residents(c.nodes)
	}
	for i := range c.residents {
		add(c.requested, c.residents[i].Spec.NodeName, telemetry.RequestsOf(&c.residents[i]), 1)
	}
	c.pods, c.owners = workload(b)
	for _, pod := range c.pods {
		c.unbound[pod.Name] = telemetry.RequestsOf(pod)
	}
	return c
}

func (c *cluster) client() *fake.Clientset {
	client := fake.NewSimpleClientset(c.owners...)
	client.PrependReactor("list", "nodes", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, &v1.NodeList{Items: c.nodes}, nil
	})
	client.PrependReactor("list", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, &v1.PodList{Items: c.residents}, nil
	})
	client.PrependWatchReactor("pods", clienttesting.DefaultWatchReactor(watch.NewProxyWatcher(c.arrivals), nil))
	client.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		c.bind(action.(clienttesting.CreateAction).GetObject().(*v1.Binding))
		return true, nil, nil
	})
	return client
}

// submit creates all the pods and waits until they are bound.
func (c *cluster) submit(ctx context.Context) error {
	for _, pod := range c.pods {
		c.arrivals <- watch.Event{Type: watch.Added, Object: pod}
	}
	select {
	case <-c.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *cluster) bind(binding *v1.Binding) {
	c.mu.Lock()
	defer c.mu.Unlock()
	add(c.requested, binding.Target.Name, c.unbound[binding.Name], 1)
	add(c.placed, binding.Target.Name, c.unbound[binding.Name], 1)
	delete(c.unbound, binding.Name)
	if len(c.unbound)%bindingsPerDeparture == 0 && c.departed < len(c.residents) {
		leaving := &c.residents[c.departed]
		c.departed++
		add(c.requested, leaving.Spec.NodeName, telemetry.RequestsOf(leaving), -1)
		c.arrivals <- watch.Event{Type: watch.Deleted, Object: leaving}
	}
	if len(c.unbound) == 0 {
		close(c.done)
	}
}

// add puts requests on a node, or with a sign of -1 takes them off.
func add(byNode map[string]telemetry.Requests, node string, r telemetry.Requests, sign float64) {
	byNode[node] = telemetry.Requests{CPU: byNode[node].CPU + sign*r.CPU, Memory: byNode[node].Memory + sign*r.Memory}
}

// usage is the share of its requests that a bound pod uses.
const usage = 0.7

func (c *cluster) snapshot() *telemetry.Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	samples := make(map[string]*telemetry.Sample, len(c.nodes))
	for i := range c.nodes {
		node := &c.nodes[i]
		has, requested := allocatable(node), c.requested[node.Name]
		samples[node.Name] = &telemetry.Sample{
			CPU: apis.Known(usage * requested.CPU / has.CPU), Memory: apis.Known(usage * requested.Memory / has.Memory),
			FreeDisk: apis.Known(100e9), Temperature: apis.Known(50), Covered: requested, Allocatable: has,
		}
	}
	return telemetry.NewSnapshot(time.Now(), samples)
}

// packing describes the nodes that got a pod of the burst. Watts is what those pods add, with empty nodes off.
type packing struct {
	Nodes int
	Watts float64
}

func (c *cluster) packing() packing {
	c.mu.Lock()
	defer c.mu.Unlock()
	var p packing
	for i := range c.nodes {
		node := &c.nodes[i]
		placed, used := c.placed[node.Name]
		if !used {
			continue
		}
		requested := c.requested[node.Name].CPU
		has := allocatable(node).CPU
		curve := energy.ForNode(node).Curve
		p.Nodes++
		p.Watts += float64(curve.At(usage * requested / has))
		if others := requested - placed.CPU; others > 1e-6 {
			p.Watts -= float64(curve.At(usage * others / has))
		}
	}
	return p
}

func allocatable(node *v1.Node) telemetry.Requests {
	has := node.Status.Allocatable
	return telemetry.Requests{CPU: has.Cpu().AsApproximateFloat64(), Memory: has.Memory().AsApproximateFloat64()}
}
