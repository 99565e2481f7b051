package agent

import (
	"cmp"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// toWake returns the cards, on this node's subnets, of the nodes that are being woken and of the
// sleepers whose Node was deleted. Addresses come from Wattpack's own namespace, never from a Node.
func toWake(v View, now time.Time) (targets []*apis.WakeOnLAN) {
	if v.Node == nil {
		return nil
	}
	names := v.sleepers.Deleted(v.Others)
	for _, node := range v.Others {
		if apis.PowerStatusOf(node).RequestsWake(now) {
			names = append(names, node.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	config := v.sleepers.Complete(cmp.Or(v.Power, &apis.Power{}))
	for _, name := range names {
		d := config.DriversOf(name)
		if d != nil && name != v.Node.Name && d.PowerOn.WakeOnLAN != nil && d.PowerOn.WakeOnLAN.Reaches(v.Node) {
			targets = append(targets, d.PowerOn.WakeOnLAN)
		}
	}
	return targets
}
