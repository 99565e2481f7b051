package uninstall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/internal/nodejob"
	"github.com/wattpack/wattpack/internal/yamlcheck"
	"github.com/wattpack/wattpack/pkg/apis"
)

// A Workload is an object of the user's that names one of Wattpack's profiles, so that its new pods will stay
// Pending after an uninstall.
type Workload struct {
	Object  string `json:"object"`
	Profile string `json:"profile"`
	Fix     string `json:"fix"`
}

// Workloads returns those that depend on Wattpack. They are the user's, and are never changed.
func (u *Uninstaller) Workloads(ctx context.Context) ([]Workload, error) {
	custom, err := u.profiles(ctx)
	if err != nil {
		return nil, unreadable(err)
	}
	apps := u.client.AppsV1()
	batch := u.client.BatchV1()
	all := metav1.NamespaceAll
	found := []Workload{}
	for _, pages := range []*pager.ListPager{
		paged(apps.Deployments(all).List), paged(apps.StatefulSets(all).List), paged(apps.DaemonSets(all).List),
		paged(apps.ReplicaSets(all).List), paged(batch.CronJobs(all).List), paged(batch.Jobs(all).List), paged(u.client.CoreV1().Pods(all).List),
	} {
		err := pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: "!" + nodejob.RoleKey}, func(object runtime.Object) error {
			w := workloadOf(object.(metav1.Object))
			isCustomProfile := w.Profile != "" && slices.Contains(custom, w.Profile)
			if strings.HasPrefix(w.Profile, "wattpack") || isCustomProfile {
				found = append(found, w)
			}
			return nil
		})
		if err != nil {
			return nil, unreadable(err)
		}
	}
	return found, nil
}

func paged[L runtime.Object](list func(context.Context, metav1.ListOptions) (L, error)) *pager.ListPager {
	return pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
}

// profiles returns the installed names that no other scheduler will serve.
func (u *Uninstaller) profiles(ctx context.Context) (names []string, err error) {
	installed, err := u.client.CoreV1().ConfigMaps(apis.Namespace).Get(ctx, apis.ConfigMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file struct {
		Profiles []struct{ SchedulerName string }
	}
	data := []byte(installed.Data[apis.SchedulerFile])
	if _, err := yamlcheck.Check(data); !errors.Is(err, yamlcheck.ErrAliases) {
		_ = yaml.Unmarshal(data, &file) // A broken file must not prevent an uninstall.
	}
	for _, profile := range file.Profiles {
		if profile.SchedulerName != v1.DefaultSchedulerName {
			names = append(names, profile.SchedulerName)
		}
	}
	return names, nil
}

// workloadOf returns an object's profile, and the fix that frees it from Wattpack. The result is zero for an
// object that will need no scheduler again, or whose owner is listed in its place.
func workloadOf(object metav1.Object) Workload {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner != nil && isListedKind(owner) {
		return Workload{}
	}
	patched := func(kind, path string, spec *v1.PodSpec) Workload {
		return Workload{describe(kind, object), spec.SchedulerName, fmt.Sprintf(
			`kubectl -n %s patch %s %s --type=json -p '[{"op":"remove","path":"%s/template/spec/schedulerName"}]'`,
			object.GetNamespace(), strings.ToLower(kind), object.GetName(), path)}
	}
	const recreate = "create it again without schedulerName, which cannot be edited here"
	switch o := object.(type) {
	case *appsv1.Deployment:
		return patched("Deployment", "/spec", &o.Spec.Template.Spec)
	case *appsv1.StatefulSet:
		return patched("StatefulSet", "/spec", &o.Spec.Template.Spec)
	case *appsv1.DaemonSet:
		return patched("DaemonSet", "/spec", &o.Spec.Template.Spec)
	case *appsv1.ReplicaSet:
		return patched("ReplicaSet", "/spec", &o.Spec.Template.Spec)
	case *batchv1.CronJob:
		return patched("CronJob", "/spec/jobTemplate/spec", &o.Spec.JobTemplate.Spec.Template.Spec)
	case *batchv1.Job:
		if !slices.ContainsFunc(o.Status.Conditions, endsJob) {
			return Workload{describe("Job", o), o.Spec.Template.Spec.SchedulerName, "let it finish first, or " + recreate}
		}
	case *v1.Pod:
		if apis.WasAdopted(o) { // its manifest needs no change, and PendingPods lists it if it waits
			return Workload{}
		}
		if owner != nil {
			return Workload{describe("Pod", o), o.Spec.SchedulerName, fmt.Sprintf("remove schedulerName from %s %s", owner.Kind, owner.Name)}
		} else if o.Spec.NodeName == "" && !podutil.IsPodTerminal(o) {
			return Workload{describe("Pod", o), o.Spec.SchedulerName, recreate}
		}
	}
	return Workload{}
}

// isListedKind reports whether an owner is of a kind that Workloads lists in place of what it owns.
func isListedKind(owner *metav1.OwnerReference) bool {
	isJob := owner.APIVersion == "batch/v1" && owner.Kind == "Job"
	return owner.APIVersion == "apps/v1" || isJob
}

func endsJob(c batchv1.JobCondition) bool {
	final := c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed
	return final && c.Status == v1.ConditionTrue
}
