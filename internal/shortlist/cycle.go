package shortlist

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/wattpack/wattpack/pkg/fleet"
)

// Install has a scheduler, which was built from c and is not running yet, use a shortlist.
func Install(sched *scheduler.Scheduler, c *config.KubeSchedulerConfiguration, f *fleet.Fleet) {
	s := New(c, sched.Profiles, f)
	schedulePod := sched.SchedulePod
	sched.SchedulePod = func(ctx context.Context, profile framework.Framework, state fwk.CycleState, pod *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		if _, served := s.profiles[profile.ProfileName()]; served {
			profile = &cycle{Framework: profile, shortlist: s}
		}
		return schedulePod(ctx, profile, state, pod)
	}
}

// A cycle is a profile as upstream's algorithm sees it for one pod. While no node is listed, it changes nothing.
type cycle struct {
	framework.Framework
	shortlist *Shortlist
	listed    []fwk.NodeInfo
}

// RunPreFilterPlugins narrows the cycle to the shortlist. A plugin could not do this, because
// filters may only run once every PreFilter has.
func (c *cycle) RunPreFilterPlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod) (*fwk.PreFilterResult, *fwk.Status, sets.Set[string]) {
	allowed, status, narrowers := c.Framework.RunPreFilterPlugins(ctx, state, pod)
	if !status.IsSuccess() || !allowed.AllNodes() {
		return allowed, status, narrowers
	}
	c.listed = c.shortlist.Select(ctx, c.Framework, state, pod)
	if len(c.listed) == 0 {
		return allowed, status, narrowers
	}
	names := make(sets.Set[string], len(c.listed))
	for _, node := range c.listed {
		names.Insert(node.Node().Name)
	}
	return &fwk.PreFilterResult{NodeNames: names}, status, narrowers
}

// RunFilterPluginsWithNominatedPods does not ask again about the listed nodes.
func (c *cycle) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	if len(c.listed) > 0 {
		return nil
	}
	return c.Framework.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
}

// Parallelizer starts no goroutines for filters that have already run.
func (c *cycle) Parallelizer() fwk.Parallelizer {
	if len(c.listed) > 0 {
		return inTurn{}
	}
	return c.Framework.Parallelizer()
}

// inTurn is a fwk.Parallelizer that does the work on the calling goroutine.
type inTurn struct{}

func (inTurn) Until(_ context.Context, pieces int, work workqueue.DoWorkPieceFunc, _ string) {
	for i := range pieces {
		work(i)
	}
}

// RunPreScorePlugins puts the nodes back in the list's order. Upstream took them out of a set,
// and their order breaks ties, which a seeded simulation must repeat.
func (c *cycle) RunPreScorePlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	copy(nodes, c.listed)
	return c.Framework.RunPreScorePlugins(ctx, state, pod, nodes)
}

// GetNodeHint turns off upstream's batching, which would fill every node of an old list before it saw a new one.
func (c *cycle) GetNodeHint(ctx context.Context, pod *v1.Pod, signature fwk.PodSignature, state fwk.CycleState, count int64) string {
	if len(c.listed) > 0 {
		return ""
	}
	return c.Framework.GetNodeHint(ctx, pod, signature, state, count)
}

// StoreScheduleResults keeps a shortlist's scores out of a later cycle's batch.
func (c *cycle) StoreScheduleResults(ctx context.Context, signature fwk.PodSignature, hinted, chosen string, others framework.SortedScoredNodes, count int64) {
	if len(c.listed) == 0 {
		c.Framework.StoreScheduleResults(ctx, signature, hinted, chosen, others, count)
	}
}
