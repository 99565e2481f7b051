package operator

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/wattpack/wattpack/internal/power/agentreport"
	"github.com/wattpack/wattpack/internal/power/driver"
	"github.com/wattpack/wattpack/internal/power/guard"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/power"
)

// This file gathers the facts with which the operator asks the guard.

// factsOf returns the facts about a node that need no look at others. agent is the report of its agent, or nil.
func (r *round) factsOf(n *power.Node, status apis.PowerStatus, agent *agentreport.Report) guard.Facts {
	facts := guard.Facts{
		Node: n.Object, Status: status, IdleWatts: n.SleepSaving(), PodsKnown: true,
		HostsController: n.Object.Name == r.OwnNode, Config: r.config,
	}
	for _, p := range n.Pods {
		facts.Pods = append(facts.Pods, p.Object)
	}
	if agent != nil && hasReadyAgent(n) {
		facts.Upgrade = agent.Upgrade
	}
	return facts
}

// mayStopNow is the last question before a node is stopped. It may be asked beside a round.
func (r *round) mayStopNow(node *v1.Node, pods []*v1.Pod) guard.Blockers {
	n := power.NewNode(node)
	for _, pod := range pods {
		if !apis.HasEnded(pod) {
			n.Pods = append(n.Pods, power.NewPod(pod, false))
		}
	}
	sample := r.freshTelemetry().Node(node.Name)
	facts := r.factsOf(n, apis.PowerStatusOf(node), r.leases.report(node))
	facts.Now = r.Clock.Now()
	facts.Load = &guard.Load{
		Measured: sample.Fresh(telemetry.CPU), Required: r.telemetry.Prometheus.URL != "", LimitPercent: r.config.MaxIdleCPUPercent,
		Cores: node.Status.Allocatable.Cpu().AsApproximateFloat64(), Covered: sample.Covered.CPU, Daemons: n.DaemonCPU(), Emptied: true,
		GPUs: power.GPULoadOf(sample),
	}
	if entry := r.config.DriversOf(node.Name); entry != nil {
		facts.Route = &guard.Route{}
		_, facts.Route.DriverError = driver.Credentials(entry, driver.Secrets(r.Secrets))
	}
	return guard.MayStop(facts)
}

// fetchPods asks the API server, not a cache, for the pods bound to a node.
func (o *Operator) fetchPods(ctx context.Context, node string) (pods []*v1.Pod, err error) {
	list, err := o.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		pods = append(pods, &list.Items[i])
	}
	return pods, nil
}

// askGuard gives every node of a survey its blockers.
func (r *round) askGuard(s *survey) error {
	storage, err := r.view.storageUses(s.Nodes)
	if err != nil {
		return err
	}
	facts := map[string]guard.Facts{}
	senders := map[string]bool{}
	for _, n := range s.Nodes {
		name := n.Object.Name
		agent := r.leases.report(n.Object)
		its := r.factsOf(n, s.status[name], agent)
		its.Storage = storage[name]
		its.Route = r.routeOf(n, agent)
		facts[name] = its
		knowsAddresses := agent == nil || !agent.CannotWake
		senders[name] = n.State == apis.Awake && apis.IsReady(n.Object) && hasReadyAgent(n) && knowsAddresses
		s.errors[name] = errorsOf(its, agent)
	}
	r.routeMagicPackets(s, facts, senders)
	budgets := s.storageBudgets()
	for _, n := range s.Nodes {
		its := facts[n.Object.Name]
		all := guard.MayStop(its)
		s.pins[n.Object.Name] = all.Lasting()
		if r.config.Mode != apis.Active {
			its.Config = nil // Observe previews the nodes that lack drivers too
			all = guard.MayStop(its)
		}
		all = append(all, budgetBlockers(budgets[n.Object.Name])...)
		// The planner moves pods away, and the stop waits for their volumes to follow.
		n.SetBlockers(all.Without(guard.Occupied, guard.VolumesAttached))
	}
	return nil
}

// routeOf returns the state of what switches a node off and on: its agent, and its drivers' credentials.
func (r *round) routeOf(n *power.Node, agent *agentreport.Report) *guard.Route {
	route := &guard.Route{}
	entry := r.config.DriversOf(n.Object.Name)
	if entry == nil {
		return route
	}
	_, route.DriverError = driver.Credentials(entry, r.secret)
	switch {
	case n.State.IsDown():
	case !hasReadyAgent(n):
		route.AgentProblem = "no wattpack-agent is Ready there to shut it down"
	case agent != nil && agent.Unconfigured:
		route.AgentProblem = "its agent has no valid " + apis.WattpackFile
	case agent == nil && entry.PowerOff.Plug != nil:
		route.AgentProblem = "its agent has not reported, and a plug is cut only on its word; apply the power component again"
	}
	return route
}

func hasReadyAgent(n *power.Node) bool {
	return slices.ContainsFunc(n.Pods, func(p *power.Pod) bool {
		return p.Object.Namespace == apis.AgentNamespace && apis.BelongsToNode(p.Object) && podutil.IsPodReady(p.Object)
	})
}

// routeMagicPackets makes sure that each subnet with Wake-on-LAN keeps an agent awake, since a
// broadcast does not cross a router. One on a node that never sleeps will do; failing that, the first is kept.
func (r *round) routeMagicPackets(s *survey, facts map[string]guard.Facts, canSend map[string]bool) {
	// An agent that has not reported may never have reached the API server. A wake tries it, but no stop relies on it.
	hasReported := func(n *power.Node) bool { return r.leases.report(n.Object) != nil }
	sendersIn := map[string][]*power.Node{}
	for _, n := range s.Nodes {
		entry := r.withRecorded.DriversOf(n.Object.Name)
		if entry == nil || entry.PowerOn.WakeOnLAN == nil {
			continue
		}
		card := entry.PowerOn.WakeOnLAN
		senders, known := sendersIn[card.Subnet]
		if !known {
			senders = slices.DeleteFunc(slices.Clone(s.Nodes), func(o *power.Node) bool { return !canSend[o.Object.Name] || !card.Reaches(o.Object) })
			sendersIn[card.Subnet] = senders
			trusted := slices.DeleteFunc(slices.Clone(senders), func(o *power.Node) bool { return !hasReported(o) })
			neverSleeps := func(o *power.Node) bool { return len(guard.MayStop(facts[o.Object.Name]).Lasting()) > 0 }
			if len(trusted) > 0 && !slices.ContainsFunc(trusted, neverSleeps) {
				facts[trusted[0].Object.Name].Route.SendsTo = card.Subnet
			}
		}
		n.Unreachable = n.Unreachable || len(senders) == 0
		facts[n.Object.Name].Route.NoSender = !slices.ContainsFunc(senders, hasReported)
	}
}

// secret reads a key of the Secret at most once a round.
func (r *round) secret(key string) ([]byte, error) {
	read, known := r.secrets[key]
	if !known {
		read.value, read.err = r.Secrets(key)
		r.secrets[key] = read
	}
	return read.value, read.err
}

type secretValue struct {
	value []byte
	err   error
}
