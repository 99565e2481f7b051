package power

import "github.com/wattpack/wattpack/pkg/energy"

// weighSupplies gives each candidate the carbon factor that the scheduler gives its node, as a
// share of the highest. A factor that all nodes have in common thus becomes exactly 1.
func (r *round) weighSupplies() {
	highest := 0.0
	for _, node := range r.candidates {
		node.carbon = r.Telemetry.CarbonFactorOf(node.Object.Name, &node.settings)
		highest = max(highest, node.carbon)
	}
	for _, node := range r.candidates {
		node.carbon /= highest
	}
}

// weigh returns what watts on this node count for in a decision. Reports show real watts instead.
func (node *candidate) weigh(watts energy.Watts) energy.Watts {
	return watts * energy.Watts(node.carbon)
}
