package uninstall

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	controllerName = "wattpack-controller"
	// hookName is the Job that the chart runs for helm uninstall.
	hookName = "wattpack-uninstall"
)

// programNames also name each program's roles and Lease, which finds them without their label.
var programNames = []string{"wattpack-scheduler", controllerName}

// mustStop reports whether a Deployment or a pod has to end first. Only the controller writes to
// nodes, so NodesOnly spares the scheduler, and pods are still placed if a node then fails to wake.
func (u *Uninstaller) mustStop(object metav1.Object) bool {
	if u.NodesOnly {
		return object.GetName() == controllerName || object.GetLabels()["app.kubernetes.io/name"] == controllerName
	}
	// A hook that Helm gave up on may never end. It only does what we are doing, and goes with the namespace.
	return isOurs(object) && object.GetLabels()[batchv1.JobNameLabel] != hookName
}

func (u *Uninstaller) programs(ctx context.Context) (changes []Change, err error) {
	deployments := u.client.AppsV1().Deployments(apis.Namespace)
	list, err := deployments.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, d := range list.Items {
		if u.mustStop(&d) && ptr.Deref(d.Spec.Replicas, 1) > 0 {
			changes = append(changes, Change{"stop", describe("Deployment", &d), func(ctx context.Context) error {
				_, err := deployments.Patch(ctx, d.Name, types.MergePatchType, []byte(`{"spec":{"replicas":0}}`), metav1.PatchOptions{})
				return err
			}})
		}
	}
	return changes, nil
}

func (u *Uninstaller) programsStopped(ctx context.Context) error {
	list, err := u.client.CoreV1().Pods(apis.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	// Scaling down does not remove a pod that was evicted, or ended by a node's shutdown.
	return u.podsGone(ctx, slices.DeleteFunc(list.Items, func(pod v1.Pod) bool { return !u.mustStop(&pod) || podutil.IsPodTerminal(&pod) }))
}

// podsGone returns nil if there are no pods, and otherwise an error that names one. It force-deletes those on a
// node that is down, which would never confirm that they have ended; its kubelet clears them when it returns.
func (u *Uninstaller) podsGone(ctx context.Context, pods []v1.Pod) (left error) {
	for _, pod := range pods {
		left = fmt.Errorf("%s has not ended", describe("Pod", &pod))
		if pod.DeletionTimestamp != nil && u.isDown(ctx, pod.Spec.NodeName) {
			if err := u.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)); err != nil {
				return err
			}
		}
	}
	return left
}

func (u *Uninstaller) isDown(ctx context.Context, name string) bool {
	node, err := u.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return apierrors.IsNotFound(err)
	}
	return !apis.IsReady(node)
}
