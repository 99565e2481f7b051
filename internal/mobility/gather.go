package mobility

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/adoption"
	"github.com/wattpack/wattpack/pkg/apis"
)

// Objects finds a Namespace, PersistentVolumeClaim, Deployment, ReplicaSet, StatefulSet, DaemonSet
// or ReplicationController. It returns nil for one that it does not know.
type Objects func(kind, namespace, name string) metav1.Object

// OfPod returns the facts that a pod alone shows. Its workload's are for the caller to add.
func OfPod(pod *v1.Pod, knownScheduler bool) Facts {
	return Facts{Pod: pod, KnownScheduler: knownScheduler, Consent: consentOf(pod, false, nil)}
}

// Gather returns all the facts about a pod.
func Gather(pod *v1.Pod, knownScheduler bool, objects Objects) Facts {
	namespace, _ := objects("Namespace", "", pod.Namespace).(*v1.Namespace)
	f := Facts{Pod: pod, KnownScheduler: knownScheduler, Adopted: apis.IsAdopted(namespace) && !apis.OptsOut(pod)}
	f.NextScheduler = adoption.SchedulerOfReplacement(pod, namespace)
	// A pod keeps its profile when its namespace is given back, but is no longer ours to move.
	if apis.WasAdopted(pod) && !f.Adopted {
		f.KnownScheduler = false
	}
	var levels []level
	if workload := f.readOwner(objects); workload != nil {
		levels = append(levels, level{f.Workload, workload.GetAnnotations()})
	}
	if namespace != nil {
		// The answers were to the questions of adoption, and end with it.
		if f.Adopted && f.Workload != "" {
			levels = append(levels, answerLevel(namespace, f.Workload))
		}
		levels = append(levels, level{"Namespace/" + namespace.Name, namespace.Annotations})
	}
	f.Consent = consentOf(pod, f.Adopted, levels)
	f.ExclusiveClaim = exclusiveClaim(pod, objects)
	return f
}

// Owner returns the controller of an object, or nil if that is unknown or is being deleted.
func Owner(object metav1.Object, objects Objects) metav1.Object {
	reference := metav1.GetControllerOfNoCopy(object)
	if reference == nil {
		return nil
	}
	owner := objects(reference.Kind, object.GetNamespace(), reference.Name)
	if owner == nil || owner.GetUID() != reference.UID || owner.GetDeletionTimestamp() != nil {
		return nil
	}
	return owner
}

// readOwner notes what the pod's controller tells, and returns the object on which its user would give consent.
func (f *Facts) readOwner(objects Objects) metav1.Object {
	owner := Owner(f.Pod, objects)
	switch o := owner.(type) {
	case *appsv1.ReplicaSet:
		f.replacedBy("ReplicaSet/"+o.Name, o.Spec.Replicas, &o.Spec.Template)
		return f.readDeployment(o, objects)
	case *appsv1.StatefulSet:
		f.replacedBy("StatefulSet/"+o.Name, o.Spec.Replicas, &o.Spec.Template)
	case *v1.ReplicationController:
		f.replacedBy("ReplicationController/"+o.Name, o.Spec.Replicas, o.Spec.Template)
	case *appsv1.DaemonSet:
		f.Workload = "DaemonSet/" + o.Name
	}
	return owner
}

func (f *Facts) replacedBy(workload string, replicas *int32, template *v1.PodTemplateSpec) {
	f.Workload = workload
	f.Replaced = true
	f.Replicas = 1
	if replicas != nil {
		f.Replicas = int(*replicas)
	}
	if template != nil {
		f.TiedToNode = template.Spec.NodeName != ""
		allowance, _ := apis.DeferOf(template.Annotations)
		f.Deferred = allowance > 0
	}
}

// readDeployment also serves a caller that has no Deployments, as the scheduler has not. Their
// controller copies each one's annotations to its ReplicaSet, and notes there how far it may surge.
func (f *Facts) readDeployment(set *appsv1.ReplicaSet, objects Objects) metav1.Object {
	reference := metav1.GetControllerOfNoCopy(set)
	if reference == nil || reference.Kind != "Deployment" {
		return set
	}
	f.Workload = "Deployment/" + reference.Name
	if deployment, ok := Owner(set, objects).(*appsv1.Deployment); ok {
		f.Surges = surges(deployment.Spec.Strategy)
		return deployment
	}
	desired, _ := strconv.Atoi(set.Annotations["deployment.kubernetes.io/desired-replicas"])
	most, _ := strconv.Atoi(set.Annotations["deployment.kubernetes.io/max-replicas"])
	f.Surges = most > desired
	return set
}

// surges reports whether a strategy's maxSurge allows a pod more than the replicas. The default
// does, and so does any percentage above 0, since that is rounded up.
func surges(strategy appsv1.DeploymentStrategy) bool {
	if strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return false
	}
	if strategy.RollingUpdate == nil || strategy.RollingUpdate.MaxSurge == nil {
		return true
	}
	maxSurge := strategy.RollingUpdate.MaxSurge.String()
	return maxSurge != "0" && maxSurge != "0%"
}

// exclusiveClaim returns the first claim that is not known to be shareable between nodes, or "".
func exclusiveClaim(pod *v1.Pod, objects Objects) string {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		name := volume.PersistentVolumeClaim.ClaimName
		claim, known := objects("PersistentVolumeClaim", pod.Namespace, name).(*v1.PersistentVolumeClaim)
		if !known || slices.Contains(claim.Spec.AccessModes, v1.ReadWriteOnce) || slices.Contains(claim.Spec.AccessModes, v1.ReadWriteOncePod) {
			return name
		}
	}
	return ""
}
