package controller

import (
	"context"
	"encoding/json"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/learn"
)

// addLearner has the leader learn each node's power curve, and annotate the node with it.
func (p *process) addLearner() error {
	learner := &learn.Learner{
		Clock:  p.clock,
		Config: func() apis.Learning { return p.config.Load().Telemetry.Learning },
		Edited: p.edits(),
		Nodes:  p.nodes,
		History: func(ctx context.Context, nodes []*v1.Node, from, to time.Time) (map[string]telemetry.History, error) {
			return p.monitor.Reader().History(ctx, nodes, from, to) // an edit replaces the reader
		},
		Annotate: p.annotate,
		Notify:   p.notify,
	}
	return p.manager.Add(job{run: learner.Run, leaderOnly: true})
}

// annotate sets annotations on a node, unless it has been deleted.
func (p *process) annotate(ctx context.Context, node string, annotations map[string]string) error {
	patch, err := annotationPatch(annotations)
	if err != nil {
		return err
	}
	target := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}
	return client.IgnoreNotFound(p.manager.GetClient().Patch(ctx, target, client.RawPatch(types.MergePatchType, patch)))
}

// annotationPatch returns a merge patch that sets annotations, and removes those whose value is empty.
func annotationPatch(annotations map[string]string) ([]byte, error) {
	values := map[string]any{}
	for key, value := range annotations {
		values[key] = value
		if value == "" {
			values[key] = nil
		}
	}
	return json.Marshal(map[string]any{"metadata": map[string]any{"annotations": values}})
}
