package simulate

import (
	"fmt"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file has the prebound pods: those whose node the trace names, as spec.nodeName would.
// They pass no scheduler.

// checkStartingNodes refuses a trace that puts a pod on a node that is unknown, or too small for it.
func (r *run) checkStartingNodes() error {
	for _, row := range r.arriving {
		if row.Node == "" {
			continue
		}
		n := r.byName[row.Node]
		if n == nil {
			return fmt.Errorf("the trace has pod %.63q on node %.63q, which is not among the nodes; correct or empty its cell in the column node", row.Name, row.Node)
		}
		if !n.isLargeEnough(needsOf(&row)) {
			return fmt.Errorf("the trace has pod %.63q on node %s, which is too small for it; correct or empty its cell in the column node", row.Name, row.Node)
		}
	}
	return nil
}

// isPrebound reports whether a pod has yet to start on the node that the trace names.
func (p *pod) isPrebound() bool { return !p.placed && p.Node != "" }

// startingNode returns the node that a pod's next bind must be to, or nil.
func (r *run) startingNode(p *pod) *node {
	if !p.isPrebound() {
		return nil
	}
	return r.byName[p.Node]
}

// admitsPrebound reports whether a prebound pod can start on the node now. Taints and cordons
// are ignored, as they do not keep out a pod that is already there.
func (n *node) admitsPrebound(p *pod) bool {
	return n.status.State == apis.Awake && n.isLargeEnough(n.use.plus(p.use, 1))
}

// requestWakeFor asks the planner to bring back the node that a pod must start on. The request
// ends with the node's next change of status.
func (n *node) requestWakeFor(p *pod) {
	if n.status.State == apis.Draining || n.status.State == apis.Asleep {
		n.view.Summons = "pod " + p.Name + " starts there"
	}
}
