package operator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

func (o *Operator) carryOut(ctx context.Context, a power.Action, config *apis.Power) error {
	node := a.Node.Object
	status := apis.PowerStatusOf(node)
	switch a.Verb {
	case power.Evict:
		return o.evict(ctx, a)
	case power.Drain:
		if !status.Proven && o.trialUnderWay() {
			return nil // if waking turns out not to work, only one node is stranded
		}
	case power.Stop:
		if vacant, err := o.isVacant(ctx, node.Name); !vacant || !apis.IsReady(node) || holdsVolumes(node) {
			return err // the drain times out if this lasts
		}
	}
	_, err := o.store(ctx, node, power.Begin(a, status, o.Clock.Now(), &config.Timeouts))
	return err
}

func holdsVolumes(node *v1.Node) bool {
	return len(node.Status.VolumesAttached)+len(node.Status.VolumesInUse) > 0 && node.Annotations[apis.SleepWithStorageKey] != "true"
}

func (o *Operator) trialUnderWay() bool {
	for name, node := range o.view.nodes {
		if w, ok := o.written[name]; ok {
			node = w.node
		}
		if status := apis.PowerStatusOf(node); status.State != apis.Awake && !status.Proven {
			return true
		}
	}
	return false
}

// isVacant asks the API server, not a cache, whether a node holds only its own pods.
func (o *Operator) isVacant(ctx context.Context, node string) (bool, error) {
	pods, err := o.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()})
	return err == nil && !slices.ContainsFunc(pods.Items, func(p v1.Pod) bool { return apis.Occupies(&p) }), err
}

func (o *Operator) evict(ctx context.Context, a power.Action) error {
	pod := a.Pod.Object
	// The version makes sure that it is still the pod that was judged, with no do-not-disrupt added since.
	err := o.Client.PolicyV1().Evictions(pod.Namespace).Evict(ctx, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}},
	})
	switch {
	case err == nil:
		o.history.Evicted(o.Clock.Now(), a)
		o.Metrics.evictions.Inc()
		o.Recorder.Eventf(pod, nil, v1.EventTypeNormal, "Consolidated", "Evict", "Evicted because %s", a.Reason)
		return nil
	case apierrors.IsNotFound(err), apierrors.IsConflict(err), apierrors.IsTooManyRequests(err):
		return nil // a budget's refusal among them: the drain waits, and times out if it lasts
	}
	a.Verb, a.Reason = power.Abort, fmt.Sprintf("pod %s could not be evicted: %v", a.Pod, err)
	_, undoErr := o.store(ctx, a.Node.Object, power.Begin(a, apis.PowerStatusOf(a.Node.Object), o.Clock.Now(), nil))
	return errors.Join(err, undoErr)
}

// written is a node as we wrote it, with the versions that it supersedes.
type written struct {
	node       *v1.Node
	supersedes []string
}

// withWrites hides the cache's lag behind our own writes, so that no step is taken twice.
func (o *Operator) withWrites(nodes []*v1.Node) []*v1.Node {
	pending := map[string]written{}
	for i, node := range nodes {
		if w := o.written[node.Name]; slices.Contains(w.supersedes, node.ResourceVersion) {
			nodes[i], pending[node.Name] = w.node, w
		}
	}
	o.written = pending
	return nodes
}

// store writes a status and its taint together. It returns nil if the node has changed since
// it was judged; the next round judges it again.
func (o *Operator) store(ctx context.Context, node *v1.Node, status apis.PowerStatus) (*v1.Node, error) {
	before, changed := apis.PowerStatusOf(node), apis.WithPowerStatus(node, status)
	stored, err := o.patch(ctx, node, map[string]any{apis.PowerStatusKey: status.String()}, map[string]any{"taints": changed.Spec.Taints})
	if stored == nil || before.State == status.State {
		return stored, err
	}
	eventType := v1.EventTypeNormal
	if status.Failures > before.Failures {
		eventType = v1.EventTypeWarning
	}
	o.Metrics.transitions.WithLabelValues(string(status.State)).Inc()
	klog.FromContext(ctx).Info("Node changed its power state", "node", node.Name, "from", before.State, "to", status.State, "reason", status.Reason)
	o.Recorder.Eventf(stored, nil, eventType, "Node"+string(status.State), "ManagePower", "%s", status.Reason)
	return stored, nil
}

func (o *Operator) patch(ctx context.Context, node *v1.Node, annotations, spec map[string]any) (*v1.Node, error) {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": node.ResourceVersion, "annotations": annotations}, "spec": spec})
	if err != nil {
		return nil, err
	}
	stored, err := o.Client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("node %s: %w", node.Name, err)
	}
	o.written[node.Name] = written{stored, append(o.written[node.Name].supersedes, node.ResourceVersion)}
	return stored, nil
}

// publishReserves skips a node that has just changed, which the next round judges again.
func (o *Operator) publishReserves(ctx context.Context, changes []power.Reservation) (errs error) {
	for _, c := range changes {
		var value any // nil removes the annotation
		if text := c.Reserve.String(); text != "" {
			value = text
		}
		_, err := o.patch(ctx, c.Node.Object, map[string]any{apis.ReserveKey: value}, map[string]any{})
		errs = errors.Join(errs, err)
	}
	return errs
}
