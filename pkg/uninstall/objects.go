package uninstall

import (
	"context"
	"path"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/internal/nodejob"
	"github.com/wattpack/wattpack/pkg/apis"
)

// A kind is a type of object, and where the API serves it.
type kind struct {
	name     string
	resource schema.GroupVersionResource
}

var (
	podKind = kind{"Pod", v1.SchemeGroupVersion.WithResource("pods")}

	// recordingKinds has Jobs first, so that none replaces its pod.
	recordingKinds = []kind{{"Job", batchv1.SchemeGroupVersion.WithResource("jobs")}, podKind}

	// installedKinds are those that the manifests, or an overlay of them, put outside our namespace.
	installedKinds = []kind{
		{"ServiceMonitor", schema.GroupVersionResource{Group: "monitoring.coreos.com", Version: "v1", Resource: "servicemonitors"}},
		{"PrometheusRule", schema.GroupVersionResource{Group: "monitoring.coreos.com", Version: "v1", Resource: "prometheusrules"}},
		{"CustomResourceDefinition", schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}},
		{"ClusterRoleBinding", rbacv1.SchemeGroupVersion.WithResource("clusterrolebindings")},
		{"ClusterRole", rbacv1.SchemeGroupVersion.WithResource("clusterroles")},
		// After the role that they narrow.
		{"ValidatingAdmissionPolicyBinding", admissionregistrationv1.SchemeGroupVersion.WithResource("validatingadmissionpolicybindings")},
		{"ValidatingAdmissionPolicy", admissionregistrationv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")},
		{"RoleBinding", rbacv1.SchemeGroupVersion.WithResource("rolebindings")},
		{"Role", rbacv1.SchemeGroupVersion.WithResource("roles")},
		{"Lease", coordinationv1.SchemeGroupVersion.WithResource("leases")},
	}
)

func isOurs(object metav1.Object) bool {
	labels := object.GetLabels()
	return labels["app.kubernetes.io/part-of"] == "wattpack" ||
		slices.Contains(programNames, object.GetName()) || slices.Contains(programNames, labels["app.kubernetes.io/name"])
}

func describe(kind string, object metav1.Object) string {
	return kind + " " + path.Join(object.GetNamespace(), object.GetName())
}

// recordings finds what a killed `wattpack qps record` left.
func (u *Uninstaller) recordings(ctx context.Context) ([]Change, error) {
	return u.deletions(ctx, recordingKinds, nodejob.RoleKey, func(metav1.Object) bool { return true })
}

func (u *Uninstaller) recordingsGone(ctx context.Context) error {
	list, err := u.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: nodejob.RoleKey})
	if err != nil {
		return err
	}
	return u.podsGone(ctx, list.Items)
}

// installed finds what would outlast our namespace.
func (u *Uninstaller) installed(ctx context.Context) ([]Change, error) {
	return u.deletions(ctx, installedKinds, "", func(object metav1.Object) bool {
		return object.GetNamespace() != apis.Namespace && isOurs(object)
	})
}

// dashboard finds Grafana's copy, which lies in Grafana's namespace.
func (u *Uninstaller) dashboard(ctx context.Context) ([]Change, error) {
	return u.deletions(ctx, []kind{{"ConfigMap", v1.SchemeGroupVersion.WithResource("configmaps")}}, "grafana_dashboard", isOurs)
}

func (u *Uninstaller) deletions(ctx context.Context, kinds []kind, selector string, wanted func(metav1.Object) bool) (changes []Change, err error) {
	for _, k := range kinds {
		list, err := u.metadata.Resource(k.resource).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if apierrors.IsNotFound(err) { // a custom kind that this cluster lacks
			continue
		} else if err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			if wanted(&object) {
				changes = append(changes, u.deletion(k, &object))
			}
		}
	}
	return changes, nil
}

func (u *Uninstaller) deletion(k kind, object metav1.Object) Change {
	return Change{"delete", describe(k.name, object), func(ctx context.Context) error {
		options := metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}
		return u.metadata.Resource(k.resource).Namespace(object.GetNamespace()).Delete(ctx, object.GetName(), options)
	}}
}
