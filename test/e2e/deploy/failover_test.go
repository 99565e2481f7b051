package deploy

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/test/cluster"
)

func (u *user) leader() string {
	return u.Kubectl("-n", cluster.Namespace, "get", "lease", "wattpack-scheduler", "-o", "jsonpath={.spec.holderIdentity}")
}

func (u *user) failOver() {
	const total, killAt, restartAt = 200, 70, 140
	u.Follow("docs/reference/install.md", "Two replicas")
	replicas, leader := u.pods(cluster.Namespace, schedulers), u.leader()
	leading := slices.IndexFunc(replicas, func(pod v1.Pod) bool { return strings.HasPrefix(leader, pod.Name+"_") })
	if len(replicas) != 2 || leading < 0 {
		u.t.Fatalf("there are %d replicas, and %q leads", len(replicas), leader)
	}
	for i := range total {
		switch i {
		case killAt:
			u.KillContainer(&replicas[leading])
		case restartAt:
			// An API server that is starting refuses everyone until it has read the roles.
			u.wantNoneForbidden()
			u.RestartAPIServer()
		}
		u.Create(cluster.Pod(fmt.Sprint("burst-", i), "wattpack", "1m", "1Mi", cluster.Label("app", "burst"), cluster.Spec(inert)))
	}

	// The killed leader's Lease has to run out first, which takes much of one wait.
	u.Eventually("a leader in place of "+leader, func() bool {
		lease, err := u.Client.CoordinationV1().Leases(cluster.Namespace).Get(u.t.Context(), cluster.SchedulerName, metav1.GetOptions{})
		return err == nil && *lease.Spec.HolderIdentity != leader
	})
	pods := u.Client.CoreV1().Pods("default")
	u.Eventually("every pod to be bound", func() bool {
		unbound, err := pods.List(u.t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName=", Limit: 1})
		return err == nil && len(unbound.Items) == 0
	})
	alive := slices.DeleteFunc(u.pods("default", "app=burst"), func(pod v1.Pod) bool { return pod.Status.Phase == v1.PodFailed })
	if len(alive) != total {
		u.t.Errorf("%d of %d pods are bound and not failed", len(alive), total)
	}
	u.Must(pods.DeleteCollection(u.t.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{LabelSelector: "app=burst"}))
}
