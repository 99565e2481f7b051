package main

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/placement"
	"github.com/wattpack/wattpack/pkg/power"
)

const (
	sleepingNodes   = 300
	pendingReplicas = 1000
)

// runWakes shows how soon a burst on a sleeping cluster has its wakes, at the controller's fastest and slowest pace.
func runWakes(ctx context.Context, _ options) ([]*table, error) {
	t := newTable("wakes", "A round every", "Nodes woken", "All wakes decided after", "CPU to decide", "All switched on after")
	for _, interval := range []time.Duration{time.Second, 5 * time.Second} {
		c, err := newSleepingCluster(ctx)
		if err != nil {
			return nil, err
		}
		result, err := c.wake(ctx, interval)
		if err != nil {
			return nil, err
		}
		if err := c.scheduleAll(ctx); err != nil {
			return nil, err
		}
		// The burst may just have missed a round, so each counts in full.
		after := func(rounds int) string { return cell("%.0f s", float64(rounds)*interval.Seconds()) }
		t.add(after(1), cell("%d", result.woken), after(result.roundsToDecide), cell("%.2f s", result.cpuToDecide), after(result.rounds))
	}
	return []*table{t}, nil
}

// A sleepingCluster is the planner with the real framework behind it, in virtual time.
type sleepingCluster struct {
	power.Cluster
	clock   *clocktesting.FakePassiveClock
	placer  *placement.Placer
	history power.History
}

func newSleepingCluster(ctx context.Context) (*sleepingCluster, error) {
	config, err := shipped()
	if err != nil {
		return nil, err
	}
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	c := &sleepingCluster{
		Cluster: power.Cluster{Now: now, Config: &apis.DefaultConfiguration().Power, Telemetry: telemetry.Empty()},
		clock:   clocktesting.NewFakePassiveClock(now),
	}
	if c.placer, err = placement.New(ctx, config, c.clock); err != nil {
		return nil, err
	}
	c.placer.Fleet.SetPowerActive(true)
	for _, object := range unlikeNodes(sleepingNodes) {
		object.Labels[apis.MaySleepKey] = "true"
		object.Status.Allocatable[v1.ResourceCPU] = resource.MustParse("8")
		n := power.NewNode(&object)
		c.setStatus(n, apis.PowerStatus{State: apis.Asleep, Since: now.Add(-time.Hour), Proven: true})
		c.Nodes = append(c.Nodes, n)
	}
	for i := range pendingReplicas {
		pod := newPod(wattpack, resources(1000, 1<<30))
		adopt(pod, "web")
		pod.Name = fmt.Sprintf("web-%d", i)
		pod.UID = types.UID(pod.Name)
		pod.CreationTimestamp = metav1.NewTime(now)
		pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: v1.LabelTopologyZone, WhenUnsatisfiable: v1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
		}}
		c.Pending = append(c.Pending, power.NewPod(pod, true))
	}
	return c, nil
}

func (c *sleepingCluster) setStatus(n *power.Node, status apis.PowerStatus) {
	n.Object = apis.WithPowerStatus(n.Object, status)
	n.SetStatus(status, c.Now)
	c.placer.SetNode(n.Object)
}

type wakeResult struct {
	woken int
	// roundsToDecide ends with the last round that added a wake, and rounds with the last that began one.
	roundsToDecide, rounds int
	cpuToDecide            float64
}

// wake runs rounds until one wakes nothing and queues nothing. No node finishes its boot meanwhile.
func (c *sleepingCluster) wake(ctx context.Context, interval time.Duration) (result wakeResult, err error) {
	var decided int
	var cpu float64
	for {
		var plan power.Plan
		cost, err := measure(func() error {
			trial := c.placer.Try(ctx, wattpack)
			plan = power.Decide(&c.Cluster, &c.history, trial)
			return trial.End()
		})
		if err != nil || len(plan.Actions)+len(plan.Queued) == 0 {
			return result, err
		}
		for _, a := range plan.Actions {
			c.setStatus(a.Node, power.Begin(a, apis.PowerStatusOf(a.Node.Object), c.Now, &c.Config.Timeouts))
		}
		cpu += cost.CPUSeconds
		result.rounds++
		result.woken += len(plan.Actions)
		if all := result.woken + len(plan.Queued); all > decided {
			decided = all
			result.roundsToDecide = result.rounds
			result.cpuToDecide = cpu
		}
		c.Now = c.Now.Add(interval)
		c.clock.SetTime(c.Now)
	}
}

// scheduleAll boots the nodes that were woken, and fails unless the scheduler then has room for every replica.
func (c *sleepingCluster) scheduleAll(ctx context.Context) error {
	for _, n := range c.Nodes {
		if n.State == apis.Waking {
			c.setStatus(n, apis.PowerStatus{State: apis.Awake, Since: c.Now})
		}
	}
	for _, p := range c.Pending {
		node, err := c.placer.Place(ctx, wattpack, p.Object)
		if err != nil {
			return err
		}
		if node == "" {
			return fmt.Errorf("too few nodes were woken: pod %s fits none", p)
		}
		p.Object.Spec.NodeName = node
		if err := c.placer.AddPod(p.Object); err != nil {
			return err
		}
	}
	return nil
}
