package operator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/internal/adoption"
	"github.com/wattpack/wattpack/internal/cronjob"
	"github.com/wattpack/wattpack/internal/hold/allowance"
	"github.com/wattpack/wattpack/pkg/power"
)

// This file expects the pods of CronJobs, so that their nodes are up when they come.

const (
	// runPatience is how long after a run's time its pods are still expected.
	runPatience = 2 * time.Minute
	// maxPodsOfRun bounds the planning that one CronJob can ask for.
	maxPodsOfRun = 100
)

// readCronJobs lists the CronJobs. They have a cache of their own, because failing to list them
// makes no stop unsafe, and so must not pause sleeping.
func (r *round) readCronJobs(ctx context.Context) {
	if r.cronJobCache == nil {
		r.openCronJobs(ctx)
	}
	r.cronJobsUnlisted = len(r.cronJobCache.unsynced(ctx)) > 0
	r.cronJobs, _ = r.cronJobCache.Batch().V1().CronJobs().Lister().List(labels.Everything()) // a cache does not fail
	slices.SortFunc(r.cronJobs, func(a, b *batchv1.CronJob) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

func (o *Operator) openCronJobs(ctx context.Context) {
	o.cronJobCache = o.follow(informers.NewSharedInformerFactory(o.Client, 0))
	o.cronJobCache.Batch().V1().CronJobs().Informer()
	o.cronJobCache.start(ctx)
}

// addRuns tells the planner of the runs that are about to bring pods.
func (r *round) addRuns(s *survey) {
	if r.cronJobsUnlisted {
		s.warnings = append(s.warnings, "the controller cannot list CronJobs, so no node is woken ahead of one; apply its roles again")
	}
	if len(r.cronJobs) == 0 {
		return
	}
	stay, _ := s.Notice()
	present := countByCronJob(r.pods)
	for _, cronJob := range r.cronJobs {
		due, runs := awaitedRun(cronJob, s.Now)
		if !runs || due.Sub(s.Now) > stay {
			continue
		}
		like := r.view.podOfRun(cronJob, due)
		if like == nil {
			continue
		}
		name := types.NamespacedName{Namespace: cronJob.Namespace, Name: cronJob.Name}
		run := power.Run{Of: "CronJob " + name.String(), Due: due}
		// The pods that it has now are this run's, or are taken to leave their room to them. Otherwise
		// a frequent CronJob would need room for two runs.
		for i := range podsAtOnce(&cronJob.Spec.JobTemplate.Spec) - present[name] {
			pod := *like
			pod.Name = fmt.Sprintf("%s-next-%d", cronJob.Name, i+1)
			pod.UID = types.UID("CronJob/" + pod.Namespace + "/" + pod.Name)
			run.Pods = append(run.Pods, &pod)
		}
		s.Runs = append(s.Runs, run)
	}
	slices.SortStableFunc(s.Runs, func(a, b power.Run) int { return a.Due.Compare(b.Due) })
}

// awaitedRun returns the time of the run whose pods are the next to come. That may just have passed.
func awaitedRun(cronJob *batchv1.CronJob, now time.Time) (time.Time, bool) {
	last := ptr.Deref(cronJob.Status.LastScheduleTime, metav1.Time{}).Time
	active := len(cronJob.Status.Active) > 0
	servedUntil := last
	if active {
		servedUntil = last.Add(-time.Second) // a Job is made before its pods are
	}
	over := []time.Time{now.Add(-runPatience), cronJob.CreationTimestamp.Time, servedUntil}
	due, runs := cronjob.Next(cronJob, slices.MaxFunc(over, time.Time.Compare))
	skipped := active && due.After(last) && cronJob.Spec.ConcurrencyPolicy == batchv1.ForbidConcurrent
	return due, runs && !skipped && cronJob.DeletionTimestamp == nil
}

func podsAtOnce(job *batchv1.JobSpec) int {
	if ptr.Deref(job.Suspend, false) {
		return 0
	}
	parallelism := ptr.Deref(job.Parallelism, 1)
	return int(min(parallelism, ptr.Deref(job.Completions, parallelism), maxPodsOfRun))
}

// countByCronJob counts the pods that the planner sees for itself. One that no scheduler has judged
// yet is left out, or its node could begin to sleep in that moment.
func countByCronJob(pods []*v1.Pod) map[types.NamespacedName]int {
	counts := map[types.NamespacedName]int{}
	for _, pod := range pods {
		owner := metav1.GetControllerOfNoCopy(pod)
		judged := pod.Spec.NodeName != "" || isUnschedulable(pod)
		if owner == nil || owner.Kind != "Job" || !judged {
			continue
		}
		// Kubernetes names a run's Job after its CronJob and its minute.
		dash := strings.LastIndex(owner.Name, "-")
		if _, err := strconv.Atoi(owner.Name[dash+1:]); err == nil && dash > 0 {
			counts[types.NamespacedName{Namespace: pod.Namespace, Name: owner.Name[:dash]}]++
		}
	}
	return counts
}

// podOfRun returns a CronJob's pod as it will be once admitted, or nil if it will not ask for a node at once.
func (v *view) podOfRun(cronJob *batchv1.CronJob, due time.Time) *v1.Pod {
	template := cronJob.Spec.JobTemplate.DeepCopy()
	job := &batchv1.Job{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	job.CreationTimestamp = metav1.NewTime(due)
	pod := &v1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
	pod.Namespace = cronJob.Namespace
	pod.CreationTimestamp = job.CreationTimestamp
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	coredefaults.SetObjectDefaults_Pod(pod) // a pod's requests default to its limits, and a template's do not

	if pod.Spec.NodeName != "" {
		requireOwnNode(pod)
	} else {
		namespace, _ := v.objects("Namespace", "", pod.Namespace).(*v1.Namespace)
		pod.Spec.SchedulerName = adoption.SchedulerOfReplacement(pod, namespace)
		if !v.isTriedAtOnce(allowance.Facts{Pod: pod, Namespace: namespace, Job: job, CronJob: cronJob}) {
			return nil
		}
	}
	// A deadline among its annotations is left to the reserve, and must not sway the choice of a node.
	pod.ObjectMeta = metav1.ObjectMeta{Namespace: pod.Namespace, Labels: pod.Labels}
	return pod
}

// requireOwnNode turns a pod's nodeName into an affinity, which the planner can try nodes against.
func requireOwnNode(pod *v1.Pod) {
	only := v1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: v1.NodeSelectorOpIn, Values: []string{pod.Spec.NodeName}}
	pod.Spec.NodeName = ""
	pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{
		NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchFields: []v1.NodeSelectorRequirement{only}}},
	}}}
}

// isTriedAtOnce reports whether a scheduler will look for a node as soon as a pod is created. One
// that we were not told of may not exist, or may queue its pods.
func (v *view) isTriedAtOnce(facts allowance.Facts) bool {
	pod := facts.Pod
	switch {
	case len(pod.Spec.SchedulingGates) > 0:
		return false
	case slices.Contains(v.profiles.Names(), pod.Spec.SchedulerName):
		return !facts.Latest().After(pod.CreationTimestamp.Time)
	}
	return pod.Spec.SchedulerName == v1.DefaultSchedulerName || v.knowsScheduler(pod)
}
