package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	// startLimit allows for pulling an image.
	startLimit = 10 * time.Minute
	// sweepLimit allows for a pod's default grace period, twice over.
	sweepLimit = time.Minute
)

// hopeless are the reasons for a container to wait that waiting will not mend.
var hopeless = []string{"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError", "CreateContainerError"}

// A task is a Job that was created, and its pod as last seen.
type task struct {
	*batchv1.Job
	pod *v1.Pod
}

// container names the one whose log and end count, as kubectl chooses it.
func (t *task) container() string {
	return cmp.Or(t.Spec.Template.Annotations["kubectl.kubernetes.io/default-container"], t.Spec.Template.Spec.Containers[0].Name)
}

func (t *task) state() v1.ContainerState {
	if t.pod != nil {
		for _, status := range t.pod.Status.ContainerStatuses {
			if status.Name == t.container() {
				return status.State
			}
		}
	}
	return v1.ContainerState{}
}

// start creates a Job, and waits for its container to start.
func (r *Recorder) start(ctx context.Context, job *batchv1.Job) (*task, error) {
	// A cancelled request could still take effect, after the sweep that should remove it.
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), sweepLimit)
	defer cancel()
	if _, err := r.Client.BatchV1().Jobs(r.Namespace).Create(steady, job, metav1.CreateOptions{}); err != nil {
		return nil, fmt.Errorf("cannot create the %s Job: %w", job.Labels[RoleKey], err)
	}
	t := &task{Job: job}
	return t, r.await(ctx, t, "start", startLimit, func(s v1.ContainerState) bool { return s.Running != nil || s.Terminated != nil })
}

// await follows a task's pod until its container is in a wanted state, or has failed.
func (r *Recorder) await(ctx context.Context, t *task, verb string, limit time.Duration, wanted func(v1.ContainerState) bool) error {
	role := t.Labels[RoleKey]
	return r.poll(ctx, limit, func(ctx context.Context) (bool, error) {
		pods, err := r.Client.CoreV1().Pods(r.Namespace).List(ctx, metav1.ListOptions{LabelSelector: batchv1.JobNameLabel + "=" + t.Name})
		switch {
		case err != nil:
			return apierrors.IsForbidden(err), err
		case len(pods.Items) > 0:
			t.pod = &pods.Items[0]
			err = r.failure(ctx, t)
		case t.pod != nil:
			err = errors.New("its pod was deleted")
		default:
			err = r.refusal(ctx, t)
		}
		if err != nil {
			return true, fmt.Errorf("the %s failed: %w", role, err)
		}
		if wanted(t.state()) {
			return true, nil
		}
		return false, fmt.Errorf("the %s did not %s within %v", role, verb, limit)
	})
}

func (r *Recorder) failure(ctx context.Context, t *task) error {
	status := t.pod.Status
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if w := c.State.Waiting; w != nil && slices.Contains(hopeless, w.Reason) {
			return fmt.Errorf("%s: %s", w.Reason, w.Message)
		}
	}
	if end := t.state().Terminated; end != nil && end.ExitCode != 0 {
		log, _ := r.Logs(ctx, t.pod, t.container()) // The status says enough without it.
		return fmt.Errorf("exit status %d (%s), after logging %.200q", end.ExitCode, end.Reason, lastLine(log))
	}
	if status.Phase == v1.PodFailed {
		return errors.New(cmp.Or(strings.TrimSpace(status.Reason+" "+status.Message), "another of its containers failed"))
	}
	return nil
}

// refusal returns why the Job has no pod, if a quota or a policy is the cause.
func (r *Recorder) refusal(ctx context.Context, t *task) error {
	events, err := r.Client.CoreV1().Events(r.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "reason=FailedCreate,involvedObject.name=" + t.Name})
	if err == nil && len(events.Items) > 0 {
		return errors.New(events.Items[0].Message)
	}
	return nil
}

// sweep removes every recording's Jobs from a node, even after ctx has ended, and waits
// until their pods are gone.
func (r *Recorder) sweep(ctx context.Context, node string) error {
	err := r.poll(context.WithoutCancel(ctx), sweepLimit, func(ctx context.Context) (bool, error) {
		err := r.remove(ctx, node)
		return err == nil || apierrors.IsForbidden(err), err
	})
	if err != nil {
		return fmt.Errorf("cannot clear node %s: %w; run 'kubectl delete jobs -n %s -l %s'", node, err, r.Namespace, RoleKey)
	}
	return nil
}

func (r *Recorder) remove(ctx context.Context, node string) error {
	jobs, pods := r.Client.BatchV1().Jobs(r.Namespace), r.Client.CoreV1().Pods(r.Namespace)
	ours := metav1.ListOptions{LabelSelector: RoleKey}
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
