package holder

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/internal/hold/allowance"
	"github.com/wattpack/wattpack/pkg/apis"
)

// runWorker makes the requests for single pods, so that a thousand of them delay no release.
func (h *Holder) runWorker(ctx context.Context) {
	for {
		uid, stopped := h.work.Get()
		if stopped {
			return
		}
		if err := h.sync(ctx, uid); err != nil {
			klog.FromContext(ctx).Error(err, "A request for a held pod failed, and will be tried again", "uid", uid)
			h.work.AddRateLimited(uid)
		} else {
			h.work.Forget(uid)
		}
		h.work.Done(uid)
	}
}

func (h *Holder) sync(ctx context.Context, uid types.UID) error {
	h.mu.Lock()
	e := h.entries[uid]
	h.mu.Unlock()
	pod := h.podOf(uid, e)
	if pod == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if e.released != "" {
		return h.tellRelease(ctx, pod, e)
	}
	if h.ownersAreDue(pod, e) {
		if err := h.updateOwners(ctx, pod, e.owners); err != nil {
			return err
		}
	}
	return h.tellHold(ctx, pod, e)
}

func (h *Holder) ownersAreDue(pod *v1.Pod, e entry) bool {
	return allowance.Owner(pod, "Job") != nil && h.Clock.Since(e.owners.read) >= ownersInterval
}

// updateOwners keeps what was known if it fails. A pod of which nothing is known will be released,
// unless it has a recorded hold to wait by and the error may pass. Only that error is returned.
func (h *Holder) updateOwners(ctx context.Context, pod *v1.Pod, known owners) error {
	found, err := h.readOwners(ctx, pod)
	if known.job == nil && allowance.HoldOf(pod) != nil && isTransient(err) {
		return err
	}
	if err != nil {
		found = known
		if known.job == nil {
			found.err = err
			h.Recorder.Eventf(pod, nil, v1.EventTypeWarning, "NotHeld", "Scheduling", "%s",
				apis.EventNote("It runs at once, because its allowance cannot be worked out: "+err.Error()))
		}
		found.read = h.Clock.Now()
	}
	h.edit(pod.UID, func(e *entry) { e.owners = found })
	return nil
}

var errJobReplaced = errors.New("its Job has been replaced")

func isTransient(err error) bool {
	return err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && !errors.Is(err, errJobReplaced)
}

// readOwners asks the API server. A cache could lack a new Job, and would hold every Job in the cluster.
func (h *Holder) readOwners(ctx context.Context, pod *v1.Pod) (owners, error) {
	owner := allowance.Owner(pod, "Job")
	if last := h.lastOwners; last.job != nil && last.job.UID == owner.UID && h.Clock.Since(last.read) < forecastInterval {
		return last, nil
	}
	found := owners{read: h.Clock.Now()}
	var err error
	found.namespace, err = h.Namespaces.Get(pod.Namespace)
	if err != nil { // the cache may lack a new one
		found.namespace, err = h.Client.CoreV1().Namespaces().Get(ctx, pod.Namespace, metav1.GetOptions{})
	}
	if err != nil {
		return found, err
	}
	found.job, err = h.Client.BatchV1().Jobs(pod.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
	if err != nil {
		return found, err
	}
	if found.job.UID != owner.UID {
		return found, errJobReplaced
	}
	if parent := allowance.Owner(found.job, "CronJob"); parent != nil {
		found.cronJob, err = h.Client.BatchV1().CronJobs(pod.Namespace).Get(ctx, parent.Name, metav1.GetOptions{})
		if err != nil {
			return found, err
		}
	}
	h.lastOwners = found
	return found, nil
}

// tellHold writes only when a time changes, since the saving does at every revision.
func (h *Holder) tellHold(ctx context.Context, pod *v1.Pod, e entry) error {
	told := e.told
	if told == nil {
		told = allowance.HoldOf(pod)
	}
	if e.hold == nil || sameTimes(told, e.hold) {
		return nil
	}
	since := h.Clock.Now()
	if recorded := allowance.ConditionOf(pod); recorded != nil {
		since = recorded.LastTransitionTime.Time
	}
	if err := h.write(ctx, pod, e.hold.Condition(since)); err != nil {
		return err
	}
	h.edit(pod.UID, func(current *entry) { current.told = e.hold })
	return nil
}

func sameTimes(told, chosen *allowance.Hold) bool {
	return told != nil && told.Until.Sub(chosen.Until).Abs() < time.Second && told.Latest.Sub(chosen.Latest).Abs() < time.Second
}

// recordedAsHeld allows for a cache that has yet to show the last write.
func (e entry) recordedAsHeld(pod *v1.Pod) bool {
	if recorded := allowance.ConditionOf(pod); recorded != nil {
		return recorded.Status == v1.ConditionTrue
	}
	return e.told != nil
}

func (h *Holder) tellRelease(ctx context.Context, pod *v1.Pod, e entry) error {
	if !e.recordedAsHeld(pod) {
		return nil
	}
	return h.write(ctx, pod, allowance.Released(h.Clock.Now(), e.released))
}

// write sets the pod's condition, and says the same in an Event.
func (h *Holder) write(ctx context.Context, pod *v1.Pod, condition v1.PodCondition) error {
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"uid": pod.UID}, // fails on a later pod of the same name
		"status":   map[string]any{"conditions": []v1.PodCondition{condition}},
	})
	if err != nil {
		return err
	}
	written, err := h.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	if err != nil {
		return err
	}
	h.Recorder.Eventf(written, nil, v1.EventTypeNormal, condition.Reason, "Scheduling", "%s", apis.EventNote(condition.Message))
	return nil
}
