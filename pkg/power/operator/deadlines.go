package operator

import (
	"context"
	"errors"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/apis"
)

const outcomeAtRisk, outcomeMet, outcomeMissed = "at_risk", "met", "missed"

// A watchedPod is an unfinished pod with a deadline, and what has been said of it.
type watchedPod struct {
	reference               *v1.ObjectReference
	deadline                apis.Deadline
	started, atRisk, missed bool
}

// followDeadlines reports each deadline that is at risk, met or missed, once.
func (o *Operator) followDeadlines(ctx context.Context, pods []*v1.Pod) (errs error) {
	now, present := o.Clock.Now(), map[types.UID]*watchedPod{}
	for _, pod := range pods {
		w := o.watched[pod.UID]
		if w == nil {
			d := apis.DeadlineOf(pod)
			if d.IsZero() {
				continue
			}
			w = &watchedPod{deadline: d, reference: &v1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}}
			w.missed = o.watched == nil && now.After(d.Due) // the last leader has said so
		}
		present[pod.UID] = w
		o.judgeUnfinished(w, pod, now)
	}
	for uid, w := range o.watched {
		if present[uid] != nil || w.missed {
			continue
		}
		if err := o.judgeEnded(ctx, w); err != nil {
			present[uid], errs = w, errors.Join(errs, err)
		}
	}
	o.watched = present
	return errs
}

// statusLag is how long a pod's end may take to show in its status.
const statusLag = 10 * time.Second

func (o *Operator) judgeUnfinished(w *watchedPod, pod *v1.Pod, now time.Time) {
	start, running := apis.StartTime(pod)
	if running && !w.started && !start.IsZero() {
		w.started = true
		if !slices.ContainsFunc(pod.Status.ContainerStatuses, func(c v1.ContainerStatus) bool { return c.RestartCount > 0 }) {
			o.history.Started(start.Sub(apis.BindTime(pod)))
		}
	}
	switch {
	case pod.Spec.NodeName == "":
		start = now.Add(o.history.StartUp())
	case !running:
		start = now.Add(-statusLag)
	}
	switch late := start.Add(w.deadline.Runtime).Sub(w.deadline.Due); {
	case w.missed:
	case now.Sub(w.deadline.Due) > statusLag:
		w.missed = true
		o.tell(w, outcomeMissed, v1.EventTypeWarning, "DeadlineMissed", "It has not finished by its deadline, %s, and carries on")
	case late > 0 && !w.atRisk:
		w.atRisk = true
		o.tell(w, outcomeAtRisk, v1.EventTypeWarning, "DeadlineAtRisk", "It starts too late for its expected runtime to end by %s")
	}
}

// judgeEnded asks the API server, because the cache drops a pod without its last status. One
// that failed or was deleted has neither met nor missed its deadline.
func (o *Operator) judgeEnded(ctx context.Context, w *watchedPod) error {
	pod, err := o.Client.CoreV1().Pods(w.reference.Namespace).Get(ctx, w.reference.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return err
	case pod.UID != w.reference.UID || pod.Status.Phase != v1.PodSucceeded:
	case apis.FinishTime(pod).After(w.deadline.Due):
		o.tell(w, outcomeMissed, v1.EventTypeWarning, "DeadlineMissed", "It finished after its deadline, %s")
	default:
		o.tell(w, outcomeMet, v1.EventTypeNormal, "DeadlineMet", "It finished by its deadline, %s")
	}
	return nil
}

func (o *Operator) tell(w *watchedPod, outcome, eventType, reason, format string) {
	o.Metrics.deadlines.WithLabelValues(outcome).Inc()
	o.Recorder.Eventf(w.reference, nil, eventType, reason, "FollowDeadline", format, w.deadline.Due.UTC().Format(time.RFC3339))
}
