package uninstall

import (
	"context"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/internal/adoption"
)

var webhookKind = kind{"MutatingWebhookConfiguration", admissionregistrationv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations")}

// webhook returns the deletion of the adoption webhook's configuration.
func (u *Uninstaller) webhook(ctx context.Context) ([]Change, error) {
	return u.deletions(ctx, []kind{webhookKind}, "", func(object metav1.Object) bool {
		return object.GetName() == adoption.WebhookName
	})
}

// PendingPods returns the adopted pods that have no node, which no other scheduler will give one.
// They are the user's, and are never changed.
func (u *Uninstaller) PendingPods(ctx context.Context) ([]Workload, error) {
	list, err := u.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName="})
	if err != nil {
		return nil, unreadable(err)
	}
	found := []Workload{}
	for _, pod := range list.Items {
		if adoption.IsWaiting(&pod) {
			found = append(found, Workload{Object: describe("Pod", &pod), Profile: pod.Spec.SchedulerName, Fix: adoption.FreeingCommand(&pod)})
		}
	}
	return found, nil
}
