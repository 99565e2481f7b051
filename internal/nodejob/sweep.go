package nodejob

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Sweep removes every Runner's Jobs from a node, even after ctx has ended, and waits
// until their pods are gone.
func (r *Runner) Sweep(ctx context.Context, node string) error { return r.sweep(ctx, node, RoleKey) }

// SweepRole is Sweep for the Jobs of one role.
func (r *Runner) SweepRole(ctx context.Context, node, role string) error {
	return r.sweep(ctx, node, RoleKey+"="+role)
}

func (r *Runner) sweep(ctx context.Context, node, selector string) error {
	err := r.Poll(context.WithoutCancel(ctx), sweepLimit, func(ctx context.Context) (bool, error) {
		err := r.remove(ctx, node, selector)
		return err == nil || apierrors.IsForbidden(err), err
	})
	if err != nil {
		return fmt.Errorf("cannot clear node %s: %w; run 'kubectl delete jobs -n %s -l %s'", node, err, r.Namespace, RoleKey)
	}
	return nil
}

func (r *Runner) remove(ctx context.Context, node, selector string) error {
	jobs := r.Client.BatchV1().Jobs(r.Namespace)
	pods := r.Client.CoreV1().Pods(r.Namespace)
	ours := metav1.ListOptions{LabelSelector: selector}
	list, err := jobs.List(ctx, ours)
	if err != nil {
		return err
	}
	for _, job := range list.Items {
		if job.Spec.Template.Spec.NodeName == node {
			err := jobs.Delete(ctx, job.Name, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)})
			if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	ours.FieldSelector = "spec.nodeName=" + node
	left, err := pods.List(ctx, ours)
	if err != nil || len(left.Items) == 0 {
		return err
	}
	// Not left to the garbage collector, which would keep a pod that has lost its owner.
	// One by one, because deleting a collection is a right of its own.
	for _, pod := range left.Items {
		if err := pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(1)); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return fmt.Errorf("pod %s is still there", left.Items[0].Name)
}
