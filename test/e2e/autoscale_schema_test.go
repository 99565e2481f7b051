package e2e

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/pkg/apis/v1alpha1"
)

func (s autoscaled) testSchema(t *testing.T) {
	submit := func(spec string) (*unstructured.Unstructured, error) {
		object := &unstructured.Unstructured{}
		s.Must(yaml.Unmarshal([]byte("{apiVersion: autoscaling.wattpack.io/v1alpha1, kind: ForecastScaler, metadata: {name: trial}, spec: {"+spec+"}}"), object))
		return object, s.api.Create(t.Context(), object, client.DryRunAll)
	}
	const target = "scaleTargetRef: {kind: Deployment, name: web}, "
	const least = target + "maxReplicas: 5, "
	for spec, fault := range map[string]string{
		target:                                          "spec.maxReplicas: Required",
		"maxReplicas: 5":                                "spec.scaleTargetRef: Required",
		target + "maxReplicas: 10001":                   "spec.maxReplicas",
		least + "minReplicas: 0":                        "spec.minReplicas",
		least + "minReplicas: 6":                        "minReplicas must not be above maxReplicas",
		least + "policy: Guess":                         "spec.policy",
		least + "mode: recommend":                       "spec.mode",
		least + "startUpSeconds: 0":                     "spec.startUpSeconds",
		least + "capacity: {quantilePercent: 100}":      "spec.capacity.quantilePercent",
		least + "capacity: {maxUtilizationPercent: 0}":  "spec.capacity.maxUtilizationPercent",
		least + "capacity: {scaleDownDelaySeconds: -1}": "spec.capacity.scaleDownDelaySeconds",
		least + "threshold: {lowerPercent: 90}":         "lowerPercent must be under upperPercent",

		"maxReplicas: 5, scaleTargetRef: {kind: deployment, name: web}":                       "spec.scaleTargetRef.kind",
		"maxReplicas: 5, scaleTargetRef: {kind: Deployment, name: ''}":                        "spec.scaleTargetRef.name",
		"maxReplicas: 5, scaleTargetRef: {kind: Deployment, name: other/web}":                 "spec.scaleTargetRef.name",
		"maxReplicas: 5, scaleTargetRef: {kind: Deployment, name: web, apiVersion: apps/v/1}": "spec.scaleTargetRef.apiVersion",
	} {
		if _, err := submit(spec); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), fault) {
			t.Errorf("{%s} gave %v, want %q", spec, err, fault)
		}
	}

	object, err := submit(least)
	s.Must(err)
	var got v1alpha1.ForecastScaler
	s.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &got))
	want := v1alpha1.DefaultSpec()
	want.ScaleTargetRef, want.MaxReplicas = v1alpha1.Target{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}, 5
	if got.Spec != want {
		t.Errorf("the defaults are %+v, want %+v", got.Spec, want)
	}
}
