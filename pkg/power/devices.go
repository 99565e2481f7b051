package power

import (
	"slices"
	"time"
)

// This file allows for devices, such as GPUs, that register some time after their node is Ready.

// DevicePatience is how long after Ready a node's devices are counted on. A GPU's driver can take 15 minutes.
const DevicePatience = 20 * time.Minute

// awaitsOnlyDevices reports whether a node counts as booting only because some devices have yet to
// register. It already runs any pod that needs none of them.
func (n *Node) awaitsOnlyDevices() bool { return len(n.awaitedDevices) > 0 }

// movesMustWait reports whether room that any pod might be moved to is still booting.
func (r *round) movesMustWait() bool {
	return slices.ContainsFunc(r.candidates, func(node *candidate) bool { return node.isBooting() && !node.awaitsOnlyDevices() })
}

// needsAwaitedDevices reports whether some pods request a device that a node has yet to register.
// Plans count on that device, so on paper they may move to where they cannot start.
func (r *round) needsAwaitedDevices(pods []*Pod) bool {
	for _, p := range pods {
		for name, count := range p.deviceRequests() {
			awaits := func(node *candidate) bool { return node.awaitedDevices[name] > 0 }
			if count > 0 && slices.ContainsFunc(r.candidates, awaits) {
				return true
			}
		}
	}
	return false
}
