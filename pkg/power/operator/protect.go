package operator

import (
	"cmp"
	"slices"

	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// protect pins the nodes that must not sleep for reasons that their objects do not show.
func (o *Operator) protect(s *survey, mode apis.PowerMode) error {
	storage, err := o.view.storageNodes(s)
	if err != nil {
		return err
	}
	for _, n := range s.Nodes {
		name := n.Object.Name
		if name == o.OwnNode || slices.ContainsFunc(n.Pods, runsWattpack) {
			n.Pin = cmp.Or(n.Pin, "Wattpack itself runs there")
		}
		if n.Object.Annotations[apis.SleepWithStorageKey] != "true" {
			n.Pin = cmp.Or(n.Pin, storage[name])
		}
		s.cannotSleep[name] = cmp.Or(n.Pin, whyUndrivable(n, s.Config.DriversOf(name)))
	}
	s.keepSenders()
	for _, n := range s.Nodes {
		if mode == apis.Active {
			n.Pin = s.cannotSleep[n.Object.Name]
		}
	}
	return o.view.awaitRollouts(s)
}

func runsWattpack(p *power.Pod) bool { return p.Object.Namespace == apis.Namespace }

func whyUndrivable(n *power.Node, drivers *apis.NodeDrivers) string {
	switch {
	case drivers == nil:
		if n.State == apis.Asleep {
			n.Summons = "its drivers were removed while it slept" // the wake fails, and says so
		}
		return "it has no drivers under power.nodes, and so no way to be woken"
	case n.Object.Status.NodeInfo.BootID == "":
		return "it reports no boot ID, which a stop request is bound to"
	case drivers.PowerOff.UsesAgent() && n.State != apis.Asleep && n.State != apis.Waking && !hasAgent(n):
		return "no wattpack-agent is Ready there to shut it down"
	}
	return ""
}

func hasAgent(n *power.Node) bool {
	return slices.ContainsFunc(n.Pods, func(p *power.Pod) bool {
		return p.Object.Namespace == apis.AgentNamespace && apis.BelongsToNode(p.Object) && podutil.IsPodReady(p.Object)
	})
}

// keepSenders makes sure that each subnet with Wake-on-LAN keeps an agent awake, since a
// broadcast does not cross a router. One on a node that never sleeps will do; failing that,
// the first is kept.
func (s *survey) keepSenders() {
	senders := map[string][]*power.Node{}
	for _, n := range s.Nodes {
		drivers := s.Config.DriversOf(n.Object.Name)
		if drivers == nil || drivers.PowerOn.WakeOnLAN == nil {
			continue
		}
		subnet := drivers.PowerOn.WakeOnLAN.Subnet
		if _, seen := senders[subnet]; !seen {
			senders[subnet] = s.sendersIn(drivers.PowerOn.WakeOnLAN)
			if all := senders[subnet]; len(all) > 0 && !slices.ContainsFunc(all, func(o *power.Node) bool { return s.cannotSleep[o.Object.Name] != "" }) {
				s.cannotSleep[all[0].Object.Name] = "its agent must stay up to wake the others in " + subnet
			}
		}
		if len(senders[subnet]) == 0 {
			n.Unreachable = true
			s.cannotSleep[n.Object.Name] = cmp.Or(s.cannotSleep[n.Object.Name], "no wattpack-agent is Ready in "+subnet+" to wake it")
		}
	}
}

func (s *survey) sendersIn(card *apis.WakeOnLAN) (senders []*power.Node) {
	for _, n := range s.Nodes {
		if card.Reaches(n.Object) && n.State == apis.Awake && apis.IsReady(n.Object) && hasAgent(n) {
			senders = append(senders, n)
		}
	}
	return senders
}
