package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/internal/power/move"
	"github.com/wattpack/wattpack/pkg/apis"
)

// moves are seen through beside the rounds, one batch at a time, since their evictions can be slow too.
type moves struct {
	mu       sync.Mutex
	underWay bool
	// err is that of the last batch.
	err error
}

// continueMoves takes the next step for every pod that is being replaced. It goes by the pods
// alone, in any mode, so that none is left behind by an earlier leader.
func (r *round) continueMoves(ctx context.Context) error {
	var batch []move.Move
	for _, pod := range r.pods {
		// With a cache that has not synced, every Deployment would look deleted.
		if apis.IsMoving(pod) && pod.DeletionTimestamp == nil && r.view != nil && r.view.others.synced {
			batch = append(batch, r.moveOf(pod))
		}
	}
	m := &r.moves
	m.mu.Lock()
	if len(batch) == 0 {
		m.err = nil
	}
	lastErr := m.err
	start := len(batch) > 0 && !m.underWay
	if start {
		m.underWay = true
	}
	m.mu.Unlock()
	if start {
		r.background(func() {
			err := r.takeSteps(ctx, batch)
			m.mu.Lock()
			defer m.mu.Unlock()
			m.underWay = false
			m.err = err
		})
	}
	return lastErr
}

func (o *Operator) takeSteps(ctx context.Context, batch []move.Move) (errs error) {
	for _, m := range batch {
		ctx, cancel := context.WithTimeout(ctx, evictionPatience)
		step, err := move.Continue(ctx, o.Client, m, o.Clock.Now())
		cancel()
		switch {
		case err != nil:
			errs = errors.Join(errs, fmt.Errorf("the move of pod %s/%s cannot go on: %w", m.Pod.Namespace, m.Pod.Name, err))
		case step == move.Evict:
			o.Metrics.evictions.Inc()
			o.Recorder.Eventf(m.Pod, nil, v1.EventTypeNormal, "Consolidated", "Evict", "Evicted because its replacement now serves")
		case step == move.CallOff:
			o.Recorder.Eventf(m.Pod, nil, v1.EventTypeNormal, "MoveCalledOff", "Evict", "It stays, and is back in its ReplicaSet")
		}
	}
	return errs
}

func (r *round) moveOf(moving *v1.Pod) move.Move {
	pod := moving.DeepCopy()
	m := move.Move{Pod: pod, Deployment: r.view.deploymentOf(pod), Forbidden: hasLostConsent(pod, r.view.objects)}
	m.Wanted = slices.ContainsFunc(r.nodes, func(n *v1.Node) bool {
		return n.Name == pod.Spec.NodeName && apis.PowerStatusOf(n).State == apis.Draining
	})
	if m.Deployment == nil {
		return m
	}
	for _, other := range r.pods {
		if other.Namespace != pod.Namespace {
			continue
		}
		if its := r.view.deploymentOf(other); its != nil && its.UID == m.Deployment.UID {
			m.Others = append(m.Others, other)
		}
	}
	return m
}

// hasLostConsent reports whether a moving pod's owner has since taken back what let the move begin.
func hasLostConsent(moving *v1.Pod, objects mobility.Objects) bool {
	pod := moving.DeepCopy()
	if set := move.ReplicaSetOf(pod); set != nil {
		set.Controller = new(true) // as it was before the move
	}
	facts := mobility.Gather(pod, true, objects)
	pins := mobility.Judge(facts).Pins
	return !facts.Adopted || slices.Contains(pins, mobility.Forbidden) || slices.Contains(pins, mobility.EmptyDir)
}

// deploymentOf returns nil for a pod that is of none.
func (v *view) deploymentOf(pod *v1.Pod) *appsv1.Deployment {
	reference := move.ReplicaSetOf(pod)
	if reference == nil {
		return nil
	}
	set := v.objects(reference.Kind, pod.Namespace, reference.Name)
	if set == nil {
		return nil
	}
	deployment, _ := mobility.Owner(set, v.objects).(*appsv1.Deployment)
	return deployment
}
