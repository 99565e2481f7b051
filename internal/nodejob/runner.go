// Package nodejob runs short-lived Jobs on a chosen node, the load generator among them, and clears them away.
package nodejob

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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"
)

const (
	// StartLimit allows for pulling an image.
	StartLimit = 10 * time.Minute
	// sweepLimit allows for a pod's default grace period, twice over.
	sweepLimit = time.Minute
	// requestLimit keeps one request that hangs from stopping a run.
	requestLimit = 90 * time.Second
)

// fatalWaitingReasons are the reasons for a container to wait that waiting will not mend.
var fatalWaitingReasons = []string{"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError", "CreateContainerError"}

// A Runner starts, follows and removes Jobs in one namespace.
type Runner struct {
	Client    kubernetes.Interface
	Namespace string
	// Logs returns the end of the log of a pod's container.
	Logs  func(ctx context.Context, pod *v1.Pod, container string) (string, error)
	Clock clock.Clock
	// Interval is the time between looks at something that is awaited.
	Interval time.Duration
}

// A Task is a Job that was created, and its pod as last seen.
type Task struct {
	*batchv1.Job
	Pod *v1.Pod
	// created is by the Runner's clock.
	created time.Time
}

// Container names the one whose log and end count, as kubectl chooses it.
func (t *Task) Container() string {
	return cmp.Or(t.Spec.Template.Annotations["kubectl.kubernetes.io/default-container"], t.Spec.Template.Spec.Containers[0].Name)
}

// State is that of the container, as last seen.
func (t *Task) State() v1.ContainerState {
	if t.Pod != nil {
		for _, status := range t.Pod.Status.ContainerStatuses {
			if status.Name == t.Container() {
				return status.State
			}
		}
	}
	return v1.ContainerState{}
}

// Start creates a Job, and waits for its container to start.
func (r *Runner) Start(ctx context.Context, job *batchv1.Job) (*Task, error) {
	// A cancelled request could still take effect, after the sweep that should remove it.
	uncancelled, cancel := context.WithTimeout(context.WithoutCancel(ctx), sweepLimit)
	defer cancel()
	if _, err := r.Client.BatchV1().Jobs(r.Namespace).Create(uncancelled, job, metav1.CreateOptions{}); err != nil {
		return nil, fmt.Errorf("cannot create the %s Job: %w", job.Labels[RoleKey], err)
	}
	t := &Task{Job: job, created: r.Clock.Now()}
	return t, r.Await(ctx, t, "start", StartLimit, func(s v1.ContainerState) bool { return s.Running != nil || s.Terminated != nil })
}

// Renew moves a task's deadline to some time from now. A task that is renewed often outlives
// a killed command only briefly.
func (r *Runner) Renew(ctx context.Context, t *Task, limit time.Duration) error {
	patch := fmt.Appendf(nil, `{"spec": {"activeDeadlineSeconds": %d}}`, deadlineSeconds(r.Clock.Since(t.created)+limit))
	if _, err := r.Client.BatchV1().Jobs(r.Namespace).Patch(ctx, t.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("cannot renew the %s Job: %w", t.Labels[RoleKey], err)
	}
	return nil
}

// Await follows a task's pod until its container is in a wanted state, or has failed.
func (r *Runner) Await(ctx context.Context, t *Task, verb string, limit time.Duration, wanted func(v1.ContainerState) bool) error {
	role := t.Labels[RoleKey]
	return r.Poll(ctx, limit, func(ctx context.Context) (bool, error) {
		pods, err := r.Client.CoreV1().Pods(r.Namespace).List(ctx, metav1.ListOptions{LabelSelector: batchv1.JobNameLabel + "=" + t.Name})
		switch {
		case err != nil:
			return apierrors.IsForbidden(err), err
		case len(pods.Items) > 0:
			t.Pod = &pods.Items[0]
			err = r.failure(ctx, t)
		case t.Pod != nil:
			err = errors.New("its pod was deleted")
		default:
			err = r.refusal(ctx, t)
		}
		if err != nil {
			return true, fmt.Errorf("the %s failed: %w", role, err)
		}
		if wanted(t.State()) {
			return true, nil
		}
		return false, fmt.Errorf("the %s did not %s within %v", role, verb, limit)
	})
}

func (r *Runner) failure(ctx context.Context, t *Task) error {
	status := t.Pod.Status
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if w := c.State.Waiting; w != nil && slices.Contains(fatalWaitingReasons, w.Reason) {
			return fmt.Errorf("%s: %s", w.Reason, w.Message)
		}
	}
	if end := t.State().Terminated; end != nil && end.ExitCode != 0 {
		log, _ := r.Logs(ctx, t.Pod, t.Container()) // The status says enough without it.
		return fmt.Errorf("exit status %d (%s), after logging %.200q", end.ExitCode, end.Reason, LastLine(log))
	}
	if status.Phase == v1.PodFailed {
		return errors.New(cmp.Or(strings.TrimSpace(status.Reason+" "+status.Message), "another of its containers failed"))
	}
	return nil
}

// refusal returns why the Job has no pod, if a quota or a policy is the cause.
func (r *Runner) refusal(ctx context.Context, t *Task) error {
	events, err := r.Client.CoreV1().Events(r.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "reason=FailedCreate,involvedObject.name=" + t.Name})
	if err == nil && len(events.Items) > 0 {
		return errors.New(events.Items[0].Message)
	}
	return nil
}

// Poll repeats try until it is done or the limit has passed, and returns its last error.
func (r *Runner) Poll(ctx context.Context, limit time.Duration, try func(context.Context) (done bool, err error)) error {
	for start := r.Clock.Now(); ; {
		limited, cancel := context.WithTimeout(ctx, requestLimit)
		done, err := try(limited)
		cancel()
		if done || r.Clock.Since(start) >= limit {
			return err
		}
		if err := r.Sleep(ctx, r.Interval); err != nil {
			return err
		}
	}
}

// Sleep waits, unless ctx ends first.
func (r *Runner) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-r.Clock.After(d):
		return nil
	}
}

// LastLine returns the last line of a log that is not blank.
func LastLine(log string) string {
	log = strings.TrimSpace(log)
	return log[strings.LastIndexByte(log, '\n')+1:]
}
