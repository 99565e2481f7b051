package power

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"sort"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// This file learns how far each workload's pods run past the runtime that they declare. A pod that
// declares 10 minutes and takes 12 has an overrun of 0.2, and its successors count as urgent sooner.

const (
	// A workload is allowed the overrun that overrunPercentile of its last maxRuns kept within.
	overrunPercentile = 90
	maxRuns           = 50
	// maxOverrunRecords bounds the memory that Jobs which never recur can take.
	maxOverrunRecords = 4000
	// overrunStep rounds overruns, so that a reserve is not published again for every pod.
	overrunStep = 0.05
	// overrunNotice is how long before a pod needs it an overrun is published: a few rounds.
	overrunNotice = 30 * time.Second
)

// A jobKey names the pods that do the same work, and declare the same runtime: an overrun is a
// share of that, and says nothing of a declaration that has been corrected.
type jobKey struct {
	namespace, name string
	declared        time.Duration
}

// cronSuffix is the scheduled time, in minutes since 1970, that a CronJob adds to its Jobs' names.
var cronSuffix = regexp.MustCompile(`-\d{8}$`)

// jobKeyOf names a pod's CronJob, or else its Job or other owner, or else the pod.
func jobKeyOf(pod *v1.Pod, declared time.Duration) jobKey {
	name := cmp.Or(pod.GenerateName, pod.Name)
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		name = cronSuffix.ReplaceAllString(owner.Name, "")
	}
	return jobKey{pod.Namespace, name, declared}
}

// overruns is what History remembers of how far pods ran past their declared runtime, as shares of it.
type overruns map[jobKey]*overrunRecord

type overrunRecord struct {
	latest  []float64
	allowed float64
	updated time.Time
}

// Finished records how long a pod with a deadline ran before it succeeded.
func (h *History) Finished(now time.Time, pod *v1.Pod, ran time.Duration) {
	declared := apis.DeadlineOf(pod).Runtime
	if declared <= 0 {
		return
	}
	share := min(max(ran.Seconds()/declared.Seconds()-1, 0), apis.MaxOverrun)
	share = math.Round(share/overrunStep) * overrunStep
	if h.overruns == nil {
		h.overruns = overruns{}
	}
	h.overruns.add(now, jobKeyOf(pod, declared), share)
	if len(h.overruns) > maxOverrunRecords {
		h.overruns.forgetOlderHalf()
	}
}

func (o overruns) add(now time.Time, key jobKey, share float64) {
	if o[key] == nil {
		o[key] = &overrunRecord{}
	}
	record := o[key]
	record.latest = keepLast(append(record.latest, share), maxRuns)
	record.allowed = slices.Sorted(slices.Values(record.latest))[len(record.latest)*overrunPercentile/100]
	record.updated = now
}

func (o overruns) forgetOlderHalf() {
	keys := slices.SortedFunc(maps.Keys(o), func(a, b jobKey) int {
		return cmp.Or(o[a].updated.Compare(o[b].updated), cmp.Compare(a.namespace, b.namespace),
			cmp.Compare(a.name, b.name), cmp.Compare(a.declared, b.declared))
	})
	for _, key := range keys[:len(keys)/2] {
		delete(o, key)
	}
}

// allowedFor returns the overrun to plan for in a pod. One workload says nothing of another: pods
// that are wrongly taken for urgent use up the reserve.
func (o overruns) allowedFor(p *Pod) float64 {
	if own := o[p.job]; own != nil {
		return own.allowed
	}
	return 0
}

// overrunToPublish returns the overrun that opens the reserve to the pending pods which it was kept
// for. The scheduler knows no workload's own, and applies this one to every pod with a deadline,
// so it is no larger, and stands no longer, than they need.
func (r *round) overrunToPublish() (overrun float64) {
	for _, p := range r.Pending {
		overrun = max(overrun, r.overrunNeededBy(p))
	}
	return overrun
}

// overrunNeededBy returns the least overrun that lets a pod into the reserve as soon as its own would.
func (r *round) overrunNeededBy(p *Pod) float64 {
	own := r.history.overruns.allowedFor(p)
	if own == 0 {
		return 0
	}
	wait := r.waitForReserve(p, own)
	if wait > overrunNotice {
		return 0
	}
	steps := sort.Search(int(math.Round(own/overrunStep)), func(steps int) bool {
		return r.waitForReserve(p, float64(steps)*overrunStep) <= wait
	})
	return float64(steps) * overrunStep
}
