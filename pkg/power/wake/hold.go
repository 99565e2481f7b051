package wake

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/wattpack/wattpack/pkg/apis"
)

// Hold keeps the named nodes on until a time, or every node if none is named. It returns those that
// exist, as they then are. A longer hold stays, since it may be someone else's.
func Hold(ctx context.Context, client kubernetes.Interface, names []string, until time.Time) ([]*v1.Node, error) {
	nodes, err := listNodes(ctx, client, names)
	if err != nil {
		return nil, err
	}
	until = until.UTC().Truncate(time.Second)
	text := until.Format(time.RFC3339)
	for i, node := range nodes {
		if present, _ := apis.HeldAwake(node, time.Time{}); !present.Before(until) {
			continue
		}
		nodes[i], err = setHold(ctx, client, node.Name, &text)
		if err != nil {
			return nil, fmt.Errorf("cannot hold node %s: %w", node.Name, err)
		}
	}
	return nodes, nil
}

// EndHold ends the holds of the named nodes, or of every node if none is named. It returns those that had one.
func EndHold(ctx context.Context, client kubernetes.Interface, names []string) (ended []string, err error) {
	nodes, err := listNodes(ctx, client, names)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.ContainsFunc(nodes, func(n *v1.Node) bool { return n.Name == name }) {
			return nil, fmt.Errorf("there is no node %s", name)
		}
	}
	for _, node := range nodes {
		if _, set := node.Annotations[apis.AwakeUntilKey]; !set {
			continue
		}
		if _, err := setHold(ctx, client, node.Name, nil); err != nil {
			return ended, fmt.Errorf("cannot end the hold of node %s: %w", node.Name, err)
		}
		ended = append(ended, node.Name)
	}
	return ended, nil
}

func listNodes(ctx context.Context, client kubernetes.Interface, names []string) (nodes []*v1.Node, err error) {
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot list nodes: %w", err)
	}
	for _, node := range list.Items {
		if len(names) == 0 || slices.Contains(names, node.Name) {
			nodes = append(nodes, &node)
		}
	}
	return nodes, nil
}

// setHold removes the annotation if until is nil.
func setHold(ctx context.Context, client kubernetes.Interface, name string, until *string) (*v1.Node, error) {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]*string{apis.AwakeUntilKey: until}}})
	if err != nil {
		return nil, err
	}
	return client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
}
