package uninstall

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// addScalers saves the user's ForecastScalers, which go with their definition.
func (u *Uninstaller) addScalers(ctx context.Context, c *Contents) error {
	list, err := u.dynamic.Resource(schema.GroupVersionResource{Group: "autoscaling.wattpack.io", Version: "v1alpha1", Resource: "forecastscalers"}).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return unreadable(err)
	}
	for _, item := range list.Items {
		saved := unstructured.Unstructured{Object: map[string]any{"spec": item.Object["spec"]}}
		annotations := item.GetAnnotations()
		delete(annotations, v1.LastAppliedConfigAnnotation)
		saved.SetGroupVersionKind(item.GroupVersionKind())
		saved.SetNamespace(item.GetNamespace())
		saved.SetName(item.GetName())
		saved.SetLabels(item.GetLabels())
		saved.SetAnnotations(annotations)
		document, err := yaml.Marshal(saved.Object)
		if err != nil {
			return err
		}
		c.Scalers = append(c.Scalers, item.GetNamespace()+"/"+item.GetName())
		c.Manifest = fmt.Appendf(c.Manifest, "---\n%s", document)
	}
	return nil
}
