// Package allowance is the one answer to "how long may this pod be held?", and the condition that
// records a hold on the pod.
// Layer: models, pure.
package allowance

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/internal/cronjob"
	"github.com/wattpack/wattpack/pkg/apis"
)

// hookKeys mark the Jobs that a release or a sync waits for.
var hookKeys = []string{"helm.sh/hook", "argocd.argoproj.io/hook"}

// A hold must not make a pod miss its deadline, or be killed by Kubernetes. So room is left for a
// run that is half as long again as declared, and for pulling its image.
const (
	overrun  = 1.5
	pullTime = time.Minute
)

// Facts are a pod and the objects that bear on its allowance. Any but Pod may be nil.
type Facts struct {
	Pod       *v1.Pod
	Namespace *v1.Namespace
	Job       *batchv1.Job
	CronJob   *batchv1.CronJob
	// StartUp is the time from binding a pod until it runs.
	StartUp time.Duration
}

// Owner returns the reference to the Job or CronJob that controls an object, or nil.
func Owner(object metav1.Object, kind string) *metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil || owner.Kind != kind || owner.APIVersion != batchv1.SchemeGroupVersion.String() {
		return nil
	}
	return owner
}

// Inherits reports whether a pod is one that takes its Namespace's default, hooks aside.
func Inherits(pod *v1.Pod) bool {
	_, own := pod.Annotations[apis.DeferKey]
	return !own && Owner(pod, "Job") != nil
}

// Asked returns the time that the annotations give a pod, or 0.
func (f Facts) Asked() time.Duration {
	annotations := f.Pod.Annotations
	if Inherits(f.Pod) && f.Namespace != nil && !f.isHook() {
		annotations = f.Namespace.Annotations
	}
	asked, _ := apis.DeferOf(annotations)
	return asked
}

func (f Facts) isHook() bool {
	return slices.ContainsFunc(hookKeys, func(key string) bool {
		onJob := f.Job != nil && metav1.HasAnnotation(f.Job.ObjectMeta, key)
		return onJob || metav1.HasAnnotation(f.Pod.ObjectMeta, key)
	})
}

// Latest returns when the pod must have a node. It is the zero time for one that is not to be held.
func (f Facts) Latest() time.Time {
	asked := f.Asked()
	if asked == 0 {
		return time.Time{}
	}
	// Counting from the Job gives a retry no fresh allowance.
	created := f.Pod.CreationTimestamp.Time
	if f.Job != nil {
		created = f.Job.CreationTimestamp.Time
	}
	limits := []time.Time{created.Add(asked)}
	if deadline := apis.DeadlineOf(f.Pod); !deadline.IsZero() {
		limits = append(limits, BeforeDeadline(deadline, f.StartUp))
	}
	if f.Job != nil && f.Job.Spec.ActiveDeadlineSeconds != nil {
		limits = append(limits, f.beforeActiveDeadline())
	}
	if f.CronJob != nil {
		if next, runs := cronjob.Next(f.CronJob, created); runs {
			limits = append(limits, f.beforeNextRun(created, next))
		}
	}
	return slices.MinFunc(limits, time.Time.Compare)
}

// secondsNeeded is how long before it must have ended a pod is given a node, for its declared work.
func secondsNeeded(workSeconds float64, startUp time.Duration) float64 {
	return overrun*workSeconds + max(startUp, pullTime).Seconds()
}

// BeforeDeadline returns until when a pod with a deadline may be held.
func BeforeDeadline(deadline apis.Deadline, startUp time.Duration) time.Time {
	return addSeconds(deadline.Due, -secondsNeeded(deadline.Runtime.Seconds(), startUp))
}

// beforeActiveDeadline allows no wait without a declared runtime: the Job may need all of its time.
func (f Facts) beforeActiveDeadline() time.Time {
	started := ptr.Deref(f.Job.Status.StartTime, f.Job.CreationTimestamp).Time
	work := f.workSeconds()
	slack := float64(*f.Job.Spec.ActiveDeadlineSeconds) - secondsNeeded(work, f.StartUp)
	if work == 0 {
		slack = 0
	}
	return addSeconds(started, slack)
}

// beforeNextRun leaves a Job without a declared runtime half of the time between the runs.
func (f Facts) beforeNextRun(created, next time.Time) time.Time {
	work := f.workSeconds()
	if work == 0 {
		return created.Add(next.Sub(created) / 2)
	}
	return addSeconds(next, -secondsNeeded(work, f.StartUp))
}

// workSeconds is the declared runtime of the pod, and of the Job's pods that must run after it.
func (f Facts) workSeconds() float64 {
	rounds := int64(1)
	if f.Job != nil {
		left := int64(ptr.Deref(f.Job.Spec.Completions, 1) - f.Job.Status.Succeeded)
		atOnce := int64(max(ptr.Deref(f.Job.Spec.Parallelism, 1), 1))
		rounds = max((left+atOnce-1)/atOnce, 1)
	}
	return float64(rounds) * apis.ExpectedRuntime(f.Pod).Seconds()
}

// addSeconds stops at a century either way, because a Job's figures can overflow a Duration.
func addSeconds(t time.Time, seconds float64) time.Time {
	const century = 100 * 365 * 24 * 3600
	return t.Add(apis.Seconds(min(max(seconds, -century), century)))
}
