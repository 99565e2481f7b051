package objects

import (
	v1 "k8s.io/api/core/v1"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
)

// Nodes returns the set's nodes with the API's defaults, under which a node that states
// only its capacity can allocate all of it. There must be at least one.
func (s *Set) Nodes() ([]*v1.Node, error) {
	nodes := OfType[*v1.Node](s)
	if len(nodes) == 0 {
		return nil, s.errorf("there are no nodes in it; save them with 'kubectl get nodes -o yaml'")
	}
	seen := map[string]bool{}
	for i, node := range nodes {
		corev1.SetObjectDefaults_Node(node)
		if node.Name == "" {
			return nil, s.errorf("node number %d has no name; set metadata.name", i+1)
		}
		if seen[node.Name] {
			return nil, s.errorf("node %s appears twice; remove or rename one", node.Name)
		}
		seen[node.Name] = true
		for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourcePods} {
			if amount := node.Status.Allocatable[name]; amount.Sign() <= 0 {
				s.warnf("node %s can allocate no %s; set it under status.allocatable", node.Name, name)
			}
		}
	}
	return nodes, nil
}
