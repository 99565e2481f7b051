package adopt

import (
	"cmp"
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/pkg/apis"
)

// contents are the objects of a namespace that bear on moving its pods.
type contents struct {
	namespace *v1.Namespace
	// objects are by "Kind/name", and include the cluster's PersistentVolumes.
	objects map[string]metav1.Object
	budgets mobility.Budgets
	podSets []*podSet
}

// A podSet is a workload, with the pods by which it is judged.
type podSet struct {
	name string
	// replicas is how many it wants or, if it does not say, how many it has.
	replicas int
	// pods are those that run, since a webhook may have added volumes to them. A workload
	// that has none is given one, without a name, from its template.
	pods []*v1.Pod
}

func (c *Cluster) read(ctx context.Context, namespace *v1.Namespace) (*contents, error) {
	name := namespace.Name
	apps := c.Client.AppsV1()
	core := c.Client.CoreV1()
	found := &contents{namespace: namespace, objects: map[string]metav1.Object{}}
	for _, err := range []error{
		add(ctx, found, "Deployment", apps.Deployments(name).List),
		add(ctx, found, "ReplicaSet", apps.ReplicaSets(name).List),
		add(ctx, found, "StatefulSet", apps.StatefulSets(name).List),
		add(ctx, found, "DaemonSet", apps.DaemonSets(name).List),
		add(ctx, found, "ReplicationController", core.ReplicationControllers(name).List),
		add(ctx, found, "CronJob", c.Client.BatchV1().CronJobs(name).List),
		add(ctx, found, "Job", c.Client.BatchV1().Jobs(name).List),
		add(ctx, found, "PersistentVolumeClaim", core.PersistentVolumeClaims(name).List),
		add(ctx, found, "PersistentVolume", core.PersistentVolumes().List),
		add(ctx, found, "PodDisruptionBudget", c.Client.PolicyV1().PodDisruptionBudgets(name).List),
	} {
		if err != nil {
			return nil, err
		}
	}
	found.indexBudgets()
	found.findPodSets(c.Pods)
	return found, nil
}

func add[L runtime.Object](ctx context.Context, to *contents, kind string, list func(context.Context, metav1.ListOptions) (L, error)) error {
	all, err := list(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	return meta.EachListItem(all, func(item runtime.Object) error {
		object := item.(metav1.Object)
		to.objects[kind+"/"+object.GetName()] = object
		return nil
	})
}

func (c *contents) indexBudgets() {
	var all []*policyv1.PodDisruptionBudget
	for _, object := range c.objects {
		if budget, ok := object.(*policyv1.PodDisruptionBudget); ok {
			all = append(all, budget)
		}
	}
	c.budgets = mobility.NewBudgets(all)
}

// object is a mobility.Objects.
func (c *contents) object(kind, _, name string) metav1.Object { return c.objects[kind+"/"+name] }

func (c *contents) findPodSets(pods []*v1.Pod) {
	// 1. Group the pods by workload, but for those on their way out.
	byName := map[string]*podSet{}
	for _, pod := range pods {
		if pod.Namespace != c.namespace.Name || pod.DeletionTimestamp != nil || apis.IsMoving(pod) {
			continue
		}
		name := c.workloadOf(pod)
		if byName[name] == nil {
			byName[name] = &podSet{name: name}
		}
		byName[name].pods = append(byName[name].pods, pod)
		byName[name].replicas++
	}

	// 2. Add the workloads that have no pod now.
	for name, object := range maps.Clone(c.objects) {
		template, replicas := templateOf(object)
		if template == nil || object.GetDeletionTimestamp() != nil {
			continue
		}
		if byName[name] == nil {
			byName[name] = &podSet{name: name, pods: []*v1.Pod{c.podFrom(template, kindOf(name), object)}}
		}
		byName[name].replicas = int(ptr.Deref(replicas, int32(byName[name].replicas)))
	}
	c.podSets = slices.SortedFunc(maps.Values(byName), func(a, b *podSet) int { return cmp.Compare(a.name, b.name) })
}

// workloadOf names a pod's workload as mobility does, which is how answers are looked up.
func (c *contents) workloadOf(pod *v1.Pod) string {
	if name := mobility.Gather(pod, false, c.object).Workload; name != "" {
		return name
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || apis.BelongsToNode(pod) {
		return "Pod/" + pod.Name
	}
	if job, ok := mobility.Owner(pod, c.object).(*batchv1.Job); ok {
		owner = cmp.Or(metav1.GetControllerOfNoCopy(job), owner)
	}
	return owner.Kind + "/" + owner.Name
}

// templateOf returns a workload's pod template and its replicas. The template is nil for an object that is no
// workload, or is part of another.
func templateOf(object metav1.Object) (template *v1.PodTemplateSpec, replicas *int32) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template, o.Spec.Replicas
	case *appsv1.StatefulSet:
		return &o.Spec.Template, o.Spec.Replicas
	case *appsv1.DaemonSet:
		return &o.Spec.Template, nil
	case *v1.ReplicationController:
		return o.Spec.Template, o.Spec.Replicas
	case *batchv1.CronJob:
		return &o.Spec.JobTemplate.Spec.Template, nil
	case *appsv1.ReplicaSet:
		if metav1.GetControllerOfNoCopy(o) == nil {
			return &o.Spec.Template, o.Spec.Replicas
		}
	}
	return nil, nil
}

// podFrom returns the pod that a workload would make, under the owner that it would have.
func (c *contents) podFrom(template *v1.PodTemplateSpec, kind string, workload metav1.Object) *v1.Pod {
	owner := metav1.NewControllerRef(workload, schema.GroupVersionKind{Kind: kind})
	switch kind {
	case "CronJob":
		owner.Kind = "Job"
	case "Deployment":
		// No real ReplicaSet has a space in its name.
		set := &appsv1.ReplicaSet{
			ObjectMeta: metav1.ObjectMeta{Name: "next of " + workload.GetName(), OwnerReferences: []metav1.OwnerReference{*owner}},
			Spec:       appsv1.ReplicaSetSpec{Template: *template},
		}
		c.objects["ReplicaSet/"+set.Name] = set
		owner = metav1.NewControllerRef(set, schema.GroupVersionKind{Kind: "ReplicaSet"})
	}
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: c.namespace.Name, Labels: template.Labels, Annotations: template.Annotations,
			OwnerReferences: []metav1.OwnerReference{*owner},
		},
		Spec: template.Spec,
	}
}
